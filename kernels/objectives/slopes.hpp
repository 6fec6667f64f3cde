#pragma once

// The derivatives of a cost's features at some points.

#include <cstdint>

#include "kernels/algebra/block.hpp"
#include "kernels/lanes.hpp"

namespace syncline::detail {

struct FindSlopes {
  enum class Kind : std::uint8_t { radial, polynomial, given };

  Kind kind;
  Index features;
  /// The centres; `MultiplyInputs`'s terms; or a column of derivatives for each point, by feature.
  Block table;
  Block frame;   ///< A row for each axis: the origin, and the reciprocal of the length.
  Block points;  ///< A column for each: the position, and then a factor on its slopes.
  Block slopes;  ///< A column for each point and axis. Rows past the features become 0.

  [[nodiscard]] SYNCLINE_HD Index count() const { return points.columns; }
  [[nodiscard]] SYNCLINE_HD Index axes() const { return points.rows - 1; }

  template <class Team, class Lanes = PlainLanes<1>>
  SYNCLINE_HD void operator()(const Team& team, Index point) const {
    if (kind == Kind::radial) {
      for (Index first = 0; first < features; first += LaneRows<Lanes, Team>::per_round)
        of_bells<Lanes>(LaneRows<Lanes, Team>(team, first, features), point);
    }
    for (Index axis = 0; axis < axes(); ++axis) {
      double* column = &slopes(0, (point * axes()) + axis);
      for (Index f = team.lane; kind != Kind::radial && f < features; f += Team::size) {
        column[f] = points(axes(), point) * (kind == Kind::given ? table((f * axes()) + axis, point)
                                                                 : of_term(f, axis, point));
      }
      for (Index f = features + team.lane; f < slopes.rows; f += Team::size) column[f] = 0;
    }
  }

 private:
  template <class Lanes, class Rows>
  SYNCLINE_HD void of_bells(const Rows& rows, Index point) const {
    typename Lanes::Pack bells;
    rows.lanes.each([&](int l) { bells[l] = 0; });
    for (Index axis = 0; axis < axes(); ++axis) {
      const double* centres = &table(0, axis);
      const double here = points(axis, point);
      const double closeness = frame(axis, 1);
      rows.lanes.each([&](int l) {
        const double gap = (centres[rows[l]] - here) * closeness;
        bells[l] -= 0.5 * gap * gap;
      });
    }
    rows.lanes.exp(bells);
    for (Index axis = 0; axis < axes(); ++axis) {
      const double* centres = &table(0, axis);
      const double here = points(axis, point);
      const double factor = points(axes(), point) * frame(axis, 1) * frame(axis, 1);
      double* column = &slopes(0, (point * axes()) + axis);
      rows.lanes.each(
          [&](int l) { column[rows[l]] = (centres[rows[l]] - here) * factor * bells[l]; });
    }
  }

  [[nodiscard]] SYNCLINE_HD double of_term(Index term, Index axis, Index point) const {
    double value = table(0, term);
    double slope = 0;
    for (Index k = 1; k < table.rows && table(k, term) >= 0; ++k) {
      const auto own = static_cast<Index>(table(k, term));
      const double input = (points(own, point) - frame(own, 0)) * frame(own, 1);
      slope = (slope * input) + (own == axis ? value * frame(own, 1) : 0);
      value *= input;
    }
    return slope;
  }
};

}  // namespace syncline::detail
