#pragma once

// Quick embeddings of a few thousand rows, on the host. Columns that the rows do not fill are 0.

#include <vector>

#include "host/algebra/algebra.hpp"

namespace syncline::detail {

/// The rows' first principal components. The algebra must be the CPU's.
Matrix principal_components(const Algebra& algebra, const Matrix& rows, Index count);

/// The rows' squared distances.
Matrix squared_distances(const Algebra& algebra, const Matrix& rows);

/// Isomap, through landmarks. It links mutual neighbours, of which a stray point between two sheets
/// has none, and the shortest tree keeps the graph in one piece.
Matrix isomap(const Algebra& algebra, const Matrix& squares, Index neighbours, Index count);

/// Of each row, its nth smallest entry.
std::vector<double> nth_nearest(const Matrix& squares, Index n);

}  // namespace syncline::detail
