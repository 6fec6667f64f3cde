#pragma once

#include <cstddef>

#include "kernels/buffer.hpp"
#include "kernels/grouping/matrix.hpp"

namespace syncline::detail {

/// A matrix in a back end's memory, whose rows start where a GPU's wide loads can.
class OwnedMatrix {
 public:
  OwnedMatrix() = default;

  /// Leaves the entries uninitialised.
  OwnedMatrix(Backend& backend, Index size, DType dtype)
      : OwnedMatrix(backend, size, dtype, {.begin = 0, .end = size}) {}
  /// Only these columns.
  OwnedMatrix(Backend& backend, Index size, DType dtype, Range columns)
      : entries_(backend, size * pitch(columns.size(), dtype)),
        view_(DenseMatrix{.data = entries_.data(),
                          .dtype = dtype,
                          .size = size,
                          .stride = pitch(columns.size(), dtype) / size_of(dtype),
                          .columns = columns}
                  .starting_at(0)) {
    if (!backend.is_host() && view_.stride != columns.size())
      zero();  // Wide loads read the padding.
  }

  [[nodiscard]] const DenseMatrix& view() const { return view_; }

  template <class T = void>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(entries_.data());
  }

  void zero() { entries_.zero(); }

 private:
  static Index pitch(Index size, DType dtype) {
    return round_up(size * size_of(dtype), row_alignment);
  }

  Buffer<std::byte> entries_;
  DenseMatrix view_;
};

}  // namespace syncline::detail
