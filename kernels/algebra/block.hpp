#pragma once

#include <algorithm>

#include "kernels/portable.hpp"

namespace syncline::detail {

/// A view of a float64 matrix on a back end. Stored ones have contiguous columns, and a symmetric
/// or triangular one uses its lower half.
struct Block {
  double* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index row_step = 1;
  Index column_step = rows;

  SYNCLINE_HD double& operator()(Index r, Index c) const {
    return data[(r * row_step) + (c * column_step)];
  }

  [[nodiscard]] constexpr Block transposed() const {
    return {.data = data,
            .rows = columns,
            .columns = rows,
            .row_step = column_step,
            .column_step = row_step};
  }
  [[nodiscard]] constexpr Block part(Range own_rows, Range own_columns) const {
    return {.data = data + (own_rows.begin * row_step) + (own_columns.begin * column_step),
            .rows = own_rows.size(),
            .columns = own_columns.size(),
            .row_step = row_step,
            .column_step = column_step};
  }
  [[nodiscard]] constexpr Block some_rows(Range chosen) const {
    return part(chosen, {.begin = 0, .end = columns});
  }
  [[nodiscard]] constexpr Block some_columns(Range chosen) const {
    return part({.begin = 0, .end = rows}, chosen);
  }
  /// As one column.
  [[nodiscard]] constexpr Block diagonal() const {
    return {.data = data, .rows = rows, .columns = 1, .row_step = row_step + column_step};
  }
  /// One column, `count` times over.
  [[nodiscard]] constexpr Block repeated(Index count) const {
    return {.data = data, .rows = rows, .columns = count, .row_step = row_step, .column_step = 0};
  }
};

/// A piece of one column: the work of a team.
struct Strip {
  static constexpr Index length = 512;

  Range rows;
  Index column;

  [[nodiscard]] static constexpr Index count(const Block& block) {
    return ceil_div(block.rows, length) * block.columns;
  }
  /// Those of the same rows come together, so that a row-major source stays in the cache.
  [[nodiscard]] static constexpr Strip of(const Block& block, Index i) {
    const Index first = i / block.columns * length;
    return {
        .rows = {.begin = first, .end = first + length < block.rows ? first + length : block.rows},
        .column = i % block.columns};
  }
};

}  // namespace syncline::detail
