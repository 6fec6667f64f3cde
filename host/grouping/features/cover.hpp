#pragma once

#include "host/grouping/features/interaction.hpp"

namespace syncline::detail {

/// Gives the features without a label new groups. The dynamics group a sample of them, the others
/// join the groups that attract them, and the rest are sampled again. So the smallest group is
/// found too, which a random start on all features would lose. Very many features that attract
/// nothing may be left without a label.
void cover_ground(Search& search, const FeatureInteraction& f, Outcome& outcome);

}  // namespace syncline::detail
