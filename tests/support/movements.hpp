#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "syncline/dmp.hpp"
#include "tests/support/tables.hpp"

namespace syncline::test {

inline constexpr double full_turn = 2 * std::numbers::pi;

/// From 0 to 1, at rest at both ends.
inline double ease(double u) { return u * u * (3 - (2 * u)); }

inline std::vector<double> even_times(Index count, double duration, double first = 0) {
  return table_of(count, 1,
                  [&](Index i, Index) {
                    return first +
                           (duration * static_cast<double>(i) / static_cast<double>(count - 1));
                  })
      .values;
}

/// `joint(u, j)` gets the share of the time that has passed.
template <class Joint>
Demonstration shown(const std::vector<double>& times, Index joints, const Joint& joint) {
  return {.times = times, .positions = table_of(std::ssize(times), joints, [&](Index i, Index j) {
                            return joint((times[i] - times[0]) / (times.back() - times[0]), j);
                          })};
}

/// From (0, 1) to (2, 1.5), with a swing on each axis.
inline double swerve(double u, Index j) {
  const double s = ease(u);
  return j == 0 ? (2 * s) + (0.4 * std::sin(full_turn * s))
                : 1 + (0.5 * s) + std::pow(std::sin(full_turn * s / 2), 2);
}

inline DMP fitted(const Demonstration& demonstration, const DmpOptions& options = {}) {
  Context context({.device = "cpu"});
  return {context, {demonstration}, options};
}

inline DMP swerving(const DmpOptions& options = {}) {
  return fitted(shown(even_times(200, 2), 2, swerve), options);
}

inline std::vector<double> last_row(const Matrix& table) {
  return rows_between(table, table.rows - 1, table.rows).values;
}

inline auto is_at(const std::vector<double>& expected, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

}  // namespace syncline::test
