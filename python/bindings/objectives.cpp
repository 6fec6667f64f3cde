// Inverse feedback learning.

#include <nanobind/stl/tuple.h>

#include "python/bindings/bindings.hpp"
#include "python/bindings/models.hpp"

namespace syncline::python {
namespace {

using Doubles = HostArray<double>;
using Shown = std::vector<std::pair<Doubles, Doubles>>;

std::vector<Demonstration> demonstrations_of(const Shown& shown) {
  std::vector<Demonstration> demonstrations;
  demonstrations.reserve(shown.size());
  for (const auto& [times, positions] : shown) {
    demonstrations.push_back(
        {.times = {std::from_range, span_of(times)}, .positions = matrix_of(positions)});
  }
  return demonstrations;
}

/// It does not own the functions, which the collector could not see there. So the package sets them
/// anew for each call.
OwnFeatures lend_features(nb::handle functions) {
  const auto lend = [](nb::handle function) {
    return [function](const Matrix& points) {
      return locked([&] { return matrix_of(nb::cast<Doubles>(function(to_numpy(points)))); });
    };
  };
  return {.jacobians = lend(functions[0]), .values = lend(functions[1])};
}

template <class Options>
void read_objective_options(Keywords& keywords, Options& options) {
  keywords.read("ridge", options.ridge);
  const nb::handle features = keywords.take("features");
  if (nb::isinstance<nb::tuple>(features)) {
    options.features = lend_features(features);
  } else if (!features.is_none()) {
    const ExpansionOptions& choice = nb::cast<const ExpansionChoice&>(features).options;
    const auto* bases = std::get_if<RadialBases>(&choice);
    options.features = bases != nullptr ? CostFeatures(*bases) : std::get<PolynomialTerms>(choice);
  }
}

void read_dictionary_options(Keywords& keywords, DictionaryOptions& options) {
  read_objective_options(keywords, options);
  keywords.read("n_primitives", options.primitives);
  keywords.read("sparse", options.sparse);
  keywords.read("sparsity", options.sparsity);
  keywords.read("restarts", options.restarts);
  keywords.read("max_iterations", options.max_iterations);
  keywords.read("tolerance", options.tolerance);
  keywords.read("seed", options.seed);
}

template <class Model, class Options>
nb::class_<Model> bind_learner(nb::module_& module, const char* name,
                               void (*read)(Keywords&, Options&)) {
  return bind_model<Model>(module, name)
      .def_static("fit",
                  [read](Context& context, const Shown& shown, const Fields& given) {
                    return fit_model<Model>(read, context, given, demonstrations_of(shown));
                  })
      .def("set_features",
           [](Model& model, const nb::tuple& functions) {
             model.set_features(lend_features(functions));
           })
      .def("costs", on_rows<Model>(&Model::costs))
      .def("gradients", on_rows<Model>(&Model::gradients))
      .def("weights", [](const Model& model) { return to_numpy(model.weights()); });
}

auto descend_python(const nb::callable& function, const Doubles& start, const Doubles& times,
                    const Fields& given) {
  Keywords keywords(given);
  DescentOptions options;
  keywords.read("rate", options.rate);
  keywords.read("noise", options.noise);
  keywords.read("seed", options.seed);
  const auto gradient = [&](std::span<const double> position, std::span<double> slope) {
    const auto found =
        nb::cast<Doubles>(function(to_numpy(std::vector(std::from_range, position))));
    std::ranges::copy(span_of(found).first(slope.size()), slope.begin());
  };
  return to_numpy(descend(gradient, span_of(start), span_of(times), options));
}

}  // namespace

void bind_objectives(nb::module_& module) {
  module.def("descend", descend_python);

  bind_learner<Objective>(module, "Objective", read_objective_options<ObjectiveOptions>)
      .def("stands_still", &Objective::stands_still)
      .def("imitate", [](const Objective& model, const Doubles& start, const Doubles& times) {
        return to_numpy(watched([&](const auto& progress) {
          return model.imitate(span_of(start), span_of(times), progress);
        }));
      });

  using Model = ObjectiveDictionary;
  bind_learner<Model>(module, "ObjectiveDictionary", read_dictionary_options)
      .def_static(
          "from_coefficients",
          [](Context& context, const Shown& shown, const Doubles& known, const Fields& given) {
            return with_options(read_objective_options<ObjectiveOptions>, given,
                                [&](const ObjectiveOptions& options) {
                                  return Model::from_coefficients(context, demonstrations_of(shown),
                                                                  matrix_of(known), options);
                                });
          })
      .def("infer",
           [](const Model& model, const Shown& shown) {
             InferredTask task = watched([&](const auto& progress) {
               return model.infer(demonstrations_of(shown), progress);
             });
             return std::tuple{to_numpy(std::move(task.coefficients)), task.rank,
                               task.stands_still};
           })
      .def("imitate",
           [](const Model& model, const Doubles& coefficients, const Doubles& start,
              const Doubles& times) {
             return to_numpy(watched([&](const auto& progress) {
               return model.imitate(span_of(coefficients), span_of(start), span_of(times),
                                    progress);
             }));
           })
      .def("coefficients",
           [](const Model& model) { return to_numpy(model.training().coefficients); })
      .def("losses", [](const Model& model) { return to_numpy(model.training().losses); })
      .def("underdetermined", [](const Model& model) { return model.training().underdetermined; })
      .def("converged", [](const Model& model) { return model.training().converged; });
}

}  // namespace syncline::python
