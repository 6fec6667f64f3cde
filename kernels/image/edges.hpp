#pragma once

// Edge strength in a photo. The maps have half the working resolution.

#include "kernels/plane.hpp"

namespace syncline::detail {

/// The colour network's outputs: first four that rise at borders, then the traits of a region.
inline constexpr int learned_edges = 4;
using Traits = Channels<8>;

/// The network's four come first. The others are roots of slopes, which a model of the user's own
/// may need: the network has learned to pass over much of what is there.
enum EdgeChannel : std::uint8_t {
  fine_lightness = learned_edges,
  fine_chroma,
  wide_lightness,
  wide_chroma,
};

using Edges = Channels<8>;

struct CollectEdges {
  Plane<Color> lab;
  Maps learned;
  Plane<Edges> edges;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return edges.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    Color fine;
    for (int i = 0; i < 4; ++i)
      fine = fine.max(squared_slopes((2 * y) + (i / 2), (2 * x) + (i % 2), 1));
    const Color wide = squared_slopes(2 * y, 2 * x, 3);
    Edges all;
    all.set(0, *reinterpret_cast<const Channels<learned_edges>*>(learned.at(y, x)));
    all.set(learned_edges,
            Channels<4>{{fine[0], fine[1] + fine[2], wide[0], wide[1] + wide[2]}}.sqrt().sqrt());
    edges.at(y, x) = all;
  }

  [[nodiscard]] SYNCLINE_HD Color squared_slopes(int y, int x, int step) const {
    const Color across = lab.clamped(y, x + step) - lab.clamped(y, x - step);
    const Color down = lab.clamped(y + step, x) - lab.clamped(y - step, x);
    return (across * across) + (down * down);
  }
};

}  // namespace syncline::detail
