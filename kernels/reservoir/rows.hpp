#pragma once

// Work on the rows of inputs and states, before and after a drive.

#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/algebra/block.hpp"
#include "kernels/random.hpp"
#include "kernels/reservoir/drive.hpp"

namespace syncline::detail {

/// Standardises a block into float32 rows.
struct StandardizeRows {
  Block source;
  const ChannelUnit* units;
  float* target;

  [[nodiscard]] SYNCLINE_HD Index count() const { return source.rows; }
  SYNCLINE_HD void operator()(Index r) const {
    for (Index c = 0; c < source.columns; ++c)
      target[(r * source.columns) + c] = units[c].standard(source(r, c));
  }
};

struct AddNoise {
  const float* source;
  Index size;
  float deviation;
  RandomStream random;
  float* target;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }
  SYNCLINE_HD void operator()(Index i) const {
    target[i] = source[i] + (deviation * static_cast<float>(random.at(i).normal()));
  }
};

/// Copies the float32 rows that `indices` lists into a stored block.
struct WidenRows {
  static constexpr Index tile = 32;
  static constexpr Index tile_width = 1024;  ///< Long enough for a CPU to read ahead.

  const float* source;
  const std::int32_t* indices;
  Block target;

  [[nodiscard]] SYNCLINE_HD Index tiles_across() const {
    return ceil_div(target.columns, tile_width);
  }
  [[nodiscard]] SYNCLINE_HD Index count() const {
    return ceil_div(target.rows, tile) * tiles_across();
  }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i) const {
    constexpr int run = Team::size == 1 ? 8 : 1;  // A cache line of the target.
    const Index top = i / tiles_across() * tile;
    const Index left = i % tiles_across() * tile_width;
    const Index right = std::min(left + tile_width, target.columns);
    const Index bottom = std::min(top + tile, target.rows);
    Index r = top + team.lane;
    for (; r + run <= bottom; r += Index{run} * Team::size)
      copy<run>(r, {.begin = left, .end = right});
    for (; r < bottom; ++r) copy<1>(r, {.begin = left, .end = right});
  }

 private:
  template <int Rows>
  SYNCLINE_HD void copy(Index first, Range columns) const {
    std::array<const float*, Rows> rows{};
    for (int k = 0; k < Rows; ++k) rows[k] = source + (indices[first + k] * target.columns);
    for (Index c = columns.begin; c < columns.end; ++c) {
      double* column = &target(first, c);
      for (int k = 0; k < Rows; ++k) column[k] = rows[k][c];
    }
  }
};

struct StatePair {
  Index first;
  Index second;
};

/// The largest difference between two states' units, as a share of their largest entry.
struct CompareStates {
  const float* states;
  StateShape shape;
  Index pair_count;
  const StatePair* pairs;
  float least_scale;  ///< Counts as an entry.
  float* distances;

  [[nodiscard]] SYNCLINE_HD Index count() const { return pair_count; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i) const {
    const float* a = states + (pairs[i].first * shape.size());
    const float* b = states + (pairs[i].second * shape.size());
    float gap = 0;
    float scale = least_scale;
    for (Index k = team.lane; k < shape.first_output(); k += Team::size) {
      gap = std::max(gap, std::fabs(a[k] - b[k]));
      scale = std::max(scale, std::fabs(a[k]));
    }
    const float distance = team_max(team, gap) / team_max(team, scale);
    if (team.lane == 0) distances[i] = distance;
  }
};

/// Some consecutive steps of a sequence.
struct Piece {
  Index row;     ///< Where they start in the tables at hand.
  Range steps;   ///< Counted from the sequence's start.
  Index length;  ///< Of the whole sequence.
};

/// Adds each piece's share to the means over equal parts of its sequence. The means have a row for
/// each piece, and the parts side by side.
struct PoolRows {
  const float* source;
  Index width;
  const Piece* pieces;
  Index parts;
  Block means;

  [[nodiscard]] SYNCLINE_HD Index count() const { return means.rows * means.columns; }
  SYNCLINE_HD void operator()(Index i) const {
    const Piece piece = pieces[i / means.columns];
    const Index column = i % means.columns;
    const Index part = column / width;
    const Index begin = part * piece.length / parts;
    const Index end = std::max(begin + 1, (part + 1) * piece.length / parts);
    double sum = 0;
    for (Index t = std::max(begin, piece.steps.begin); t < std::min(end, piece.steps.end); ++t)
      sum += source[((piece.row + t - piece.steps.begin) * width) + (column % width)];
    means(i / means.columns, column) += sum / static_cast<double>(end - begin);
  }
};

struct Nearest {
  float square = std::numeric_limits<float>::max();  ///< Of the distance.
  std::int32_t example = 0;
};

/// The example nearest to each query, in the components that are not NaN.
struct FindNearest {
  /// How much a hint counts. It is to choose between solutions, and not to pull away from them.
  static constexpr float hint_weight = 0.03F;

  const float* queries;
  const float* hints;  ///< For the other components. May be null.
  Index query_count;
  const float* examples;  ///< Component by component.
  Index example_count;
  Index width;
  bool skips_equal;  ///< Whether examples at the distance 0 are left out.
  Nearest* found;

  [[nodiscard]] SYNCLINE_HD Index count() const { return query_count; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index q) const {
    constexpr int batch = Team::size == 1 ? 64 : 1;
    Nearest best;
    for (Index first = team.lane; first < example_count; first += Index{batch} * Team::size) {
      const auto used = static_cast<int>(std::min(Index{batch}, example_count - first));
      std::array<float, batch> squares{};
      add_squares(q, first, used, squares.data());
      for (int e = 0; e < used; ++e) {
        if (squares[e] < best.square && (squares[e] > 0 || !skips_equal))
          best = {.square = squares[e], .example = static_cast<std::int32_t>(first + e)};
      }
    }
    const float least = team_min(team, best.square);
    const std::int32_t example = team_min(
        team, best.square == least ? best.example : std::numeric_limits<std::int32_t>::max());
    if (team.lane == 0) found[q] = {.square = least, .example = example};
  }

 private:
  SYNCLINE_HD void add_squares(Index q, Index first, int used, float* squares) const {
    for (Index c = 0; c < width; ++c) {
      const bool is_hint = hints != nullptr && std::isnan(queries[(q * width) + c]);
      const float value = (is_hint ? hints : queries)[(q * width) + c];
      const float weight = is_hint ? hint_weight : 1;
      if (std::isnan(value)) continue;
      const float* others = examples + (c * example_count) + first;
      for (int e = 0; e < used; ++e)
        squares[e] += weight * (others[e] - value) * (others[e] - value);
    }
  }
};

}  // namespace syncline::detail
