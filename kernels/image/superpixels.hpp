#pragma once

// SLIC superpixels. Each belongs to a cell of a grid and takes pixels from the cells around it, so
// both steps gather and need no atomics.

#include <array>
#include <cstdint>
#include <limits>

#include "kernels/image/edges.hpp"
#include "kernels/plane.hpp"

namespace syncline::detail {

/// In working pixels.
inline constexpr int cell_side = 12;

struct Superpixel {
  Color color;
  float y;
  float x;
  float area;  ///< In cells.
};

/// Sets each pixel's fourth channel to its calm: 1 in a flat area, and near 0 on an edge.
/// Superpixels follow their calm pixels. Else some would collect the mixed pixels along blurred
/// edges, and end as slivers between the true regions.
struct MarkCalm {
  /// The slope that quarters the calm.
  static constexpr float edge_slope = 8;

  Plane<Edges> edges;
  Plane<Color> lab;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return lab.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    const Edges& near = edges.at(y / 2, x / 2);
    const float unrest =
        ((near[fine_lightness] * near[fine_lightness]) + (near[fine_chroma] * near[fine_chroma])) /
        edge_slope;
    lab.at(y, x)[3] = 1 / ((1 + (unrest * unrest)) * (1 + (unrest * unrest)));
  }
};

/// Starts each superpixel at its cell's centre, or at a much calmer pixel around it.
struct SeedSuperpixels {
  Plane<Color> lab;
  Plane<Superpixel> superpixels;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return superpixels.extent; }

  SYNCLINE_HD void operator()(int row, int column) const {
    const auto place = [](int cell, int k, int size) {
      const int shift = (((k + 1) % 3) - 1) * (cell_side / 3);
      return std::min((cell * cell_side) + (cell_side / 2) + shift, size - 1);
    };
    float calmest = -1;
    for (int i = 0; i < 9; ++i) {
      const int y = place(row, i / 3, lab.extent.height);
      const int x = place(column, i % 3, lab.extent.width);
      if (lab.at(y, x)[3] <= 2 * calmest) continue;
      calmest = lab.at(y, x)[3];
      superpixels.at(row, column) = {
          .color = lab.at(y, x), .y = static_cast<float>(y), .x = static_cast<float>(x), .area = 1};
    }
  }
};

/// Over some pixels, weighted by their calm: the sums of the colour, of 1, and of y and x. Then
/// their number.
using Moments = Channels<8>;
/// What a cell's pixels add to the superpixels of the three by three cells around it.
using CellMoments = std::array<Moments, 9>;

/// Gives each pixel to the nearest superpixel in colour and position. An item is a cell, since its
/// pixels share their nine candidates.
struct AssignPixels {
  /// The difference in colour that weighs as much as a distance of one cell.
  static constexpr float compactness = 10;
  static constexpr int lanes = 16;

  Plane<Color> lab;
  Plane<Superpixel> superpixels;
  int row_step;  ///< Early rounds skip rows, and then write no owners.
  Plane<std::int32_t> owners;
  Plane<CellMoments> moments;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return superpixels.extent; }

  SYNCLINE_HD void operator()(int row, int column) const {
    const int left = column * cell_side;
    const int width = std::min(int{cell_side}, lab.extent.width - left);
    const int bottom = std::min((row + 1) * cell_side, lab.extent.height);
    CellMoments sums;
    for (int y = row * cell_side; y < bottom; y += row_step) {
      const std::array<std::int32_t, lanes> nearest = find_nearest(y, column, width);
      for (int i = 0; i < width; ++i) {
        const Color color = lab.at(y, left + i);
        const float calm = color[3];
        Moments own;
        own.set(0, color * calm);
        own.set(4, Channels<4>{{calm * static_cast<float>(y), calm * static_cast<float>(left + i),
                                calm, 1}});
        sums[nearest[i]] = sums[nearest[i]] + own;
      }
      for (int i = 0; i < width && row_step == 1; ++i) {
        owners.at(y, left + i) = ((row + (nearest[i] / 3) - 1) * superpixels.extent.width) +
                                 column + (nearest[i] % 3) - 1;
      }
    }
    moments.at(row, column) = sums;
  }

  /// Which of the nine is nearest to each pixel of a cell's row.
  [[nodiscard]] SYNCLINE_HD std::array<std::int32_t, lanes> find_nearest(int y, int cell,
                                                                         int width) const {
    constexpr float spatial_weight = (compactness * compactness) / (cell_side * cell_side);
    const int left = cell * cell_side;
    std::array<std::array<float, lanes>, 3> channels{};
    // Reading on into the next cell makes it a loop of known length.
    if (const Color* colors = &lab.at(y, left); left + lanes <= lab.extent.width) {
      SYNCLINE_LANES
      for (int i = 0; i < lanes; ++i) {
        for (int c = 0; c < 3; ++c) channels[c][i] = colors[i][c];
      }
    } else {
      for (int i = 0; i < 3 * width; ++i) channels[i % 3][i / 3] = colors[i / 3][i % 3];
    }

    std::array<float, lanes> least{};
    std::array<std::int32_t, lanes> nearest{};
    for (float& distance : least) distance = std::numeric_limits<float>::infinity();
    for (int neighbor = 0; neighbor < 9; ++neighbor) {
      const int row = (y / cell_side) + (neighbor / 3) - 1;
      const int column = cell + (neighbor % 3) - 1;
      if (!superpixels.extent.contains(row, column)) continue;
      const Superpixel candidate = superpixels.at(row, column);
      const float dy = static_cast<float>(y) - candidate.y;
      SYNCLINE_LANES
      for (int i = 0; i < lanes; ++i) {
        const float dx = static_cast<float>(left + i) - candidate.x;
        const float dl = channels[0][i] - candidate.color[0];
        const float da = channels[1][i] - candidate.color[1];
        const float db = channels[2][i] - candidate.color[2];
        const float distance =
            (dl * dl) + (da * da) + (db * db) + (spatial_weight * ((dx * dx) + (dy * dy)));
        nearest[i] = distance < least[i] ? neighbor : nearest[i];
        least[i] = std::min(least[i], distance);
      }
    }
    return nearest;
  }
};

/// Moves each superpixel to the mean of its pixels, weighted by their calm.
struct AverageSuperpixels {
  Plane<CellMoments> moments;
  Plane<Superpixel> superpixels;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return superpixels.extent; }

  SYNCLINE_HD void operator()(int row, int column) const {
    Moments sum;
    for (int neighbor = 0; neighbor < 9; ++neighbor) {
      const int y = row + 1 - (neighbor / 3);
      const int x = column + 1 - (neighbor % 3);
      if (moments.extent.contains(y, x)) sum = sum + moments.at(y, x)[neighbor];
    }
    Superpixel& superpixel = superpixels.at(row, column);
    superpixel.area = sum[7] / (cell_side * cell_side);
    if (sum[7] == 0) return;
    superpixel.color = sum.part<4>(0) * (1 / sum[6]);
    superpixel.y = sum[4] / sum[6];
    superpixel.x = sum[5] / sum[6];
  }
};

}  // namespace syncline::detail
