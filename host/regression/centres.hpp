#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/algebra/algebra.hpp"

namespace syncline::detail {

/// `count` of the indices below `size`, rising and spread evenly, or all if there are no more.
std::vector<std::int32_t> draw_subset(Index size, Index count, std::uint64_t seed);

/// How many rows `find_centres` needs at most.
Index rows_for_centres(Index count);

/// Up to `count` centres by k-means, with each input measured in its length. Fewer distinct rows
/// give fewer.
Matrix find_centres(Algebra& algebra, const Matrix& rows, std::span<const double> lengths,
                    Index count, std::uint64_t seed);

/// The distance from each row to the nearest one that differs, in lengths. 1 if there is none.
std::vector<double> gaps_between(const Matrix& rows, std::span<const double> lengths);

}  // namespace syncline::detail
