#include "host/io/array.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "host/core/check.hpp"
#include "kernels/dtype.hpp"

namespace syncline::io {

double bytes_of(DType dtype, const std::vector<Index>& shape) {
  auto bytes = static_cast<double>(detail::size_of(dtype));
  for (const Index size : shape) bytes *= static_cast<double>(size);
  return bytes;
}

Array::Array(DType dtype, std::vector<Index> shape) : dtype_(dtype), shape_(std::move(shape)) {
  const std::string what = fmt::format("an array of {}", fmt::join(shape_, " x "));
  const double bytes = bytes_of(dtype_, shape_);
  detail::require_host_memory(bytes, what);
  bytes_ = static_cast<std::size_t>(bytes);
  memory_ = detail::allocate_host_memory(bytes_, what);
}

MatrixView Array::as_matrix() const {
  detail::require(shape_.size() == 2,
                  "the array has the shape ({}), but a matrix has two dimensions",
                  fmt::join(shape_, ", "));
  return {.data = data(),
          .dtype = dtype_,
          .rows = shape_[0],
          .columns = shape_[1],
          .row_stride = shape_[1]};
}

ImageView Array::as_image() const {
  return {.data = data(),
          .dtype = dtype_,
          .height = shape_.at(0),
          .width = shape_.at(1),
          .channels = static_cast<int>(shape_.at(2))};
}

InteractionView view_of(const Matrix& matrix) {
  if (const auto* dense = std::get_if<Array>(&matrix)) return dense->as_matrix();
  const auto& sparse = std::get<SparseArray>(matrix);
  return sparse_view(sparse.offsets, sparse.columns, sparse.values);
}

}  // namespace syncline::io
