#pragma once

// What the entries of a matrix, dense or sparse, must be, and a scale at which float32 sums are
// safe.

#include <algorithm>
#include <limits>

#include "kernels/dtype.hpp"
#include "kernels/grouping/normalize.hpp"

namespace syncline::detail {

/// Whether sums over the matrix stay far from overflow and underflow, and no repulsion is so large
/// that the attractions would vanish beside it.
bool in_safe_range(double largest_magnitude, double largest_attraction);

struct Scaling {
  double floor = -std::numeric_limits<double>::infinity();  ///< What nothing can outweigh.
  double factor = 1;                                        ///< A power of two.
  double largest = 0;

  [[nodiscard]] double operator()(double entry) const { return std::max(entry, floor) * factor; }
  /// Throws if a row's largest attraction would underflow.
  void require_holds(Index row, double attraction) const;
};

/// Changes nothing if the bounds are in the safe range.
Scaling choose_scaling(const Bounds& all);

/// The relative difference between mirrored entries that counts as rounding. It is that of float16
/// for all floats, as a matrix is often computed in a narrower type than it is saved in.
constexpr float symmetry_tolerance(DType dtype) { return is_floating(dtype) ? 1e-3F : 0; }

[[noreturn]] void reject_not_finite(Index row, Index column, double entry);
[[noreturn]] void reject_asymmetric(Index row, Index column, double entry, double mirrored);

}  // namespace syncline::detail
