#pragma once

// The operations that BLAS and LAPACK do, and their mapping to column-major calls.

#include <algorithm>

#include "kernels/algebra/block.hpp"

namespace syncline::detail {

/// A block as BLAS takes it.
struct BlasMatrix {
  explicit BlasMatrix(const Block& block)
      : data(block.data),
        transposed(block.row_step != 1),
        lead(transposed ? std::max(block.row_step, block.columns)
                        : std::max(block.column_step, block.rows)) {}

  double* data;
  bool transposed;
  Index lead;
};

/// result = factor * left * right + kept * result.
struct Multiply {
  Block left;
  Block right;
  Block result;
  double factor = 1;
  double kept = 0;

  /// The same with a column-major result.
  [[nodiscard]] Multiply upright() const {
    if (result.row_step == 1) return *this;
    return {.left = right.transposed(),
            .right = left.transposed(),
            .result = result.transposed(),
            .factor = factor,
            .kept = kept};
  }
};

/// The same for the lower half of a stored result, where right is the transpose of left.
struct MultiplySelf {
  Block left;
  Block result;
  double factor = 1;
  double kept = 0;
};

/// target = triangle * target, or the same with its inverse.
struct ApplyTriangle {
  Block triangle;  ///< A stored lower triangle, or its transpose.
  bool inverse;
  Block target;

  /// A transposed target is multiplied from the right, by the transpose.
  [[nodiscard]] bool from_right() const { return BlasMatrix(target).transposed; }
  [[nodiscard]] bool transposes() const { return BlasMatrix(triangle).transposed != from_right(); }
  [[nodiscard]] Block stored_target() const { return from_right() ? target.transposed() : target; }
};

/// Replaces a symmetric matrix by its Cholesky factor, and waits for that.
struct Factorize {
  Block matrix;
  bool* host_succeeded;
};

}  // namespace syncline::detail
