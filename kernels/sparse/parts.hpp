#pragma once

// The kernels that join features along edges.

#include <cstdint>

#include "kernels/random.hpp"
#include "kernels/sparse/graph.hpp"

namespace syncline::detail {

/// Disjoint sets that many threads unite at once. A set's root is its first feature, whatever the
/// order of the threads was.
struct Forest {
  std::int32_t* parents;

  [[nodiscard]] SYNCLINE_HD std::int32_t root(std::int32_t node) const {
    for (std::int32_t parent = atomic_read(parents[node]); parent != node;) {
      const std::int32_t next = atomic_read(parents[parent]);
      if (next != parent) atomic_write(parents[node], next);
      node = parent;
      parent = next;
    }
    return node;
  }

  /// Returns the root of the union, as it then was.
  // NOLINTNEXTLINE(modernize-use-nodiscard): it is the uniting that matters.
  SYNCLINE_HD std::int32_t unite(std::int32_t a, std::int32_t b) const {
    for (a = root(a), b = root(b); a != b; a = root(a), b = root(b)) {
      const std::int32_t high = std::max(a, b);
      if (atomic_replace(parents[high], high, std::min(a, b)) == high) break;
    }
    return std::min(a, b);
  }
};

/// Finds each feature's root, and marks the roots outside the ground. Threads that united all at
/// once may have left long paths, which this shortens as it goes.
struct FlattenForest {
  Index size;
  const Label* labels;
  Forest forest;
  std::int32_t* roots;
  std::int32_t* is_root;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    roots[r] = forest.root(static_cast<std::int32_t>(r));
    is_root[r] = roots[r] == r && labels[r] != ground_label ? 1 : 0;
  }
};

/// Unites the features that attract each other and share a label in each of one or two partitions.
struct UniteAttracted {
  Graph graph;
  const Label* labels;
  const Label* second_labels;  ///< May be null.
  Forest forest;

  [[nodiscard]] SYNCLINE_HD Index count() const { return graph.size; }

  SYNCLINE_HD void operator()(Index r) const {
    const Label own = labels[r];
    if (own == ground_label) return;
    const Range entries = graph.row(r);
    auto root = static_cast<std::int32_t>(r);
    for (Index p = entries.begin; p < entries.end; ++p) {
      const std::int32_t s = graph.columns[p];
      if (s > r) continue;
      // One branch, and one that is seldom taken.
      const int reasons_against = int{atomic_read(forest.parents[s]) == root} +
                                  int{labels[s] != own} + int{graph.weights[p] <= 0};
      if (reasons_against > 0) continue;
      if (second_labels != nullptr && second_labels[s] != second_labels[r]) continue;
      if (graph.net(r, p) > 0) root = forest.unite(root, s);
    }
  }
};

/// A feature's closest neighbour. The pull is 0 if none attracts it.
struct Closest {
  float pull;
  std::int32_t neighbour;
  float conflict;  ///< The feature's repulsions over its attractions.
};

/// Finds the neighbour that attracts each feature most for their masses.
struct FindClosest {
  Graph graph;
  const Label* within;  ///< If not null, only neighbours with the same label count.
  std::uint32_t key;
  Closest* closest;

  /// Equal or smoothly rising weights would string features into long chains, so each is shaken
  /// by up to half this share.
  static constexpr float jitter = 0.05F;

  [[nodiscard]] SYNCLINE_HD Index count() const { return graph.size; }

  SYNCLINE_HD void operator()(Index r) const {
    if (graph.masses == nullptr && within == nullptr) {
      const auto repulsion = static_cast<float>(graph.repulsion);
      search(r, [&](Index p) { return graph.weights[p] - repulsion; });
      return;
    }
    const auto mass = static_cast<float>(graph.mass(r));
    search(r, [&](Index p) {
      const std::int32_t s = graph.columns[p];
      const float pull =
          static_cast<float>(graph.net(r, p)) / std::sqrt(mass * static_cast<float>(graph.mass(s)));
      return within == nullptr || within[s] == within[r] ? pull : 0;
    });
  }

  /// Positive floats order as their bits do, so one integer maximum finds the pull and its owner.
  template <class Pull>
  SYNCLINE_HD void search(Index r, const Pull& pull) const {
    const Range entries = graph.row(r);
    const std::uint32_t own = (static_cast<std::uint32_t>(r) * 2) + 1;
    Index best = r;
    float sum = 0;
    float magnitude = 0;
    for (Index p = entries.begin; p < entries.end; ++p) {
      const auto s = static_cast<std::uint32_t>(graph.columns[p]);
      const auto chance = static_cast<std::int32_t>(((own * ((2 * s) + 1)) ^ key) * 0x9e3779b1U);
      const float value = pull(p);
      sum += value;
      magnitude += std::fabs(value);
      const float shaken = value * (1 + (jitter * 0x1p-32F * static_cast<float>(chance)));
      best = std::max(best, (float_bits(shaken) * (Index{1} << 32U)) + s);
    }
    closest[r] = {.pull = bits_float(static_cast<std::int32_t>(best >> 32U)),
                  .neighbour = static_cast<std::int32_t>(best),
                  .conflict = best >> 32U > 0 ? (magnitude - sum) / (magnitude + sum) : 0};
  }
};

/// Unites each feature with its closest neighbour, unless that has a much closer one itself.
struct UniteClosest {
  Index size;
  const Closest* closest;
  /// A feature needs this share of its neighbour's own pull, or `caution` times its conflict if
  /// that is less: where little repels, the order of the unions hardly matters.
  float least_share;
  float caution;
  Forest forest;
  Label* labels;  ///< If not null, features that nothing attracts get `ground_label` here.

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    const auto [pull, neighbour, conflict] = closest[r];
    const float theirs = pull > 0 ? closest[neighbour].pull : 0;
    if (theirs > 0 && pull >= std::min(least_share, caution * conflict) * theirs) {
      forest.unite(static_cast<std::int32_t>(r), neighbour);
    }
    if (pull == 0 && labels != nullptr) labels[r] = ground_label;
  }
};

/// Gives feature r the label `first + r` if it has none.
struct LabelGround {
  Index size;
  Label first;
  Label* labels;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    if (labels[r] == ground_label) labels[r] = first + static_cast<Label>(r);
  }
};

/// Gives each cluster the label that all of its features have.
struct LabelClusters {
  Index size;
  const Label* clusters;
  const Label* labels;
  Label* cluster_labels;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    if (clusters[r] != ground_label) atomic_write(cluster_labels[clusters[r]], labels[r]);
  }
};

}  // namespace syncline::detail
