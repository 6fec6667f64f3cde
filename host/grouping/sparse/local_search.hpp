#pragma once

#include "host/grouping/sparse/interaction.hpp"

namespace syncline::detail {

/// Moves features under thermal noise that cools to nothing. This may lose support.
void anneal(Search& search, const SparseInteraction& f, Partition& partition);

}  // namespace syncline::detail
