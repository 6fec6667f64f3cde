#pragma once

// Label moves under thermal noise, in chains that run side by side.

#include <array>
#include <cstdint>
#include <limits>

#include "kernels/grouping/matrix.hpp"
#include "kernels/random.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// The sum of the squares of each row's positive entries. Repulsions may be of any size without
/// changing the problem, so they say nothing of its temperature.
struct MeasureHeat {
  DenseMatrix matrix;
  double* squares;

  [[nodiscard]] SYNCLINE_HD Index count() const { return matrix.size; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index r) const {
    double sum = 0;
    for (Index s = team.lane; s < matrix.size; s += Team::size) {
      const double attraction = std::max(0.0F, matrix.at(r, s));
      sum += attraction * attraction;
    }
    sum = team_sum(team, sum);
    if (team.lane == 0) squares[r] = sum;
  }
};

/// Takes some sweeps in each chain. A feature looks at its best other label, and goes there unless
/// that loses more than the noise allows. A chain is sequential, but most features stay: so a team
/// looks at many at once, and makes the first move among them.
struct AnnealChains {
  DenseMatrix matrix;
  Index chains;
  Index stride;  ///< Of the labels, and of the tables' rows. It has room for a window past the end.
  Label label_count;
  Label* labels;  ///< A row per chain.
  float* tables;  ///< `label_count` rows of support per chain.
  bool refill;    ///< Whether to sum the tables anew, and so to drop the rounding of earlier moves.
  /// Repulsions count as this at most, which still forbids. Float32 sums could not take more.
  float floor;
  int sweeps;
  float temperature;  ///< Of the first sweep.
  float cooling;
  RandomStream random;

  /// The features that a team of one looks at in its vector lanes.
  static constexpr int window = 16;

  [[nodiscard]] SYNCLINE_HD Index count() const { return chains; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index chain) const {
    matrix.visit([&](const auto* entries) { run(team, chain, entries); });
  }

  template <class Team, class T>
  SYNCLINE_HD void run(const Team& team, Index chain, const T* entries) const {
    constexpr int width = Team::size == 1 ? window : 1;
    Label* own = labels + (chain * stride);
    float* table = tables + (chain * label_count * stride);
    if (refill) fill_table(team, entries, own, table);
    Label in_use = count_in_use(team, own);
    const std::uint64_t key = random.at(chain).bits();

    float heat = temperature;
    for (int sweep = 0; sweep < sweeps; ++sweep, heat *= cooling) {
      for (Index first = 0; first < matrix.size;) {
        // One label past those in use is empty, and stands for being alone.
        const Label candidates = std::min(in_use + 1, label_count);
        const Index move = team_min(
            team, find_move<width>(first + (Index{team.lane} * width), own, table, candidates, heat,
                                   key + static_cast<std::uint64_t>(sweep * matrix.size)));
        if (move == no_move) {
          first += Index{Team::size} * width;
          continue;
        }
        const Index r = move / label_count;
        const auto target = static_cast<Label>(move % label_count);
        const Label source = own[r];
        team.sync();
        add_row(team, entries, r, -1, table + (source * stride));
        add_row(team, entries, r, 1, table + (target * stride));
        if (team.lane == 0) own[r] = target;
        team.sync();
        in_use = std::max(in_use, target + 1);
        first = r + 1;
      }
      in_use = count_in_use(team, own);
    }
  }

  static constexpr Index no_move = std::numeric_limits<Index>::max();

  /// The first move among `Width` features, as feature * `label_count` + target.
  template <int Width>
  SYNCLINE_HD Index find_move(Index first, const Label* own, const float* table, Label candidates,
                              float heat, std::uint64_t key) const {
    if (first >= matrix.size) return no_move;
    std::array<float, Width> best;
    std::array<Label, Width> targets{};
    for (int i = 0; i < Width; ++i) best[i] = std::numeric_limits<float>::lowest();
    for (Label a = 0; a < candidates; ++a) {
      const float* supports = table + (a * stride) + first;
      SYNCLINE_LANES
      for (int i = 0; i < Width; ++i) {
        const bool leads = (supports[i] > best[i]) & (own[first + i] != a);
        best[i] = leads ? supports[i] : best[i];
        targets[i] = leads ? a : targets[i];
      }
    }
    for (int i = 0; i < Width && first + i < matrix.size; ++i) {
      const Index r = first + i;
      if (own[r] == ground_label) continue;
      const float loss = table[(own[r] * stride) + r] - best[i];
      if (loss < heat * quick_exponential(key + static_cast<std::uint64_t>(r))) {
        return (r * label_count) + targets[i];
      }
    }
    return no_move;
  }

  template <class Team, class T>
  SYNCLINE_HD void fill_table(const Team& team, const T* entries, const Label* own,
                              float* table) const {
    for (Index i = team.lane; i < label_count * stride; i += Team::size) table[i] = 0;
    team.sync();
    for (Index r = 0; r < matrix.size; ++r) {
      if (own[r] != ground_label) add_row(team, entries, r, 1, table + (own[r] * stride));
    }
    team.sync();
  }

  template <class Team>
  SYNCLINE_HD Label count_in_use(const Team& team, const Label* own) const {
    Label highest = 0;
    for (Index r = team.lane; r < matrix.size; r += Team::size) highest = std::max(highest, own[r]);
    return team_max(team, highest) + 1;
  }

  /// Each member of the team keeps to the same columns.
  template <class Team, class T>
  SYNCLINE_HD void add_row(const Team& team, const T* entries, Index r, float sign,
                           float* __restrict supports) const {
    const T* __restrict row = entries + (r * matrix.stride);
    const bool has_diagonal = r % Team::size == team.lane;
    const float kept = has_diagonal ? supports[r] : 0;
    const float least = floor;
    const Index size = matrix.size;
    for (Index s = team.lane; s < size; s += Team::size) {
      supports[s] += sign * std::max(to_float(row[s]), least);
    }
    if (has_diagonal) supports[r] = kept;
  }
};

}  // namespace syncline::detail
