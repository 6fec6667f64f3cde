#pragma once

#include "syncline/array.hpp"
#include "syncline/context.hpp"
#include "syncline/export.hpp"
#include "syncline/grouping.hpp"
#include "syncline/learning.hpp"

namespace syncline {

/// The support under which an oriented element is clutter, unless the option `ground` is set.
inline constexpr double contour_ground = 3;

/// Groups oriented elements into smooth contours, and gives clutter the `ground_label`. Their
/// spacing and noise come from the data. A separation of 2 cuts the contours into short pieces, and
/// one of -5 joins those that cross.
///
///     auto contours = syncline::group(context, syncline::edge_view(rows.data(), n));
SYNCLINE_API Grouping group(Context& context, const EdgeView& edges,
                            const GroupingOptions& options = {});

/// The same by a model that was learned with `Cue::contour`.
SYNCLINE_API Grouping group(Context& context, const EdgeView& edges, const InteractionModel& model,
                            const GroupingOptions& options = {});

/// The interaction that `group` uses, for stepping the dynamics on it.
SYNCLINE_API SparseMatrix contour_interaction(Context& context, const EdgeView& edges,
                                              const ProgressCallback& progress = {});

}  // namespace syncline
