#pragma once

// Continuing from an earlier grouping, and keeping its labels.

#include <optional>
#include <span>

#include "host/grouping/partition.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// Throws unless there is a label for each of `size` features, and none is below `ground`.
void require_valid(const Start& start, Index size, Label ground);

/// The start's labels numbered without gaps, or nothing if it has none.
std::optional<Partition> starting_partition(Backend& backend, const Start& start, Index size);

/// Gives each group the earlier label that it shares most features with, and the rest new ones in
/// their order. `labels` count up from `ground` without gaps. Returns the next unused label.
Label inherit_labels(std::span<Label> labels, const Start& earlier, Label ground);

/// The same groups, numbered from 0 without gaps. The ground stays.
std::vector<Label> renumbered(std::span<const Label> labels);

}  // namespace syncline::detail
