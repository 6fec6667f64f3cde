#pragma once

// Mixing the primitives among themselves, which changes no task's cost if the coefficients follow.
// A symmetric matrix is given as its lower triangle, row by row.

#include <cstdint>
#include <span>

#include "syncline/array.hpp"

namespace syncline::detail {

/// The mixture that the priors like best (Liu, Rubin and Wu 1998): alternation alone would take
/// thousands of iterations to find it. The moments are the sums over so many tasks.
void balance_primitives(Matrix& dictionary, std::span<const double> moments, Index tasks,
                        std::span<const double> penalties);

/// The mixture whose coefficients come nearest to sparse and non-negative ones of the size 1, by
/// independent component analysis. Primitives that no task needs become 0.
void unmix_primitives(Matrix& dictionary, const Matrix& coefficients, std::uint64_t seed);

/// Of a positive semidefinite matrix.
int rank_of(std::span<const double> symmetric, Index order);

}  // namespace syncline::detail
