#pragma once

#include <vector>

#include "host/grouping/dense/interaction.hpp"

namespace syncline::detail {

/// Heats copies of a partition and cools them slowly, each with noise of its own. Returns those
/// that end with the most support.
std::vector<Partition> anneal_side_by_side(Search& search, const DenseInteraction& f,
                                           const Partition& start);

}  // namespace syncline::detail
