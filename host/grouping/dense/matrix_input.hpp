#pragma once

// Checks of the caller's matrix, and the messages that name what is wrong.

#include "host/core/source.hpp"
#include "host/grouping/dense/owned_matrix.hpp"
#include "host/grouping/entries.hpp"
#include "host/ranks/split.hpp"
#include "syncline/array.hpp"

namespace syncline::detail {

/// The most features of a dense matrix.
inline constexpr Index max_dense_features = 1'000'000;

/// The columns of the caller's matrix that this rank holds.
struct MatrixColumns {
  MatrixView view;
  Split columns;
};

/// Each rank has its own columns, or else all have all. Throws unless they make a square matrix
/// that is neither empty nor too large.
MatrixColumns take_columns(const MatrixView& f, const std::shared_ptr<const Ranks>& ranks);

/// Reads them. The ranks do so together, and each gets the whole of a line.
struct MatrixSource {
  Source own;
  Split columns;

  [[nodiscard]] std::vector<double> row(Index r) const;
  [[nodiscard]] std::vector<double> column(Index k) const;
  [[nodiscard]] std::vector<double> diagonal() const;
};

/// Throws if the row holds a NaN or an infinity.
void require_finite_row(const MatrixSource& f, Index row);

/// Throws an error that names the row's most asymmetric entry.
[[noreturn]] void reject_asymmetric_row(const MatrixSource& f, Index row, double tolerance);

/// A matrix as float32, multiplied by the power of two that brings it into a safe range.
struct Normalized {
  OwnedMatrix matrix;
  double scale = 1;
};

/// Copies `f - separation` from any element type, and caps repulsions at what nothing can outweigh.
/// The copy lies where `f` does. Throws if an entry is not finite.
Normalized normalize(const MatrixSource& f, double separation);

}  // namespace syncline::detail
