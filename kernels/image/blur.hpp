#pragma once

#include <array>

#include "kernels/plane.hpp"

namespace syncline::detail {

/// One direction of a Gaussian blur, on maps whose channels come in fours. It repeats the border.
struct Blur {
  static constexpr int max_radius = 8;

  Maps source;
  Maps target;
  bool vertical;
  int radius;
  std::array<float, max_radius + 1> weights;  ///< From the centre outwards.

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return target.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    const int pieces = source.channels / 4;
    const Index step = Index{pieces} * (vertical ? source.extent.width : 1);
    const int before = vertical ? y : x;
    const int after = (vertical ? source.extent.height : source.extent.width) - 1 - before;
    for (int piece = 0; piece < pieces; ++piece) {
      const Color* center = reinterpret_cast<const Color*>(source.at(y, x)) + piece;
      Color sum = *center * weights[0];
      for (int i = 1; i <= radius; ++i) {
        sum = sum + ((center[-std::min(i, before) * step] + center[std::min(i, after) * step]) *
                     weights[i]);
      }
      reinterpret_cast<Color*>(target.at(y, x))[piece] = sum;
    }
  }
};

}  // namespace syncline::detail
