#pragma once

#include <variant>

#include "kernels/manifold/psom.hpp"
#include "kernels/manifold/smoothing.hpp"

namespace syncline::detail {

/// Any kernel of the manifold family.
struct ManifoldKernel : std::variant<SmoothData, FindResiduals, BoundReaches, SumForces, MatchRows,
                                     MapPsom, InvertPsom> {
  using variant::variant;
};

}  // namespace syncline::detail
