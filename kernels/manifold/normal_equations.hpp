#pragma once

#include <array>
#include <cmath>

#include "kernels/portable.hpp"

namespace syncline::detail {

inline constexpr int max_manifold_axes = 8;
using ManifoldPoint = std::array<double, max_manifold_axes>;

/// Of one step of Levenberg and Marquardt's method towards a target on a manifold.
struct NormalEquations {
  int axes;
  double square = 0;  ///< Of the weighted misses.
  ManifoldPoint downhill{};
  std::array<ManifoldPoint, max_manifold_axes> products{};  ///< The lower half.

  /// `slope(a)` is the component's derivative along an axis.
  template <class Slope>
  SYNCLINE_HD void add(double weight, double miss, const Slope& slope) {
    square += weight * miss * miss;
    for (int a = 0; a < axes; ++a) {
      downhill[a] += weight * miss * slope(a);
      for (int b = 0; b <= a; ++b) products[a][b] += weight * slope(a) * slope(b);
    }
  }

  /// Takes an axis out of the step.
  SYNCLINE_HD void hold(int axis) {
    downhill[axis] = 0;
    for (int a = 0; a < axes; ++a) products[std::max(a, axis)][std::min(a, axis)] = 0;
  }

  /// The damping is a share of the trace.
  [[nodiscard]] SYNCLINE_HD ManifoldPoint solve(double damping) const {
    double trace = 0;
    for (int a = 0; a < axes; ++a) trace += products[a][a];
    if (!(trace > 0)) return {};
    std::array<ManifoldPoint, max_manifold_axes> factor = products;
    ManifoldPoint step = downhill;
    for (int a = 0; a < axes; ++a) {
      for (int b = 0; b <= a; ++b) {
        for (int k = 0; k < b; ++k) factor[a][b] -= factor[a][k] * factor[b][k];
        if (b < a) factor[a][b] /= factor[b][b];
      }
      factor[a][a] = std::sqrt(std::max(factor[a][a], 0.0) + (damping * trace));
      for (int k = 0; k < a; ++k) step[a] -= factor[a][k] * step[k];
      step[a] /= factor[a][a];
    }
    for (int a = axes - 1; a >= 0; --a) {
      for (int k = a + 1; k < axes; ++k) step[a] -= factor[k][a] * step[k];
      step[a] /= factor[a][a];
    }
    return step;
  }
};

}  // namespace syncline::detail
