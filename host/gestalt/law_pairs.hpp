#pragma once

// The pairs that a law relates.

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/portable.hpp"
#include "syncline/gestalt.hpp"

namespace syncline::detail {

using Pair = std::pair<std::int32_t, std::int32_t>;

/// What a listed pair takes, with the sorting and both directions of the result.
inline constexpr double bytes_per_pair = 72;

/// Whether every term other than a constant is 0 for far pairs.
bool is_bounded(std::span<const LawTerm> terms);

/// The pairs of these rows with the rows after them.
std::vector<Pair> all_pairs(Range rows, Index size);

/// The pairs for which some term other than a constant may not be 0.
std::vector<Pair> list_pairs(std::span<const LawTerm> terms, Index size,
                             const ProgressCallback& progress);

}  // namespace syncline::detail
