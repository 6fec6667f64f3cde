#pragma once

// The local energy of an image in eight orientations.

#include "kernels/network/layers.hpp"

namespace syncline::detail {

inline constexpr int orientation_count = 8;
using Energies = Channels<orientation_count>;

/// From the outputs of the even filters, and then of the odd ones.
SYNCLINE_HD inline Energies squared_energies(const Slab& responses) {
  const Slab squares = responses * responses;
  return squares.part<orientation_count>(0) + squares.part<orientation_count>(orientation_count);
}

struct TakeChannel {
  Plane<Color> source;
  int channel;
  Plane<float> target;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return target.extent; }
  SYNCLINE_HD void operator()(int y, int x) const { target.at(y, x) = source.at(y, x)[channel]; }
};

/// Halves the resolution, with a tent against aliasing.
struct Halve {
  Plane<float> source;
  Plane<float> target;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return target.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    const auto tent = [](const auto& value) {
      return (value(-1) + (3 * (value(0) + value(1))) + value(2)) / 8;
    };
    target.at(y, x) = tent([&](int down) {
      return tent([&](int across) { return source.clamped((2 * y) + down, (2 * x) + across); });
    });
  }
};

}  // namespace syncline::detail
