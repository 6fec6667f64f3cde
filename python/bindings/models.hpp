#pragma once

// What the bindings of fitted models share. The package keeps two calls from using one at once.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <utility>

#include "python/bindings/calls.hpp"
#include "python/bindings/options.hpp"
#include "python/bindings/results.hpp"

namespace syncline::python {

inline NumPyArray<double> to_numpy(Matrix matrix) {
  return to_numpy(std::move(matrix.values), {matrix.rows, matrix.columns});
}

inline Matrix matrix_of(const HostArray<double>& array) {
  return {.rows = array.shape_ptr()[0],
          .columns = array.shape_ptr()[1],
          .values = {array.data(), array.data() + array.size()}};
}

inline auto to_numpy(Prediction prediction) {
  return std::pair{to_numpy(std::move(prediction.mean)), to_numpy(std::move(prediction.variance))};
}

/// Runs `work(progress)` without the GIL, until Ctrl-C.
template <class Work>
auto watched(const Work& work, nb::handle progress = nb::none()) {
  Watcher watcher(progress);
  return unlocked([&] { return work(watcher.callback()); });
}

/// Binds a method that takes rows and a progress function.
template <class Model, class Method>
auto on_rows(Method method) {
  return [method](const Model& model, const Array& x) {
    return to_numpy(watched([&](const ProgressCallback& progress) {
      return std::invoke(method, model, x.matrix(), progress);
    }));
  };
}

/// Binds a method without arguments that returns a matrix.
template <class Model, class Method>
auto as_array(Method method) {
  return [method](const Model& model) {
    return to_numpy(unlocked([&] { return std::invoke(method, model); }));
  };
}

/// Runs `work(options)` without the GIL, with the keywords that `read` takes.
template <class Options, class Work>
auto with_options(void (*read)(Keywords&, Options&), const Fields& given, const Work& work) {
  Keywords keywords(given);
  Watcher watcher(keywords.take("progress"));
  Options options{.progress = watcher.callback()};
  read(keywords, options);
  keywords.require_all_taken();
  return unlocked([&] { return work(options); });
}

template <class Model, class Options, class... Inputs>
Model fit_model(void (*read)(Keywords&, Options&), Context& context, const Fields& given,
                const Inputs&... inputs) {
  return with_options(read, given,
                      [&](const Options& options) { return Model(context, inputs..., options); });
}

template <class Model>
nb::class_<Model> bind_stored(nb::module_& module, const char* name) {
  return nb::class_<Model>(module, name)
      .def_static("load",
                  [](Context& context, const std::filesystem::path& path) {
                    return unlocked([&] { return Model::load(context, path); });
                  })
      .def_static("from_bytes",
                  [](Context& context, const nb::bytes& file) {
                    const std::string_view bytes(file.c_str(), file.size());
                    return unlocked([&] { return Model::from_bytes(context, bytes); });
                  })
      .def("to_bytes", [](const Model& model) {
        const std::string file = unlocked([&] { return model.to_bytes(); });
        return nb::bytes(file.data(), file.size());
      });
}

template <class Model>
nb::class_<Model> bind_model(nb::module_& module, const char* name) {
  return bind_stored<Model>(module, name)
      .def("inputs", &Model::inputs)
      .def("device", &Model::device);
}

/// With `fit` and `predict` too.
template <class Model, class Options>
nb::class_<Model> bind_regressor(nb::module_& module, const char* name,
                                 void (*read)(Keywords&, Options&)) {
  return bind_model<Model>(module, name)
      .def_static("fit",
                  [read](Context& context, const Array& x, const Array& y, const Fields& options) {
                    return fit_model<Model>(read, context, options, x.matrix(), y.matrix());
                  })
      .def("predict", on_rows<Model>(&Model::predict));
}

}  // namespace syncline::python
