#pragma once

#include <span>

#include "syncline/objectives.hpp"

namespace syncline::detail {

/// `descend`, which also reports its steps.
Matrix follow_gradient(const CostGradient& gradient, std::span<const double> start,
                       std::span<const double> times, const DescentOptions& options,
                       const ProgressCallback& progress);

}  // namespace syncline::detail
