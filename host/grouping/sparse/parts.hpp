#pragma once

// Partitions that edges hold together.

#include "host/grouping/sparse/interaction.hpp"

namespace syncline::detail {

/// Small clusters, in which each feature is with the neighbour that attracts it most. If `within`
/// is not null, no cluster crosses its groups. Else the features that nothing attracts are in none:
/// no sum of others would attract them either.
Partition cluster_closest(Search& search, const SparseInteraction& f, const Partition* within);

/// The connected parts of what two partitions agree on.
Partition overlay(const SparseInteraction& f, const Partition& first, const Partition& second);

/// `partition` as one of the clusters, none of which may cross its groups.
Partition of_clusters(Backend& backend, const Partition& clusters, const Partition& partition);

/// Gives each feature without a label one of its own.
void leave_alone(Backend& backend, Partition& partition);

}  // namespace syncline::detail
