#pragma once

// Recursive least squares, on features that end with a 1. It keeps a root R of the covariance
// P = R'R, which rounding cannot make indefinite.

#include "host/regression/ridge.hpp"

namespace syncline::detail {

/// Before any row.
OwnedBlock root_of_prior(const Algebra& algebra, Index width, double ridge);
/// After a batch fit, whose factor this is.
OwnedBlock root_after(const Algebra& algebra, const Ridge& sums, const Block& factor);

struct RecursiveLeastSquares {
  OwnedBlock weights;  ///< A column for each output.
  OwnedBlock root;
  double ridge;
  double forgetting;

  /// Takes the rows in order. It replaces each target by the prediction made before seeing it.
  void add(const Algebra& algebra, const Block& features, const Block& targets) const;
};

}  // namespace syncline::detail
