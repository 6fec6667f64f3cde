#include "host/grouping/entries.hpp"

#include <cmath>

#include "host/core/check.hpp"

namespace syncline::detail {
namespace {

// Over a thousand times what a row can attract, in units of the largest attraction.
constexpr double strongest_repulsion = 0x1p30;

}  // namespace

bool in_safe_range(double largest_magnitude, double largest_attraction) {
  if (largest_attraction > 0 && largest_magnitude > strongest_repulsion * largest_attraction)
    return false;
  return largest_magnitude == 0 || (largest_magnitude > 0x1p-40 && largest_magnitude < 0x1p60);
}

void Scaling::require_holds(Index row, double attraction) const {
  require(factor >= 1 || attraction == 0 || attraction * factor > 0x1p-100,
          "the matrix spans too wide a range: it holds {:g}, but row {} at most {:g}", largest, row,
          attraction);
}

Scaling choose_scaling(const Bounds& all) {
  Scaling scaling{.largest = all.high};
  if (in_safe_range(all.magnitude(), all.high)) return scaling;
  if (all.high > 0) scaling.floor = -strongest_repulsion * all.high;
  scaling.factor =
      std::ldexp(1.0, std::min(20 - std::ilogb(all.high > 0 ? all.high : all.low), 1000));
  return scaling;
}

void reject_not_finite(Index row, Index column, double entry) {
  reject("the matrix holds {} at row {}, column {} (counted from 0); every entry must be finite",
         std::isnan(entry) ? "NaN" : "infinity", row, column);
}

void reject_asymmetric(Index row, Index column, double entry, double mirrored) {
  reject(
      "the matrix is not symmetric: row {0}, column {1} holds {2:g}, but row {1}, column {0} holds "
      "{3:g} (counted from 0); average it with its transpose",
      row, column, entry, mirrored);
}

}  // namespace syncline::detail
