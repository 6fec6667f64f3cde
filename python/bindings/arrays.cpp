#include "python/bindings/arrays.hpp"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <optional>

#include "python/bindings/bindings.hpp"
#include "python/bindings/options.hpp"

namespace syncline::python {
namespace {

std::optional<DType> known_type(nb::dlpack::dtype type) {
  constexpr nb::dlpack::dtype half{
      .code = static_cast<std::uint8_t>(nb::dlpack::dtype_code::Float), .bits = 16, .lanes = 1};
  constexpr auto pair = []<class T>(T /*element*/) {
    return std::pair{nb::dtype<T>(), dtype_of<T>()};
  };
  constexpr std::array types{pair(float{}),        pair(double{}),
                             pair(bool{}),         std::pair{half, DType::float16},
                             pair(std::int8_t{}),  pair(std::uint8_t{}),
                             pair(std::int16_t{}), pair(std::uint16_t{}),
                             pair(std::int32_t{}), pair(std::uint32_t{}),
                             pair(std::int64_t{}), pair(std::uint64_t{})};
  for (const auto& [theirs, ours] : types) {
    if (theirs == type) return ours;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Index> Array::shape() const {
  return {array_.shape_ptr(), array_.shape_ptr() + array_.ndim()};
}

bool Array::has_known_type() const { return known_type(array_.dtype()).has_value(); }

DType Array::dtype() const {
  if (const std::optional<DType> known = known_type(array_.dtype())) return *known;
  throw nb::value_error("the array's elements are not real numbers");
}

bool Array::is_row_major(bool allow_gaps) const {
  if (reinterpret_cast<std::uintptr_t>(array_.data()) % array_.itemsize() != 0) return false;
  Index step = 1;
  for (std::size_t axis = array_.ndim(); axis-- > 0; step *= extent(axis)) {
    const Index stride = array_.stride(axis);
    const bool has_gaps = allow_gaps && axis == 0 && array_.ndim() == 2 && stride > step;
    if (extent(axis) > 1 && stride != step && !has_gaps) return false;
  }
  return true;
}

MatrixView Array::matrix() const {
  const Index columns = array_.ndim() == 2 ? extent(1) : 1;
  return {.data = array_.data(),
          .dtype = dtype(),
          .rows = extent(0),
          .columns = columns,
          .row_stride = extent(0) > 1 ? array_.stride(0) : columns,
          .gpu = gpu_};
}

ImageView Array::image() const {
  return {.data = array_.data(),
          .dtype = dtype(),
          .height = extent(0),
          .width = extent(1),
          .channels = array_.ndim() == 3 ? static_cast<int>(extent(2)) : 1,
          .gpu = gpu_};
}

SparseView Array::sparse(const Array& offsets, const Array& columns) const {
  return {.size = offsets.extent(0) - 1,
          .entries = std::min(extent(0), columns.extent(0)),
          .offsets = offsets.array_.data(),
          .columns = columns.array_.data(),
          .values = array_.data(),
          .offset_dtype = offsets.dtype(),
          .column_dtype = columns.dtype(),
          .dtype = dtype(),
          .gpu = gpu_};
}

void bind_arrays(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def(nb::init<nb::ndarray<nb::ro>, int>(), nb::arg("array"), nb::arg("gpu") = host_memory,
           nb::sig("def __init__(self, array: object, gpu: int = -1) -> None"))
      .def_prop_ro("ndim", &Array::ndim)
      .def_prop_ro("shape", &Array::shape)
      .def_prop_ro("has_known_type", &Array::has_known_type)
      .def("is_row_major", &Array::is_row_major);

  nb::class_<Interaction>(module, "Interaction")
      .def_static("dense",
                  [](const Array& f) { return Interaction{.view = f.matrix(), .arrays = {f}}; })
      .def_static("sparse",
                  [](const Array& offsets, const Array& columns, const Array& values) {
                    return Interaction{.view = values.sparse(offsets, columns),
                                       .arrays = {offsets, columns, values}};
                  })
      .def_static(
          "vectors",
          [](const Array& x, nb::handle metric) {
            FeatureView view{.vectors = x.matrix()};
            if (!metric.is_none()) convert("metric", metric, view.metric);
            return Interaction{.view = view, .arrays = {x}};
          },
          nb::arg("x"), nb::arg("metric").none());
}

}  // namespace syncline::python
