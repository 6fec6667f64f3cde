#pragma once

// Small jobs on compressed rows in host memory.

#include <functional>
#include <string_view>

#include "kernels/portable.hpp"

namespace syncline::detail {

inline Index rows_of(const SparseMatrix& matrix) { return std::ssize(matrix.offsets) - 1; }
inline Range row_of(const SparseMatrix& matrix, Index r) {
  return {.begin = matrix.offsets[r], .end = matrix.offsets[r + 1]};
}

/// The same matrix with each row's columns rising, and without zeros. Throws unless it is valid.
SparseMatrix tidied(const SparseMatrix& matrix, Index columns, std::string_view name);

/// Calls `use` with the square matrix of each strongly connected component. They are tidy if it is.
void for_each_strong_part(const SparseMatrix& matrix,
                          const std::function<void(const SparseMatrix&)>& use);

}  // namespace syncline::detail
