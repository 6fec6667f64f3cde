#pragma once

// The axes along which labelled vectors differ between groups, and not within them.

#include <span>
#include <vector>

#include "host/learning/model.hpp"
#include "host/pairs/neighbours.hpp"
#include "kernels/pairs/vectors.hpp"

namespace syncline::detail {

/// The rows of each group.
using Groups = std::vector<std::vector<Index>>;

/// Fisher's discriminants, the best first. Each is scaled by how much it tells.
Axes find_axes(const Points& vectors, const Groups& groups, const ProgressCallback& progress);

std::vector<VectorMeasure::Point> project(const Points& vectors, const Axes& axes);

}  // namespace syncline::detail
