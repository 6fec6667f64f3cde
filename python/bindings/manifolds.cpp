// Unsupervised kernel regression and the parameterized SOM.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include "python/bindings/bindings.hpp"
#include "python/bindings/models.hpp"

namespace syncline::python {
namespace {

void read_ukr_options(Keywords& keywords, UkrOptions& options) {
  options.axes.clear();
  for (const nb::handle axis : keywords.take("axes")) {
    LatentAxis& own = options.axes.emplace_back();
    if (!axis[0].is_none()) convert("a period", axis[0], own.period);
    if (!axis[1].is_none()) convert("a fixed axis", axis[1], own.values);
  }
  for (const nb::handle start : keywords.take("starts"))
    convert("init", start, options.starts.emplace_back());
  options.lengths = nb::cast<std::vector<Index>>(keywords.take("lengths"));
  keywords.read("kernel", options.kernel);
  keywords.read("pca", options.starts_from_pca);
  keywords.read("spectral", options.starts_from_spectral);
  keywords.read("steps", options.steps);
  keywords.read("homotopy", options.homotopy);
  keywords.read("standardize", options.standardize);
  keywords.read("drop_outliers", options.drops_outliers);
}

void bind_ukr(nb::module_& module) {
  module.def("ukr_error",
             [](Context& context, const Array& x, const Array& y, const nb::str& name) {
               UkrKernel kernel{};
               convert("kernel", name, kernel);
               UkrError found = watched([&](const auto& progress) {
                 return ukr_error(context, x.matrix(), y.matrix(), kernel, progress);
               });
               return std::pair{found.error, to_numpy(std::move(found.gradient))};
             });

  nb::class_<UkrFit>(module, "UkrFit")
      .def("embedding", [](const UkrFit& fit) { return to_numpy(fit.embedding); })
      .def_ro("outliers", &UkrFit::outliers)
      .def_ro("bandwidths", &UkrFit::bandwidths)
      .def_ro("error", &UkrFit::error)
      .def_ro("start", &UkrFit::start)
      .def_ro("steps", &UkrFit::steps)
      .def_ro("converged", &UkrFit::converged);

  bind_model<UKR>(module, "UKR")
      .def_static("fit",
                  [](Context& context, const Array& y, const Fields& options) {
                    return fit_model<UKR>(read_ukr_options, context, options, y.matrix());
                  })
      .def("summary", &UKR::fit, nb::rv_policy::reference_internal)
      .def("transform", on_rows<UKR>(&UKR::transform))
      .def("inverse_transform", on_rows<UKR>(&UKR::inverse_transform))
      .def("jacobian", on_rows<UKR>(&UKR::jacobian))
      .def("density", on_rows<UKR>(&UKR::density))
      .def("complete", [](const UKR& model, const HostArray<double>& partial) {
        UkrProjection found = watched(
            [&](const auto& progress) { return model.complete(matrix_of(partial), progress); });
        return std::pair{to_numpy(std::move(found.values)), to_numpy(std::move(found.latent))};
      });
}

void read_som_options(Keywords& keywords, SomOptions& options) {
  keywords.read("window", options.window);
  keywords.read("epochs", options.epochs);
  keywords.read("refinements", options.refinements);
  keywords.read("standardize", options.standardize);
}

void read_inversion_options(Keywords& keywords, InversionOptions& options) {
  keywords.read("weights", options.weights);
  keywords.read("tolerance", options.tolerance);
  keywords.read("margin", options.margin);
  keywords.read("attempts", options.attempts);
  keywords.read("start", options.start);
}

void bind_psom(nb::module_& module) {
  module.def("even_nodes", even_nodes).def("chebyshev_nodes", chebyshev_nodes);
  bind_model<PSOM>(module, "PSOM")
      .def_static(
          "from_nodes",
          [](Context& context, const GridAxes& axes, const Array& nodes, const Fields& given) {
            return with_options(read_som_options, given, [&](const SomOptions& options) {
              return PSOM(context, axes, nodes.matrix(), {.window = options.window});
            });
          })
      .def_static(
          "from_samples",
          [](Context& context, const GridAxes& axes, const Array& samples, const Fields& given) {
            return with_options(read_som_options, given, [&](const SomOptions& options) {
              return PSOM::from_samples(context, axes, samples.matrix(), options);
            });
          })
      .def("axes", &PSOM::axes)
      .def("nodes", as_array<PSOM>(&PSOM::nodes))
      .def("map", on_rows<PSOM>(&PSOM::map))
      .def("jacobian", on_rows<PSOM>(&PSOM::jacobian))
      .def("complete", [](const PSOM& model, const HostArray<double>& partial,
                          const Fields& given) {
        Inversion found =
            with_options(read_inversion_options, given, [&](const InversionOptions& options) {
              return model.complete(matrix_of(partial), options);
            });
        return std::tuple{to_numpy(std::move(found.values)), to_numpy(std::move(found.coordinates)),
                          to_numpy(std::move(found.reached))};
      });
}

}  // namespace

void bind_manifolds(nb::module_& module) {
  bind_ukr(module);
  bind_psom(module);
}

}  // namespace syncline::python
