#pragma once

#include <algorithm>

#include "kernels/dtype.hpp"
#include "kernels/portable.hpp"

namespace syncline::detail {

/// The least and the largest of some entries and zero.
struct Bounds {
  double low = 0;
  double high = 0;
  bool finite = true;

  [[nodiscard]] double magnitude() const { return std::max(-low, high); }

  SYNCLINE_HD void include(const Bounds& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    finite = finite && other.finite;
  }
};

/// Writes columns of a square matrix of any element type as float32: `max(entry - separation,
/// floor) * factor`, and 0 on the diagonal. Also finds each row's bounds of `entry - separation`.
struct NormalizeRows {
  MatrixView source;
  Index first_column;  ///< Which column of the whole matrix the source begins with.
  double separation;
  double floor;
  double factor;
  float* target;
  Index target_stride;
  Bounds* bounds;

  [[nodiscard]] SYNCLINE_HD Index count() const { return source.rows; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index r) const {
    float* row = target + (r * target_stride);
    visit_elements(source.dtype, source.data, [&](const auto* all) {
      const auto* entries = all + (r * source.row_stride);
      const Index diagonal = r < first_column ? source.columns : r - first_column;
      Bounds found =
          convert(team, entries, {.begin = 0, .end = std::min(diagonal, source.columns)}, row);
      found.include(convert(team, entries, {.begin = diagonal + 1, .end = source.columns}, row));
      if (team.lane != 0) return;
      if (diagonal < source.columns) row[diagonal] = 0;
      bounds[r] = found;
    });
  }

  template <class Team, class T>
  SYNCLINE_HD Bounds convert(const Team& team, const T* entries, Range columns, float* row) const {
    double low = 0;
    double high = 0;
    double poison = 0;
#ifdef _OPENMP
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : poison)
#endif
    for (Index k = columns.begin + team.lane; k < columns.end; k += Team::size) {
      const double value = to_double(entries[k]) - separation;
      low = value < low ? value : low;
      high = high < value ? value : high;
      poison += value * 0;
      row[k] = static_cast<float>((value < floor ? floor : value) * factor);
    }
    return {.low = team_min(team, low),
            .high = team_max(team, high),
            .finite = team_sum(team, poison) == 0};
  }
};

}  // namespace syncline::detail
