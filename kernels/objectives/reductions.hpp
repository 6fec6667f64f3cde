#pragma once

// Each task's demonstrations come down to G = sum J J' dt and b = -sum J dq, where J holds the
// features' slopes. These kernels make them, and are the only ones that read every G.

#include "kernels/algebra/block.hpp"

namespace syncline::detail {

/// How half of a symmetric G is stored: an L with G = L + L'. It is cut into bands of 8 columns,
/// each stored row by row from its first column's row down. So the squares on the diagonal are
/// halved.
struct BandedHalf {
  static constexpr Index width = 8;

  Index order;

  [[nodiscard]] constexpr Index bands() const { return ceil_div(order, width); }
  [[nodiscard]] constexpr Index padded() const { return bands() * width; }
  [[nodiscard]] constexpr Index start(Index band) const {
    return width * ((band * order) - (width * band * (band - 1) / 2));
  }
  [[nodiscard]] constexpr Index size() const { return start(bands()); }

  [[nodiscard]] static constexpr bool holds(Index row, Index column) {
    return row / width >= column / width;
  }
  [[nodiscard]] static constexpr double share(Index row, Index column) {
    return row / width == column / width ? 0.5 : 1;
  }
  [[nodiscard]] constexpr Index place(Index row, Index column) const {
    const Index band = column / width;
    return start(band) + ((row - (band * width)) * width) + (column % width);
  }
  [[nodiscard]] constexpr double entry(const double* half, Index i, Index j) const {
    return (holds(i, j) ? half[place(i, j)] : 0) + (holds(j, i) ? half[place(j, i)] : 0);
  }
};

/// The place of a symmetric matrix's entry in its lower triangle, row by row.
constexpr Index pair_place(Index row, Index column) { return (row * (row + 1) / 2) + column; }
constexpr Index pair_count(Index order) { return pair_place(order, 0); }

/// The columns of a batch of slopes that belong to one task.
struct TaskPiece {
  Index task;
  Range columns;
  bool continues;  ///< Whether it adds to what an earlier batch left.
};

struct ReduceTasks {
  BandedHalf layout;
  Block slopes;  ///< As `FindSlopes` leaves them, padded to whole bands.
  Block pushes;  ///< One row: for each of their columns, -dq in the same weighting.
  const TaskPiece* pieces;
  Index piece_count;
  Block halves;  ///< A column for each task: its G.
  Block pulls;   ///< Likewise its b, padded.

  /// One more row than G has, for b.
  [[nodiscard]] SYNCLINE_HD Index each() const { return (layout.order + 1) * layout.padded(); }
  [[nodiscard]] SYNCLINE_HD Index count() const { return piece_count * each(); }

  SYNCLINE_HD void operator()(Index i) const {
    const TaskPiece& piece = pieces[i / each()];
    const Index row = i % each() / layout.padded();
    const Index column = i % layout.padded();
    const bool is_pull = row == layout.order;
    if (!is_pull && !BandedHalf::holds(row, column)) return;
    double sum = 0;
    for (Index t = piece.columns.begin; t < piece.columns.end; ++t)
      sum += (is_pull ? pushes(0, t) : slopes(row, t)) * slopes(column, t);
    double& target =
        is_pull ? pulls(column, piece.task) : halves(layout.place(row, column), piece.task);
    target =
        (piece.continues ? target : 0) + (is_pull ? sum : BandedHalf::share(row, column) * sum);
  }
};

/// D' G D for each task.
struct ProjectTasks {
  BandedHalf layout;
  Block halves;
  Block dictionary;  ///< D', stored. Below its rows lie zeros, up to a multiple of 8.
  Block products;    ///< A row for each task: the lower triangle.
};

/// result = halves * weights, where the weights have few columns.
struct WeighTasks {
  Block halves;
  Block weights;
  Block result;
};

/// Writes the lower half of the sum of S (x) G over the tasks, and raises its diagonal.
struct SpreadKronecker {
  BandedHalf layout;
  Block sums;       ///< A column for each pair of primitives.
  Block penalties;  ///< For each feature.
  Block matrix;     ///< The first primitive's features come first.

  [[nodiscard]] SYNCLINE_HD Index count() const { return matrix.columns; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index column) const {
    const Index order = layout.order;
    const Index l = column / order;
    const Index g = column % order;
    for (Index k = l; k * order < matrix.rows; ++k) {
      const double* half = &sums(0, pair_place(k, l));
      for (Index f = team.lane; f < order; f += Team::size) {
        matrix((k * order) + f, column) =
            layout.entry(half, f, g) + (k == l && f == g ? penalties(f, 0) : 0);
      }
    }
  }
};

}  // namespace syncline::detail
