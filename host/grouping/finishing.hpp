#pragma once

#include <functional>

#include "host/grouping/interaction.hpp"

namespace syncline::detail {

/// Moves features, and merges and splits groups, until none of that gains. Returns the
/// support, unless the ground is open.
double polish(Search& search, const Interaction& f, Partition& partition, double ground_worth = 0);

/// Polishes a rival, and takes it if it then has more than `support`. Returns whether it did.
bool keep_better(Search& search, const Interaction& f, Partition rival, Partition& partition,
                 double& support);

/// Cuts each group a into the labels 2a and 2a + 1. Returns whether anything was cut off.
using Cutter = std::function<bool(const Members& members, Label* labels)>;

/// Two groups that barely repel each other can end up with one label, and no single move parts
/// them. So this cuts every group and polishes, while that gains: a true group heals.
double try_cuts(Search& search, const Interaction& f, Partition& partition, double support,
                const Cutter& cut, int attempts);

/// Polishes, and then looks beyond that optimum. Returns the support.
double finish(Search& search, const Interaction& f, Partition& partition, bool formed);

/// Finishes the dynamics' outcome, if the options say so, and makes it the caller's result.
Grouping conclude(Search& search, const Interaction& f, Outcome outcome, bool formed);

}  // namespace syncline::detail
