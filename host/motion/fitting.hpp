#pragma once

#include "host/algebra/algebra.hpp"
#include "host/motion/primitive.hpp"

namespace syncline::detail {

/// The share of the way that a movement with the least jerk has gone at a share of its time.
constexpr double least_jerk(double u) { return u * u * u * (10 + (u * ((6 * u) - 15))); }

/// The algebra must be on the CPU.
Primitive fit_primitive(const Algebra& algebra, const std::vector<Demonstration>& demonstrations,
                        const DmpOptions& options);

}  // namespace syncline::detail
