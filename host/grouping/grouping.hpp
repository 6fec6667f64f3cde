#pragma once

#include <memory>

#include "host/core/backends.hpp"
#include "host/grouping/interaction.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

class Checkpoint;

/// Checks the options and the caller's interaction, and stores it on the device that suits the job.
std::unique_ptr<Interaction> prepare(Backends& backends, const InteractionView& f,
                                     const GroupingOptions& options,
                                     const std::shared_ptr<const Ranks>& ranks = Ranks::alone());

/// Runs the dynamics that the options name on all of `f`. `start` may be null.
Outcome relax(Search& search, const Interaction& f, const Partition* start,
              Checkpoint* checkpoint = nullptr);

/// The whole of a grouping: the dynamics, the finishing and the labels' order.
Grouping group(const Interaction& f, const GroupingOptions& options,
               const CheckpointOptions& keeping = {});

}  // namespace syncline::detail
