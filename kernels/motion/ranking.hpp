#pragma once

// From a batch's costs to its best rollouts and to its weights. Teams work on chunks of rollouts.

#include <limits>

#include "kernels/lanes.hpp"

namespace syncline::detail {

inline constexpr double failed_cost = std::numeric_limits<double>::infinity();

/// Policies with their costs. A row of costs is one time's, and the first has the totals.
struct Policies {
  static constexpr Index chunk_size = 512;

  Index pitch = 0;
  Range members;  ///< Those that are weighed.
  int joints = 0;
  int parameters = 0;
  int rows = 1;
  float* values = nullptr;  ///< [joint][parameter][rollout]
  double* costs = nullptr;  ///< [row][rollout]

  [[nodiscard]] constexpr Index chunks() const { return ceil_div(members.end, chunk_size); }
  [[nodiscard]] constexpr Range chunk(Index number) const {
    return {.begin = std::max(members.begin, number * chunk_size),
            .end = std::min(members.end, (number + 1) * chunk_size)};
  }
  [[nodiscard]] constexpr float* values_of(Index joint, Index parameter) const {
    return values + (((joint * parameters) + parameter) * pitch);
  }
  /// Infinite if it is not finite.
  [[nodiscard]] SYNCLINE_HD double cost(Index row, Index rollout) const {
    const double value = costs[(row * pitch) + rollout];
    return std::abs(value) < failed_cost ? value : failed_cost;
  }
};

/// A rollout's cost. Of equal ones, the lower index comes first.
struct Ranked {
  double cost = failed_cost;
  Index index = 0;

  [[nodiscard]] constexpr bool precedes(const Ranked& other) const {
    return cost < other.cost || (cost == other.cost && index < other.index);
  }
};

/// The first of `entry(i)`, for i below `count`, that comes after `last`.
template <class Team, class Entry>
SYNCLINE_HD Ranked next_ranked(const Team& team, Index count, Ranked last, const Entry& entry) {
  Ranked found;
  for (Index i = team.lane; i < count; i += Team::size) {
    const Ranked own = entry(i);
    if (own.precedes(found) && last.precedes(own)) found = own;
  }
  const double least = team_min(team, found.cost);
  return {.cost = least,
          .index = team_min(team,
                            found.cost == least ? found.index : std::numeric_limits<Index>::max())};
}

/// Adds the costs from outside, and makes each row the sum of those from it on.
struct SumCostsToGo {
  static constexpr Index width = 32;

  Policies batch;
  const double* more;  ///< For the last `more_rows` rows.
  int more_rows;

  [[nodiscard]] constexpr Index count() const { return batch.pitch / width; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index strip) const {
    constexpr int own = width / Team::size;
    const Index first = (strip * width) + team.lane;
    const int skipped = batch.rows - more_rows;
    std::array<double, own> sums{};
    for (Index row = batch.rows - 1; row >= 0; --row) {
      double* const costs = batch.costs + (row * batch.pitch) + first;
      for (int k = 0; k < own && row >= skipped; ++k)
        sums[k] += more[((row - skipped) * batch.pitch) + first + k];
      for (int k = 0; k < own; ++k) costs[k] = sums[k] += costs[k];
    }
  }
};

/// The best of each chunk in each row.
struct Shortlist {
  Policies batch;
  int depth;
  Ranked* best;  ///< [row][chunk][depth]

  [[nodiscard]] constexpr Index count() const { return batch.rows * batch.chunks(); }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index item) const {
    const Index row = item / batch.chunks();
    const Range chunk = batch.chunk(item % batch.chunks());
    Ranked last{.cost = -failed_cost};
    for (int rank = 0; rank < depth; ++rank) {
      last = next_ranked(team, chunk.size(), last, [&](Index i) {
        return Ranked{.cost = batch.cost(row, chunk.begin + i), .index = chunk.begin + i};
      });
      if (team.lane == 0) best[(item * depth) + rank] = last;
    }
  }
};

/// Merges the elites so far, the rollout without noise and the shortlist into the next elites. Each
/// joint's team makes the same choice.
struct KeepElites {
  Shortlist shortlist;
  Policies before;
  Policies after;
  double* record;  ///< Gets the cost without noise, and the least.

  [[nodiscard]] constexpr Index count() const { return after.joints; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index joint) const {
    const Policies& batch = shortlist.batch;
    const int depth = shortlist.depth;
    // The earlier elites have negative indices.
    const auto entry = [&](Index i) {
      if (i < depth) return Ranked{.cost = before.costs[i], .index = i - depth};
      return i == depth ? Ranked{.cost = batch.cost(0, 0)} : shortlist.best[i - depth - 1];
    };
    Ranked last{.cost = -failed_cost};
    for (int rank = 0; rank < depth; ++rank) {
      last = next_ranked(team, depth + 1 + (batch.chunks() * depth), last, entry);
      for (int p = team.lane; p < after.parameters; p += Team::size) {
        after.values_of(joint, p)[rank] = last.index < 0
                                              ? before.values_of(joint, p)[last.index + depth]
                                              : batch.values_of(joint, p)[last.index];
      }
      if (joint > 0 || team.lane > 0) continue;
      after.costs[rank] = last.cost;
      if (rank > 0) continue;
      record[0] = batch.costs[0];
      record[1] = last.cost;
    }
  }
};

/// Boltzmann weights in each row. Unless there is a temperature, the median cost has the weight
/// exp(-sharpness). So one huge cost changes nothing.
struct WeighPolicies {
  static constexpr int median_sample = 32;

  Shortlist shortlist;
  double temperature;
  double sharpness;
  float* weights;  ///< [row][rollout]
  double* totals;  ///< [row][chunk]

  [[nodiscard]] constexpr Index count() const { return shortlist.count(); }

  /// Of the first costs, from the first stretch that has a finite one.
  template <class Team>
  [[nodiscard]] SYNCLINE_HD double median(const Team& team, Index row) const {
    const Policies& batch = shortlist.batch;
    for (Index first = batch.members.begin; first < batch.members.end; first += median_sample) {
      std::array<double, median_sample> sample{};
      int finite = 0;
      SYNCLINE_UNROLL
      for (int i = 0; i < median_sample; ++i) {
        sample[i] = first + i < batch.members.end ? batch.cost(row, first + i) : failed_cost;
        finite += sample[i] < failed_cost ? 1 : 0;
      }
      if (finite == 0) continue;
      double middle = -failed_cost;
      for (Index k = first + team.lane; k < std::min(first + median_sample, batch.members.end);
           k += Team::size) {
        const double cost = batch.cost(row, k);
        int below = 0;
        SYNCLINE_UNROLL
        for (int i = 0; i < median_sample; ++i) below += sample[i] < cost ? 1 : 0;
        if (below <= finite / 2) middle = std::max(middle, cost);
      }
      return team_max(team, middle);
    }
    return failed_cost;
  }

  template <class Team, class Lanes = PlainLanes<4>>
  SYNCLINE_HD void operator()(const Team& team, Index item) const {
    using Rows = LaneRows<Lanes, Team>;
    const Policies& batch = shortlist.batch;
    const Index row = item / batch.chunks();
    const Range chunk = batch.chunk(item % batch.chunks());
    double least = failed_cost;
    for (Index c = team.lane; c < batch.chunks(); c += Team::size)
      least = std::min(least, shortlist.best[((row * batch.chunks()) + c) * shortlist.depth].cost);
    least = team_min(team, least);
    const double spread = temperature > 0 ? temperature : (median(team, row) - least) / sharpness;
    constexpr double coldest = std::numeric_limits<double>::min();
    const double rate = -1 / (spread > coldest ? spread : coldest);

    float* const own = weights + (row * batch.pitch);
    for (Index first = chunk.begin; first < chunk.end; first += Rows::per_round) {
      const Rows rows(team, first, chunk.end);
      typename Lanes::Pack values;
      rows.lanes.each([&](int l) {
        const double cost = batch.cost(row, rows[l]);
        values[l] = cost < failed_cost ? rate * (cost - least) : -failed_cost;
      });
      rows.lanes.exp(values);
      // Tiny ones would be subnormal in the sums.
      rows.lanes.each(
          [&](int l) { own[rows[l]] = values[l] > 1e-12 ? static_cast<float>(values[l]) : 0; });
    }
    const auto total =
        sum_terms<float>(team, chunk.size(), [&](Index i) { return own[chunk.begin + i]; });
    if (team.lane == 0) totals[item] = total;
  }
};

}  // namespace syncline::detail
