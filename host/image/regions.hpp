#pragma once

#include "kernels/plane.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// Relabels an image in host memory by its 4-connected regions: from 1, larger ones first, and 0
/// for the ground. A region under `least_area` joins the neighbour that it shares most border
/// with. Returns the number of regions.
int label_regions(const Plane<Label>& labels, Index least_area);

/// Relabels an image in host memory in the same way, but by its groups, whether they are connected
/// or not.
int label_groups(const Plane<Label>& labels);

}  // namespace syncline::detail
