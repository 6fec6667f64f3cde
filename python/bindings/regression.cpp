// Expansions, linear models and the MLP.

#include <nanobind/stl/string_view.h>

#include "python/bindings/bindings.hpp"
#include "python/bindings/models.hpp"

namespace syncline::python {
namespace {

void read(Keywords& keywords, PolynomialTerms& options) {
  keywords.read("degree", options.degree);
  keywords.read("match_kernel", options.match_kernel);
}

void read(Keywords& keywords, TimeHistory& options) { keywords.read("lags", options.lags); }
void read(Keywords& keywords, TemporalFilters& options) { keywords.read("bank", options.bank); }

void read(Keywords& keywords, RadialBases& options) {
  keywords.read("count", options.count);
  keywords.read("centres", options.centres);
  keywords.read("lengths", options.lengths);
  keywords.read("seed", options.seed);
}

void read(Keywords& keywords, RandomFeatures& options) {
  keywords.read("count", options.count);
  keywords.read("lengths", options.lengths);
  keywords.read("seed", options.seed);
}

void read(Keywords& keywords, RandomUnits& options) {
  keywords.read("count", options.count);
  keywords.read("gain", options.gain);
  keywords.read("seed", options.seed);
}

template <class Options>
ExpansionChoice choose(const Fields& given) {
  Keywords keywords(given);
  Options options;
  read(keywords, options);
  keywords.require_all_taken();
  return {std::move(options)};
}

void bind_expansions(nb::module_& module) {
  nb::class_<ExpansionChoice>(module, "ExpansionChoice")
      .def_static("PolynomialTerms", choose<PolynomialTerms>)
      .def_static("TimeHistory", choose<TimeHistory>)
      .def_static("TemporalFilters", choose<TemporalFilters>)
      .def_static("RadialBases", choose<RadialBases>)
      .def_static("RandomFeatures", choose<RandomFeatures>)
      .def_static("RandomUnits", choose<RandomUnits>);

  bind_model<Expansion>(module, "Expansion")
      .def_static("fit",
                  [](Context& context, const Array& x, const ExpansionChoice& choice) {
                    return watched([&](const auto& progress) {
                      return Expansion(context, x.matrix(), choice.options, progress);
                    });
                  })
      .def("features", &Expansion::features)
      .def("transform", on_rows<Expansion>(&Expansion::transform));
}

void read_linear_options(Keywords& keywords, LinearRegressionOptions& options) {
  if (const nb::handle choice = keywords.take("expansion"); !choice.is_none())
    options.expansion = nb::cast<const ExpansionChoice&>(choice).options;
  keywords.read("alpha", options.alpha);
  keywords.read("beta", options.beta);
  keywords.read("ridge", options.ridge);
  keywords.read("fit_intercept", options.intercept);
}

void bind_linear(nb::module_& module) {
  nb::class_<LinearFit>(module, "LinearFit")
      .def("weights", [](const LinearFit& fit) { return to_numpy(fit.weights); })
      .def_ro("intercepts", &LinearFit::intercepts)
      .def_ro("ridge", &LinearFit::ridge)
      .def_ro("betas", &LinearFit::betas)
      .def_ro("jitter", &LinearFit::jitter)
      .def_ro("log_evidence", &LinearFit::log_evidence);

  using Model = BayesianLinearRegression;
  bind_regressor<Model>(module, "BayesianLinearRegression", read_linear_options)
      .def("summary",
           [](const Model& model) {
             return watched([&](const auto& progress) { return model.fit(progress); });
           })
      .def("maximum_likelihood_weights", as_array<Model>(&Model::maximum_likelihood_weights))
      .def("scaled_covariance", as_array<Model>(&Model::scaled_covariance))
      .def("predict_with_variance", on_rows<Model>(&Model::predict_with_variance))
      .def("equivalent_kernel",
           [](const Model& model, const Array& a, const Array& b) {
             return to_numpy(
                 unlocked([&] { return model.equivalent_kernel(a.matrix(), b.matrix()); }));
           })
      .def("add", [](Model& model, const Array& x, const Array& y) {
        watched([&](const auto& progress) { model.add(x.matrix(), y.matrix(), progress); });
      });
}

void read_mlp_options(Keywords& keywords, MlpOptions& options) {
  keywords.read("hidden", options.hidden);
  keywords.read("steps", options.steps);
  keywords.read("batch_size", options.batch_size);
  keywords.read("learning_rate", options.learning_rate);
  keywords.read("weight_decay", options.weight_decay);
  keywords.read("seed", options.seed);
}

}  // namespace

void bind_regression(nb::module_& module) {
  module.def("save_file", [](const std::filesystem::path& path, const nb::bytes& file) {
    const std::string_view bytes(file.c_str(), file.size());
    unlocked([&] { detail::save_file(path, bytes); });
  });
  bind_expansions(module);
  bind_linear(module);
  bind_regressor<MLP>(module, "MLP", read_mlp_options);
}

}  // namespace syncline::python
