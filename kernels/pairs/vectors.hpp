#pragma once

// The distances of feature vectors, along the axes that tell their groups apart.

#include "kernels/pairs/batch.hpp"

namespace syncline::detail {

struct VectorMeasure : AllPairs {
  static constexpr int axis_count = 64;
  using Point = Channels<axis_count>;
  /// Along the 14 best axes; then along all together, and the root of that.
  using Distances = Channels<16>;

  const Point* points;

  SYNCLINE_HD float operator()(Index r, Index s, int /*slot*/, Distances& distances) const {
    Distances squares;
    for (int first = axis_count - 16; first >= 0; first -= 16) {
      distances = points[r].part<16>(first) - points[s].part<16>(first);
      squares = squares + (distances * distances);
    }
    distances = distances.abs();
    distances[14] = std::sqrt(squares.sum());
    distances[15] = std::sqrt(distances[14]);
    return 1;
  }
};

}  // namespace syncline::detail
