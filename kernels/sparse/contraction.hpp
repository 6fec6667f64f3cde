#pragma once

// The kernels that add up the rows of a graph by label.

#include <cstdint>

#include "kernels/grouping/members.hpp"
#include "kernels/sparse/gather.hpp"
#include "kernels/sparse/graph.hpp"

namespace syncline::detail {

/// One team adds up at most this many rows. Larger groups go in pieces, which are added up in turn.
inline constexpr Index rows_per_piece = 256;

/// Counts the pieces of each label. An empty one has one too.
struct CountPieces {
  Members members;
  std::int32_t* pieces;

  [[nodiscard]] SYNCLINE_HD Index count() const { return members.label_count; }

  SYNCLINE_HD void operator()(Index label) const {
    const Index rows = std::max<Index>(members.of(label).size(), 1);
    pieces[label] = static_cast<std::int32_t>(ceil_div(rows, rows_per_piece));
  }
};

/// Writes the label of each piece, and where it starts among the members.
struct CutPieces {
  Members members;
  const std::int32_t* pieces_so_far;
  Label* piece_labels;
  std::int32_t* piece_starts;  ///< One more than there are pieces.

  [[nodiscard]] SYNCLINE_HD Index count() const { return members.label_count; }

  SYNCLINE_HD void operator()(Index label) const {
    Index start = members.starts[label];
    for (Index piece = label > 0 ? pieces_so_far[label - 1] : 0; piece < pieces_so_far[label];
         ++piece, start += rows_per_piece) {
      piece_labels[piece] = static_cast<Label>(label);
      piece_starts[piece] = static_cast<std::int32_t>(start);
    }
    if (label + 1 == count()) piece_starts[pieces_so_far[label]] = members.starts[label + 1];
  }
};

/// Finds each piece's mass, and the room that its row needs.
struct MeasurePieces {
  /// Fewer labels than this do not make a long row short.
  static constexpr Index least_limit = 64;

  Graph graph;
  Members pieces;
  Label label_count;
  Index* room;
  std::int32_t* masses;
  std::int32_t* longest;  ///< Raised from zero.

  [[nodiscard]] SYNCLINE_HD Index count() const { return pieces.label_count; }

  SYNCLINE_HD void operator()(Index piece) const {
    const Range positions = pieces.of(piece);
    Index entries = 0;
    std::int32_t mass = 0;
    for (Index p = positions.begin; p < positions.end; ++p) {
      entries += graph.row(pieces.order[p]).size();
      mass += graph.mass(pieces.order[p]);
    }
    room[piece] = std::min(entries, label_count > least_limit ? label_count : Index{least_limit});
    masses[piece] = mass;
    atomic_raise(*longest, static_cast<std::int32_t>(room[piece]));
  }
};

/// Writes each piece's row: its sum of weights with each other label.
struct MergeRows {
  using Value = double;
  static constexpr Index rows_ahead = 6;

  Graph graph;
  Members pieces;
  const Label* piece_labels;
  const Label* column_labels;  ///< If null, the columns are labels already.
  Index longest_row;
  const Index* starts;  ///< One more than there are pieces.
  Index* ends;
  std::int32_t* columns;
  float* weights;

  [[nodiscard]] SYNCLINE_HD Index count() const { return pieces.label_count; }
  [[nodiscard]] SYNCLINE_HD Index length(Index piece) const {
    return starts[piece + 1] - starts[piece];
  }
  [[nodiscard]] Index longest() const { return longest_row; }

  template <class Team, class Sums>
  SYNCLINE_HD void operator()(const Team& team, Sums& sums, Index piece) const {
    const Label own = piece_labels[piece];
    const Range positions = pieces.of(piece);
    for (Index member = positions.begin; member < positions.end; ++member) {
      if (member + rows_ahead < pieces.starts[count()])
        graph.prefetch_row(pieces.order[member + rows_ahead]);
      gather(team, sums, graph.row(pieces.order[member]), [&](Index p) {
        const std::int32_t column = graph.columns[p];
        const Label label = column_labels != nullptr ? column_labels[column] : column;
        return Labelled<double>{.label = label == own ? ground_label : label,
                                .value = graph.weights[p]};
      });
    }
    const Index start = starts[piece];
    for (int k = team.lane; k < sums.size(); k += Team::size) {
      const auto [label, sum] = sums[k];
      columns[start + k] = label;
      weights[start + k] = static_cast<float>(sum);
    }
    if (team.lane == 0) ends[piece] = start + sums.size();
  }
};

}  // namespace syncline::detail
