#pragma once

// A formula with transcendental functions is written on a few numbers at once, with a `Lanes` type
// that has the loop and the functions: this one on a GPU, and `VectorLanes` on the CPU.

#include <array>
#include <cmath>
#include <numbers>

#include "kernels/portable.hpp"

namespace syncline::detail {

/// Below this, `exp` gives 0, and so no product of a few results is subnormal.
inline constexpr double least_exponent = -200;

template <int Width>
struct PlainLanes {
  static constexpr int width = Width;
  // Left unset for a GPU, where zeroing a kernel's many packs would cost more than its work. Else
  // set, since GCC cannot tell that only the lanes in use are read.
  struct Pack : std::array<double, Width> {
#ifndef __CUDACC__
    Pack() : std::array<double, Width>{} {}
#endif
  };

  int count;  ///< How many are in use.

  template <class Work>
  SYNCLINE_HD void each(const Work& work) const {
    SYNCLINE_UNROLL
    for (int l = 0; l < Width; ++l) {
      if (l < count) work(l);
    }
  }

  [[nodiscard]] SYNCLINE_HD double dot(const Pack& a, const Pack& b) const {
    double sum = 0;
    each([&](int l) { sum += a[l] * b[l]; });
    return sum;
  }

  // Each works in place.

  SYNCLINE_HD void exp(Pack& x) const {
    each([&](int l) { x[l] = x[l] < least_exponent ? 0 : std::exp(x[l]); });
  }
  SYNCLINE_HD void log1p(Pack& x) const {
    each([&](int l) { x[l] = std::log1p(x[l]); });
  }
  SYNCLINE_HD void tanh(Pack& x) const {
    each([&](int l) { x[l] = std::tanh(x[l]); });
  }
  /// sin(2 pi x).
  SYNCLINE_HD void sin_turns(Pack& x) const {
    each([&](int l) { x[l] = std::sin(2 * std::numbers::pi * (x[l] - std::rint(x[l]))); });
  }
};

/// The rows that one member of a team holds in its lanes.
template <class Lanes, class Team>
struct LaneRows {
  static constexpr Index per_round = Index{Lanes::width} * Team::size;

  /// Of a round that starts at `begin`.
  SYNCLINE_HD LaneRows(const Team& team, Index begin, Index end)
      : first(begin + team.lane),
        lanes{static_cast<int>(std::min(ceil_div(end - first, Team::size), Index{Lanes::width}))} {}

  SYNCLINE_HD Index operator[](int l) const { return first + (Index{l} * Team::size); }

  Index first;
  Lanes lanes;
};

}  // namespace syncline::detail
