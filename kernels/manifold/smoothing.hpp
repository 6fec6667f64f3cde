#pragma once

// Kernel regression over all pairs of points, with no array of pairs.

#include <algorithm>
#include <cstdint>

#include "kernels/portable.hpp"

namespace syncline::detail {

/// Points in tiles. A tile has each component of its points in turn; the last tile is filled up
/// with copies of the last point.
struct PointTiles {
  static constexpr int size = 32;

  float* data = nullptr;
  Index points = 0;
  Index width = 0;

  [[nodiscard]] constexpr Index tiles() const { return ceil_div(points, size); }
  [[nodiscard]] constexpr Index floats() const { return tiles() * width * size; }
  [[nodiscard]] constexpr float* row(Index tile, Index k) const {
    return data + (((tile * width) + k) * size);
  }
  [[nodiscard]] constexpr float& operator()(Index point, Index k) const {
    return row(point / size, k)[point % size];
  }
  /// Of an array that has several such after one another.
  [[nodiscard]] constexpr PointTiles layer(Index k) const {
    return {.data = data + (k * floats()), .points = points, .width = width};
  }
};

/// A point's reach is the squared distance at which its weights end. It is more than the usual one
/// where it has no neighbour near, so that not all its weights vanish.
struct WeightRule {
  bool is_quartic = false;

  /// The Gaussian is 1.5e-8 there.
  [[nodiscard]] constexpr float usual_reach() const { return is_quartic ? 1 : 36; }
  /// A neighbour within this squared distance leaves the reach as usual.
  [[nodiscard]] constexpr float near() const { return is_quartic ? 0.99999F : 4; }
};

/// The latent points, and their data. Tiles out of reach are skipped, so near points should share
/// tiles.
struct LatentSources {
  static constexpr Index group = 32;  ///< Tiles.

  PointTiles x;
  PointTiles y;  ///< Its width is a multiple of 4.
  /// The least and the largest coordinate on each axis, for each tile and then for each group.
  const float* boxes = nullptr;
  WeightRule rule;
  /// Each query's tiles are dealt out among this many items, to fill a GPU.
  Index segments = 1;

  [[nodiscard]] constexpr Index groups() const { return ceil_div(x.tiles(), group); }
};

/// Sums the sources' data under each query's weights, and last the weights themselves.
struct SmoothData {
  LatentSources sources;
  PointTiles queries;
  bool leaves_out;  ///< Whether the queries are the sources, and each skips itself.
  /// 1, or more for the sums' derivatives along the first axes.
  Index variants;
  PointTiles sums;  ///< A layer for each variant and segment.
  float* reaches;
  Range jobs{.end = queries.tiles() * variants * sources.segments};
};

/// From the leave-one-out sums to each point's squared error, and to what the gradient needs: its
/// residual over its weights' sum, and then that times its reconstruction.
struct FindResiduals {
  LatentSources sources;
  PointTiles sums;
  const float* reaches;
  PointTiles pulls;
  double* errors;

  [[nodiscard]] SYNCLINE_HD Index count() const { return sums.tiles() * PointTiles::size; }
  SYNCLINE_HD void operator()(Index m) const {
    const auto total = [&](Index k) {
      float sum = 0;
      for (Index s = 0; s < sources.segments; ++s) sum += sums.layer(s)(m, k);
      return sum;
    };
    const float weight = total(sources.y.width);
    // A quartic's nearest neighbour alone stands in, and small moves change nothing.
    const bool is_fixed = sources.rule.is_quartic && reaches[m] != sources.rule.usual_reach();
    double square = 0;
    double offset = 0;
    for (Index k = 0; k < sources.y.width; ++k) {
      const float found = total(k) / weight;
      const float residual = found - sources.y(m, k);
      square += double{residual} * residual;
      pulls(m, k) = is_fixed ? 0 : residual / weight;
      offset += double{pulls(m, k)} * found;
    }
    pulls(m, sources.y.width) = static_cast<float>(offset);
    if (m < sums.points) errors[m] = square;
  }
};

/// The largest reach in each box.
struct BoundReaches {
  LatentSources sources;
  const float* reaches;
  float* bounds;

  [[nodiscard]] SYNCLINE_HD Index count() const { return sources.x.tiles() + sources.groups(); }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index box) const {
    const Index tiles = sources.x.tiles();
    const Index size = PointTiles::size * (box < tiles ? 1 : LatentSources::group);
    const Index first = (box < tiles ? box : box - tiles) * size;
    float largest = 0;
    for (Index m = first + team.lane; m < std::min(first + size, sources.x.points); m += Team::size)
      largest = std::max(largest, reaches[m]);
    largest = team_max(team, largest);
    if (team.lane == 0) bounds[box] = largest;
  }
};

/// Half the gradient of the summed squared errors.
struct SumForces {
  LatentSources sources;
  PointTiles pulls;
  const float* reaches;
  const float* bounds;
  PointTiles forces;  ///< A layer for each segment.
  Range jobs{.end = sources.x.tiles() * sources.segments};
};

/// The nearest candidate to each query, with a weight for each of the query's components.
struct MatchRows {
  PointTiles candidates;
  PointTiles queries;
  PointTiles weights;
  PointTiles matches;  ///< The tile, and the place in it.
  Range jobs{.end = queries.tiles()};
};

/// Its `work(kernel, job, first)` does a pack of the job's tile, from the place `first`.
template <class K>
concept TileKernel = requires(const K& kernel) { kernel.jobs; };

}  // namespace syncline::detail
