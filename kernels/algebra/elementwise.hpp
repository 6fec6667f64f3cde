#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/algebra/block.hpp"
#include "kernels/dtype.hpp"

namespace syncline::detail {

/// Calls `use(target's entry, source's entry)` down a column, in loops that vectorise for the usual
/// layouts.
template <class Team, class Use>
SYNCLINE_HD void for_entries(const Team& team, const Block& target, const Block& source,
                             Strip strip, const Use& use) {
  const auto loop = [&](const auto& target_at, const auto& source_at) {
    for (Index r = strip.rows.begin + team.lane; r < strip.rows.end; r += Team::size)
      use(target_at(r), source_at(r));
  };
  double* to = &target(0, strip.column);
  const double* from = &source(0, strip.column);
  const auto contiguous = [&](Index r) -> double& { return to[r]; };
  if (target.row_step == 1 && source.row_step == 0) {
    loop(contiguous, [value = *from](Index) { return value; });
  } else if (target.row_step == 1 && source.row_step == 1) {
    loop(contiguous, [&](Index r) { return from[r]; });
  } else {
    loop([&](Index r) -> double& { return to[r * target.row_step]; },
         [&](Index r) { return from[r * source.row_step]; });
  }
}

/// target = kept * target + factor * source + constant. What has a weight of 0 is not read.
struct Combine {
  Block target;
  double kept = 0;
  Block source{};
  double factor = source.data != nullptr ? 1 : 0;
  double constant = 0;
  bool lower = false;  ///< Whether the source counts as 0 above its diagonal.

  [[nodiscard]] SYNCLINE_HD Index count() const { return Strip::count(target); }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i) const {
    Strip strip = Strip::of(target, i);
    const Index border =
        factor == 0 ? strip.rows.end
                    : std::clamp(lower ? strip.column : 0, strip.rows.begin, strip.rows.end);
    for (Index r = strip.rows.begin + team.lane; r < border; r += Team::size) {
      double& entry = target(r, strip.column);
      entry = (kept != 0 ? kept * entry : 0) + constant;
    }
    strip.rows.begin = border;
    if (strip.rows.empty()) return;
    const auto added = [weight = factor, offset = constant](double value) {
      return (weight * value) + offset;
    };
    if (kept == 0) {
      for_entries(team, target, source, strip,
                  [=](double& entry, double value) { entry = added(value); });
    } else {
      for_entries(team, target, source, strip, [=, share = kept](double& entry, double value) {
        entry = (share * entry) + added(value);
      });
    }
  }
};

/// Multiplies each entry by that of the source.
struct Rescale {
  Block target;
  Block source;

  [[nodiscard]] SYNCLINE_HD Index count() const { return Strip::count(target); }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i) const {
    for_entries(team, target, source, Strip::of(target, i),
                [](double& entry, double value) { entry *= value; });
  }
};

/// Sums each stored column, or its squares.
struct SumColumns {
  Block source;
  bool squares;
  double* sums;

  [[nodiscard]] SYNCLINE_HD Index count() const { return source.columns; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index c) const {
    const double* column = &source(0, c);
    const double sum =
        squares
            ? sum_terms<double>(team, source.rows, [&](Index r) { return column[r] * column[r]; })
            : sum_terms<double>(team, source.rows, [&](Index r) { return column[r]; });
    if (team.lane == 0) sums[c] = sum;
  }
};

/// Copies the rows that `indices` lists.
struct PickRows {
  Block source;
  const std::int32_t* indices;
  Block target;

  [[nodiscard]] SYNCLINE_HD Index count() const { return Strip::count(target); }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i) const {
    const auto [rows, c] = Strip::of(target, i);
    for (Index r = rows.begin + team.lane; r < rows.end; r += Team::size)
      target(r, c) = source(indices[r], c);
  }
};

/// Converts rows of any element type.
struct ReadBlock {
  /// Sums of squares stay finite up to here.
  static constexpr double largest = 1e100;

  MatrixView source;
  Block target;
  std::int32_t* first_fault;  ///< Lowered to the first row with a larger entry, or NaN.

  [[nodiscard]] SYNCLINE_HD Index count() const { return Strip::count(target); }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i) const {
    const Strip strip = Strip::of(target, i);
    visit_elements(source.dtype, source.data, [&](const auto* all) {
      for (Index r = strip.rows.begin + team.lane; r < strip.rows.end; r += Team::size) {
        const double value = to_double(all[(r * source.row_stride) + strip.column]);
        target(r, strip.column) = value;
        if (!(std::fabs(value) <= largest))
          atomic_lower(*first_fault, static_cast<std::int32_t>(r));
      }
    });
  }
};

}  // namespace syncline::detail
