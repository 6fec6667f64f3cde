#include "host/grouping/sparse/parts.hpp"

#include "kernels/sparse/kernels.hpp"

namespace syncline::detail {
namespace {

struct Strictness {
  float least_share;
  float caution;
};

/// Stricter clustering makes more levels, and so more sizes of moves to refine by.
Strictness strictness(Effort effort) {
  if (effort == Effort::fast) return {.least_share = 0.5F, .caution = 0.5F};
  if (effort == Effort::normal) return {.least_share = 0.93F, .caution = 2};
  return {.least_share = 0.97F, .caution = 8};
}

/// Labels the features outside the ground by their trees.
void number_trees(Backend& backend, const Buffer<std::int32_t>& parents, Partition& partition) {
  const Buffer<std::int32_t> roots(backend, parents.size());
  const Buffer<std::int32_t> is_root(backend, parents.size());
  backend.run(FlattenForest{.size = parents.size(),
                            .labels = partition.labels.data(),
                            .forest = {parents.data()},
                            .roots = roots.data(),
                            .is_root = is_root.data()});
  number_parts(backend, roots.data(), is_root, partition);
}

void keep_connected(const SparseInteraction& f, Partition& partition, const Label* second_labels) {
  const Buffer<std::int32_t> parents = singletons(f.backend(), f.size()).labels;
  f.backend().run(UniteAttracted{.graph = f.graph(),
                                 .labels = partition.labels.data(),
                                 .second_labels = second_labels,
                                 .forest = {parents.data()}});
  number_trees(f.backend(), parents, partition);
}

}  // namespace

Partition cluster_closest(Search& search, const SparseInteraction& f, const Partition* within) {
  Partition clusters = singletons(f.backend(), f.size());
  const Buffer<std::int32_t> parents = clusters.labels.clone();
  const Buffer<Closest> closest(f.backend(), f.size());
  f.backend().run(FindClosest{.graph = f.graph(),
                              .within = within != nullptr ? within->labels.data() : nullptr,
                              .key = static_cast<std::uint32_t>(search.random().at(0).bits()),
                              .closest = closest.data()});
  const auto [least_share, caution] = strictness(search.effort());
  f.backend().run(UniteClosest{.size = f.size(),
                               .closest = closest.data(),
                               .least_share = least_share,
                               .caution = caution,
                               .forest = {parents.data()},
                               .labels = within == nullptr ? clusters.labels.data() : nullptr});
  number_trees(f.backend(), parents, clusters);
  return clusters;
}

Partition overlay(const SparseInteraction& f, const Partition& first, const Partition& second) {
  Partition common = first.clone();
  keep_connected(f, common, second.labels.data());
  return common;
}

Partition of_clusters(Backend& backend, const Partition& clusters, const Partition& partition) {
  Partition coarse{.labels = Buffer<Label>(backend, clusters.label_count),
                   .label_count = partition.label_count};
  backend.run(LabelClusters{.size = clusters.labels.size(),
                            .clusters = clusters.labels.data(),
                            .labels = partition.labels.data(),
                            .cluster_labels = coarse.labels.data()});
  return coarse;
}

void leave_alone(Backend& backend, Partition& partition) {
  const Index size = partition.labels.size();
  backend.run(
      LabelGround{.size = size, .first = partition.label_count, .labels = partition.labels.data()});
  partition.label_count += static_cast<Label>(size);
  close_gaps(backend, partition);
}

bool SparseInteraction::split_unconnected(Partition& partition) const {
  close_gaps(backend(), partition);
  const Label groups = partition.label_count;
  keep_connected(*this, partition, nullptr);
  return partition.label_count > groups;
}

}  // namespace syncline::detail
