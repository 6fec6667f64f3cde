#pragma once

// Lines and edges, as the ridges of an image's oriented energy.

#include <array>

#include "kernels/image/energy.hpp"

namespace syncline::detail {

struct AddEnergies {
  Plane<Slab> responses;
  Plane<Energies> squares;
  Plane<float> evenness;  ///< The even filters' energy less the odd ones': positive on a line.

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return squares.extent; }
  SYNCLINE_HD void operator()(int y, int x) const {
    const Energies both = squared_energies(responses.at(y, x));
    const Energies even = responses.at(y, x).part<orientation_count>(0);
    squares.at(y, x) = squares.at(y, x) + both;
    evenness.at(y, x) += ((even * even * 2) - both).sum();
  }
};

struct RidgePoint {
  float strength;
  float shift;  ///< To the crest, along the normal.
  /// The unit normal, or zeros if the pixel is not on a crest.
  float normal_x;
  float normal_y;
  float evenness;
};

struct FindRidges {
  Plane<Energies> squares;
  Plane<float> evenness;
  Plane<RidgePoint> points;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return points.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    constexpr float diagonal = 0.70710678F;
    constexpr Energies cosines{{1, diagonal, 0, -diagonal, -1, -diagonal, 0, diagonal}};
    constexpr Energies sines{{0, diagonal, 1, diagonal, 0, -diagonal, -1, -diagonal}};
    // Orientations average as vectors of twice their angle. The fourth power lets the stronger of
    // two crossing lines prevail.
    const Energies own = squares.at(y, x);
    const Energies votes = own * own;
    const float cos_twice = (votes * cosines).sum();
    const float sin_twice = (votes * sines).sum();
    const float length = std::sqrt((cos_twice * cos_twice) + (sin_twice * sin_twice)) + 1e-15F;
    const float normal_x = std::sqrt(std::max(0.0F, (1 + (cos_twice / length)) / 2));
    const float normal_y =
        std::copysign(std::sqrt(std::max(0.0F, (1 - (cos_twice / length)) / 2)), sin_twice);

    // The neighbours across the ridge, in the nearest of eight directions.
    constexpr float sector = 0.3827F;
    const int right = normal_x > sector ? 1 : 0;
    const int down = (normal_y > sector ? 1 : 0) - (normal_y < -sector ? 1 : 0);
    const auto strength = [&](int step) {
      return std::sqrt((squares.clamped(y + (step * down), x + (step * right)) * votes).sum() /
                       (votes.sum() + 1e-15F));
    };
    const float before = strength(-1);
    const float here = strength(0);
    const float after = strength(1);
    const bool is_crest = here > before && here >= after && length > 0.3F * votes.sum();
    const float step_length =
        (static_cast<float>(right) * normal_x) + (static_cast<float>(down) * normal_y);
    points.at(y, x) = {.strength = here,
                       .shift = is_crest ? step_length * (after - before) /
                                               (2 * ((here - before) + (here - after)))
                                         : 0,
                       .normal_x = is_crest ? normal_x : 0,
                       .normal_y = is_crest ? normal_y : 0,
                       .evenness = evenness.at(y, x)};
  }
};

}  // namespace syncline::detail
