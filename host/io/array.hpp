#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "kernels/cpu/host_memory.hpp"
#include "syncline/grouping.hpp"

namespace syncline::io {

/// An array from a file: row-major, in this machine's byte order.
class Array {
 public:
  /// Leaves the elements uninitialised. Throws `OutOfMemory` before it allocates too much.
  Array(DType dtype, std::vector<Index> shape);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const std::vector<Index>& shape() const { return shape_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(memory_.get());
  }

  /// Throws unless the array has two dimensions.
  [[nodiscard]] MatrixView as_matrix() const;
  /// The array must be height x width x channels.
  [[nodiscard]] ImageView as_image() const;

 private:
  DType dtype_;
  std::vector<Index> shape_;
  std::size_t bytes_;
  detail::HostMemory memory_;
};

/// A square matrix from a file, in compressed sparse rows.
struct SparseArray {
  std::vector<Index> offsets;
  std::vector<std::int32_t> columns;
  std::vector<double> values;
};

using Matrix = std::variant<Array, SparseArray>;

InteractionView view_of(const Matrix& matrix);

/// The size of such an array. A double holds any product of sizes without overflow.
double bytes_of(DType dtype, const std::vector<Index>& shape);

}  // namespace syncline::io
