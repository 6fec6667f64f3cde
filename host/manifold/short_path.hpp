#pragma once

#include "syncline/array.hpp"

namespace syncline::detail {

/// Each point's rank on a short path through all of them, as one column. Unlike a tree, a path
/// joins the pieces of a curve end to end, even across gaps that are wider than its folds.
Matrix rank_on_short_path(const Matrix& squares);

}  // namespace syncline::detail
