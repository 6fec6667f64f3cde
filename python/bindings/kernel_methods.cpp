#include <nanobind/operators.h>
#include <nanobind/stl/tuple.h>

#include <tuple>

#include "python/bindings/bindings.hpp"
#include "python/bindings/models.hpp"

namespace syncline::python {
namespace {

using namespace nb::literals;
using FactorFields = std::tuple<std::string, std::vector<double>, double, double, bool, bool>;

Kernel make_kernel(const std::vector<FactorFields>& fields, std::vector<std::uint32_t> products) {
  std::vector<KernelFactor> factors;
  for (const auto& [kind, lengths, shape, order, fixed_lengths, fixed_shape] : fields) {
    KernelFactor factor{.lengths = lengths,
                        .shape = shape,
                        .order = order,
                        .fixed_lengths = fixed_lengths,
                        .fixed_shape = fixed_shape};
    convert("kind", nb::cast(kind), factor.kind);
    factors.push_back(std::move(factor));
  }
  return Kernel(std::move(factors), std::move(products));
}

std::vector<FactorFields> list_factors(const Kernel& kernel) {
  std::vector<FactorFields> fields;
  for (const auto& [kind, lengths, shape, order, fixed_lengths, fixed_shape] : kernel.factors())
    fields.emplace_back(names<KernelKind>.at(static_cast<std::size_t>(kind)), lengths, shape, order,
                        fixed_lengths, fixed_shape);
  return fields;
}

void bind_kernel(nb::module_& module) {
  nb::class_<Kernel>(module, "Kernel")
      .def_static("make", make_kernel)
      .def("factors", list_factors)
      .def("products", &Kernel::products)
      .def("parameters", &Kernel::parameters)
      .def("with_parameters", &Kernel::with_parameters)
      .def(nb::self + nb::self)
      .def(nb::self * nb::self)
      .def("matrix", [](const Kernel& kernel, Context& context, const Array& a, const Array& b) {
        return to_numpy(
            unlocked([&] { return kernel_matrix(context, kernel, a.matrix(), b.matrix()); }));
      });
}

void read_process_options(Keywords& keywords, GaussianProcessOptions& options) {
  keywords.read("kernel", options.kernel);
  keywords.read("noise", options.noise);
  keywords.read("row_noise", options.row_noise);
  keywords.read("optimize", options.optimize);
  keywords.read("center", options.center);
  keywords.read("inducing", options.inducing);
  keywords.read("inducing_points", options.inducing_points);
  keywords.read("max_iterations", options.max_iterations);
  keywords.read("seed", options.seed);
}

void bind_process(nb::module_& module) {
  using Fit = GaussianProcessFit;
  nb::class_<Fit>(module, "GaussianProcessFit")
      .def_ro("kernel", &Fit::kernel)
      .def_ro("noise", &Fit::noise)
      .def_ro("jitter", &Fit::jitter)
      .def_ro("log_evidence", &Fit::log_evidence)
      .def_ro("output_scales", &Fit::output_scales)
      .def_ro("iterations", &Fit::iterations)
      .def_ro("converged", &Fit::converged);

  using Model = GaussianProcess;
  bind_regressor<Model>(module, "GaussianProcess", read_process_options)
      .def("summary", &Model::fit, nb::rv_policy::copy)
      .def("inducing_points", as_array<Model>(&Model::inducing_points))
      .def("predict_with_variance", on_rows<Model>(&Model::predict_with_variance))
      .def("covariance", on_rows<Model>(&Model::covariance))
      .def("sample",
           [](const Model& model, const Array& x, nb::handle samples, nb::handle given_seed) {
             Index count = 0;
             std::uint64_t seed = 0;
             convert("n_samples", samples, count);
             convert("seed", given_seed, seed);
             return to_numpy(watched([&](const auto& progress) {
               return model.sample(x.matrix(), count, seed, progress);
             }));
           })
      .def("add", [](Model& model, const Array& x, const Array& y, const HostArray<double>& noise) {
        const std::vector<double> row_noise(noise.data(), noise.data() + noise.size());
        watched(
            [&](const auto& progress) { model.add(x.matrix(), y.matrix(), row_noise, progress); });
      });

  module.def("log_evidence",
             [](Context& context, const Array& x, const Array& y, const Fields& given) {
               Keywords keywords(given);
               Watcher watcher;
               GaussianProcessOptions options{.progress = watcher.callback()};
               read_process_options(keywords, options);
               Evidence found =
                   unlocked([&] { return log_evidence(context, x.matrix(), y.matrix(), options); });
               return std::tuple{found.value, to_numpy(std::move(found.gradient)), found.jitter};
             });
}

void read_ridge_options(Keywords& keywords, KernelRidgeOptions& options) {
  keywords.read("kernel", options.kernel);
  keywords.read("ridge", options.ridge);
  keywords.read("center", options.center);
}

void read_perceptron_options(Keywords& keywords, KernelPerceptronOptions& options) {
  keywords.read("kernel", options.kernel);
  keywords.read("max_epochs", options.max_epochs);
  keywords.read("seed", options.seed);
}

void bind_machines(nb::module_& module) {
  bind_regressor<KernelRidge>(module, "KernelRidge", read_ridge_options)
      .def("kernel", &KernelRidge::kernel, nb::rv_policy::copy)
      .def("ridge", &KernelRidge::ridge)
      .def("jitter", &KernelRidge::jitter)
      .def("dual_weights", as_array<KernelRidge>(&KernelRidge::dual_weights));

  using Model = KernelPerceptron;
  bind_model<Model>(module, "KernelPerceptron")
      .def_static("fit",
                  [](Context& context, const Array& x, const HostArray<Label>& classes,
                     const Fields& options) {
                    return fit_model<Model>(read_perceptron_options, context, options, x.matrix(),
                                            span_of(classes));
                  })
      .def("scores", on_rows<Model>(&Model::scores))
      .def("epochs", &Model::epochs)
      .def("converged", &Model::converged)
      .def("class_count", &Model::class_count)
      .def("support_size", &Model::support_size);
}

}  // namespace

void bind_kernel_methods(nb::module_& module) {
  bind_kernel(module);
  bind_process(module);
  bind_machines(module);
}

}  // namespace syncline::python
