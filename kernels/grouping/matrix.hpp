#pragma once

// The dense interaction matrix, and the kernels that check and convert it.

#include <cstddef>
#include <cstdint>

#include "kernels/dtype.hpp"
#include "kernels/portable.hpp"

namespace syncline::detail {

/// GPU kernels load this many bytes of a row at once, so rows there start at multiples of it.
inline constexpr Index row_alignment = 16;

/// A symmetric matrix in float32, float16 or int8. Kernels read its diagonal as zero.
///
/// A rank holds only some columns. A kernel then finds whole results for those, or its part of each
/// row's, as if the other columns were zero.
struct DenseMatrix {
  const void* data = nullptr;  ///< Where row 0 and column 0 are, or would be.
  DType dtype = DType::float32;
  Index size = 0;
  Index stride = 0;
  Range columns{.begin = 0, .end = size};

  /// Takes `data` as the place of this row's entry in the first of the columns.
  [[nodiscard]] DenseMatrix starting_at(Index row) const {
    DenseMatrix moved = *this;
    moved.data =
        static_cast<const std::byte*>(data) - (((row * stride) + columns.begin) * size_of(dtype));
    return moved;
  }

  /// Calls `use` with the entries as a pointer to their real type.
  template <class Visitor>
  [[nodiscard]] SYNCLINE_HD auto visit(const Visitor& use) const {
    if (dtype == DType::int8) return use(static_cast<const std::int8_t*>(data));
    if (dtype == DType::float16) return use(static_cast<const Half*>(data));
    return use(static_cast<const float*>(data));
  }

  [[nodiscard]] SYNCLINE_HD float at(Index row, Index column) const {
    if (row == column) return 0;
    return visit([&](const auto* entries) { return to_float(entries[(row * stride) + column]); });
  }
};

/// Facts about one row's entries off the diagonal.
struct RowSummary {
  float strength = 0;    ///< The sum of their magnitudes. Not finite if one of them is not.
  float attraction = 0;  ///< The sum of the positive ones.
  float peak = 0;        ///< The largest magnitude.
  bool all_integers = true;
  bool all_halves = true;  ///< Whether float16 holds each exactly.
};

struct SummarizeRows {
  DenseMatrix matrix;
  RowSummary* rows;

  [[nodiscard]] SYNCLINE_HD Index count() const { return matrix.size; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index row) const {
    RowSummary mine;
    const auto [first, end] = matrix.columns;
    for (Index column = first + team.lane; column < end; column += Team::size) {
      const float value = matrix.at(row, column);
      const float magnitude = std::fabs(value);
      mine.strength += magnitude;
      mine.attraction += std::max(value, 0.0F);
      mine.peak = std::max(mine.peak, magnitude);
      mine.all_integers = mine.all_integers && std::rint(value) == value;
      mine.all_halves =
          mine.all_halves && magnitude <= largest_half && to_float(to_half(value)) == value;
    }
    const RowSummary whole{.strength = team_sum(team, mine.strength),
                           .attraction = team_sum(team, mine.attraction),
                           .peak = team_max(team, mine.peak),
                           .all_integers = team_min(team, int{mine.all_integers}) != 0,
                           .all_halves = team_min(team, int{mine.all_halves}) != 0};
    if (team.lane == 0) rows[row] = whole;
  }
};

/// Lowers `first_row` to the first row with an entry that differs from its mirror image by more
/// than rounding explains.
struct FindAsymmetry {
  DenseMatrix matrix;
  Range checked_rows;
  DenseMatrix mirror;  ///< Has those rows as columns.
  const RowSummary* rows;
  float tolerance;
  std::int32_t* first_row;

  /// In a block on the diagonal, half of the entries are enough.
  [[nodiscard]] SYNCLINE_HD Index first_column(Index row) const {
    return matrix.columns.contains(row) ? row : matrix.columns.begin;
  }

  /// Entries near zero come from cancellation, so they may err as much as a typical entry of their
  /// row. A huge repulsion, which only says "never together", is not typical.
  [[nodiscard]] SYNCLINE_HD float typical(Index row) const {
    return std::min(rows[row].strength, 100 * rows[row].attraction) /
           static_cast<float>(matrix.size);
  }

  /// Checks one entry.
  SYNCLINE_HD void check(Index row, Index column, float entry, float mirrored) const {
    const float difference = std::fabs(entry - mirrored);
    if (difference <= tolerance * std::max(std::fabs(entry), std::fabs(mirrored))) return;
    if (difference > tolerance * std::max(typical(row), typical(column))) {
      atomic_lower(*first_row, static_cast<std::int32_t>(std::min(row, column)));
    }
  }
};

/// Writes `factor` times the entries in `rows` x `columns`, rounded to `target_dtype`. The first
/// column, counted among the source's, and the target's rows in bytes, are multiples of
/// `row_alignment`.
struct ConvertBlock {
  DenseMatrix source;
  Range rows;
  Range columns;
  float factor;
  void* target;
  DType target_dtype;
  Index target_stride;

  /// Calls `use` with the target's `row`, as a pointer to its real type.
  template <class Visitor>
  SYNCLINE_HD void visit_target(Index row, const Visitor& use) const {
    if (target_dtype == DType::int8) {
      use(static_cast<std::int8_t*>(target) + (row * target_stride));
    } else if (target_dtype == DType::float16) {
      use(static_cast<Half*>(target) + (row * target_stride));
    } else {
      use(static_cast<float*>(target) + (row * target_stride));
    }
  }
};

}  // namespace syncline::detail
