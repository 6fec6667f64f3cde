#pragma once

#include <span>
#include <vector>

#include "syncline/grouping.hpp"

namespace syncline::detail {

/// The rank of each group by size, from 0 for the largest. Equal ones keep their order.
std::vector<Label> rank_by_size(std::span<const Index> sizes);

/// Renumbers labels below `label_count` from 0: larger groups first, and equal ones in the order
/// of their first members. The ground stays. Returns the number of groups.
int order_by_size(std::span<Label> labels, Label label_count);

}  // namespace syncline::detail
