#pragma once

// Lowering the leave-one-out error of a layout.

#include "host/manifold/chart.hpp"
#include "host/manifold/smoother.hpp"

namespace syncline::detail {

/// Stretches the chosen axes by what gives the least error: together by up to `range` times either
/// way, and then each alone. Returns that error.
double choose_scales(Algebra& algebra, Smoother& smoother, Layout& layout,
                     std::span<const Index> axes, double range);

struct Descent {
  double error = 0;
  int steps = 0;
  bool converged = true;
};

/// By RPROP. It leaves the layout with the least error. In the first `fading_steps`, a penalty on
/// the spread fades from one that holds the points where they are to none.
Descent descend(Algebra& algebra, Smoother& smoother, Layout& layout, int steps,
                int fading_steps = 0);

}  // namespace syncline::detail
