#pragma once

// The distances of superpixels: in place, in colour, in traits, and by the edges between them.

#include <array>

#include "kernels/image/edges.hpp"
#include "kernels/image/superpixels.hpp"
#include "kernels/pairs/batch.hpp"

namespace syncline::detail {

/// What a superpixel looks like around its centre.
struct Look {
  Traits traits;
  Edges edges;
};

struct DescribeSuperpixels {
  Plane<Superpixel> superpixels;
  Maps learned;
  Plane<Edges> edges;
  Look* looks;

  [[nodiscard]] SYNCLINE_HD Index count() const { return superpixels.extent.area(); }

  SYNCLINE_HD void operator()(Index r) const {
    Look sum;
    for (int i = 0; i < 9; ++i) {
      const int y = static_cast<int>(superpixels.data[r].y / 2) + (i / 3) - 1;
      const int x = static_cast<int>(superpixels.data[r].x / 2) + (i % 3) - 1;
      sum.traits =
          sum.traits + *reinterpret_cast<const Traits*>(learned.clamped(y, x) + learned_edges);
      sum.edges = sum.edges + edges.clamped(y, x);
    }
    looks[r] = {.traits = sum.traits * (1.0F / 9), .edges = sum.edges * (1.0F / 9)};
  }
};

/// How many cells down and across a partner lies, and how many partners it stands for.
struct CellOffset {
  std::int8_t down;
  std::int8_t across;
  std::int8_t count;
};

struct ColorMeasure {
  using Distances = Channels<32>;
  /// In cells, the distance at which the weight is 1/e.
  static constexpr float falloff = 5;

  Plane<Superpixel> superpixels;
  const Look* looks;
  Plane<Edges> edges;
  const CellOffset* offsets;

  [[nodiscard]] SYNCLINE_HD std::int32_t partner(std::int32_t r, int slot) const {
    const int row = (r / superpixels.extent.width) + offsets[slot].down;
    const int column = (r % superpixels.extent.width) + offsets[slot].across;
    return superpixels.extent.contains(row, column) ? (row * superpixels.extent.width) + column
                                                    : no_partner;
  }

  SYNCLINE_HD float operator()(Index r, Index s, int slot, Distances& distances) const {
    const Superpixel& a = superpixels.data[r];
    const Superpixel& b = superpixels.data[s];
    const float cells =
        std::sqrt(((a.y - b.y) * (a.y - b.y)) + ((a.x - b.x) * (a.x - b.x))) / cell_side;
    const Color colors = (a.color - b.color).abs();
    const Traits traits = (looks[r].traits - looks[s].traits).abs();
    const float rough_a = looks[r].edges[fine_lightness];
    const float rough_b = looks[s].edges[fine_lightness];
    distances.set(
        0, Channels<8>{{cells, colors[0], colors[1], colors[2],
                        std::sqrt(squared_distance(a.color, b.color)), std::fabs(rough_a - rough_b),
                        std::min(rough_a, rough_b), (traits * traits).sum()}}
               .sqrt());
    distances.set(8, traits);
    measure_line(a, b, cells, distances);
    return a.area * b.area * static_cast<float>(offsets[slot].count) * std::exp(-cells / falloff);
  }

  /// The edges on the line between two centres, and at its ends. Without the ends, a superpixel
  /// beside a strong edge would seem cut off from its own side too.
  SYNCLINE_HD void measure_line(const Superpixel& a, const Superpixel& b, float cells,
                                Distances& distances) const {
    constexpr int fraction_bits = 12;
    const auto fixed = [](float working) {
      return static_cast<int>(working * (1 << (fraction_bits - 1)));
    };
    const int steps = 1 + static_cast<int>(cells * cell_side / 3);
    int y = fixed(a.y);
    int x = fixed(a.x);
    const int step_y = (fixed(b.y) - y) / steps;
    const int step_x = (fixed(b.x) - x) / steps;
    const Edges at_start = edges.at(y >> fraction_bits, x >> fraction_bits);
    Edges strongest = at_start;
    Edges sum = at_start;
    for (int i = 0; i < steps; ++i) {
      y += step_y;
      x += step_x;
      const Edges here = edges.at(y >> fraction_bits, x >> fraction_bits);
      strongest = strongest.max(here);
      sum = sum + here;
    }
    const Edges at_ends =
        at_start.max(edges.at(fixed(b.y) >> fraction_bits, fixed(b.x) >> fraction_bits));
    distances.set(16, strongest.part<4>(0));
    distances.set(20, strongest.part<4>(4) - at_ends.part<4>(4));
    distances.set(24, sum.part<4>(0) * (1 / static_cast<float>(steps + 1)));
    distances.set(28, at_ends.part<4>(0));
  }
};

}  // namespace syncline::detail
