#pragma once

// Cells: the network's input, the distances of its pixels, and their painting.

#include <array>
#include <cstdint>
#include <limits>

#include "kernels/image/color.hpp"
#include "kernels/network/layers.hpp"
#include "kernels/pairs/batch.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

inline constexpr double no_padding = std::numeric_limits<double>::infinity();

/// The greys of the background and of bright cells. For dark cells, the first is the larger.
struct CellLevels {
  double background;
  double bright;
  double padding;  ///< Counts as background.
};

/// Resamples the grey values with a tent, from 0 for the background to 1 for bright cells. The
/// second channel lifts the faint ones.
struct SampleCells {
  SourceImage source;
  CellLevels levels;
  Plane<Color> target;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return target.extent; }

  struct Tent {
    double centre;
    float steepness;
    Range pixels;

    SYNCLINE_HD Tent(int position, int own_size, int source_size) {
      const double ratio = static_cast<double>(source_size) / own_size;
      const double radius = std::max(1.0, ratio);
      centre = ((position + 0.5) * ratio) - 0.5;
      steepness = static_cast<float>(1 / radius);
      pixels = {.begin = static_cast<Index>(std::max(0.0, centre - radius + 1)),
                .end = std::min(Index{source_size}, static_cast<Index>(centre + radius) + 1)};
    }

    [[nodiscard]] SYNCLINE_HD float weight(Index pixel) const {
      return 1 - (steepness * std::fabs(static_cast<float>(static_cast<double>(pixel) - centre)));
    }
  };

  SYNCLINE_HD void operator()(int y, int x) const {
    const Tent rows(y, target.extent.height, source.extent.height);
    const Tent columns(x, target.extent.width, source.extent.width);
    const double gain = 1 / (levels.bright - levels.background);
    float sum = 0;
    float total = 0;
    visit_elements(source.dtype, source.data, [&](const auto* samples) {
      for (Index row = rows.pixels.begin; row < rows.pixels.end; ++row) {
        SYNCLINE_SCALAR_LOOP
        for (Index column = columns.pixels.begin; column < columns.pixels.end; ++column) {
          const auto* pixel = samples + (((row * source.extent.width) + column) * source.channels);
          const float weight = rows.weight(row) * columns.weight(column);
          const double grey = source.grey(pixel);
          // A hot pixel must not pass for a cell.
          const double value = std::min(1.5, std::max(-0.5, (grey - levels.background) * gain));
          sum += source.is_visible(pixel) && grey != levels.padding
                     ? weight * static_cast<float>(value)
                     : 0;
          total += weight;
        }
      }
    });
    const float grey = sum / total;
    target.at(y, x) = {{grey, grey / (0.2F + std::fabs(grey)), 0, 0}};
  }
};

/// The cell network's outputs, as models/train_cells.py has them. Log-odds are stored as thirds.
enum CellChannel : std::uint8_t { in_cell, to_centre_y, to_centre_x, log_size, first_affinity };

struct MarkCellPixels {
  Plane<Slab> learned;
  float least;  ///< Of `in_cell`.
  std::uint8_t* marks;

  [[nodiscard]] SYNCLINE_HD Index count() const { return learned.extent.area(); }
  SYNCLINE_HD void operator()(Index i) const {
    marks[i] = learned.data[i][in_cell] > least ? 1 : 0;
  }
};

struct ListCellSizes {
  Index size;
  const std::int32_t* pixels;
  Plane<Slab> learned;
  float* sizes;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }
  SYNCLINE_HD void operator()(Index i) const { sizes[i] = learned.data[pixels[i]][log_size]; }
};

/// Writes each listed pixel's value, or its place in the list if there are no values.
struct ScatterLabels {
  Index size;
  const std::int32_t* pixels;
  const Label* values;
  Label* target;  ///< Counts from 1, so that zeros stand for none.

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }
  SYNCLINE_HD void operator()(Index i) const {
    target[pixels[i]] = 1 + (values != nullptr ? values[i] : static_cast<Label>(i));
  }
};

struct CellMeasure {
  using Distances = Channels<12>;
  static constexpr int slots = 12;

  Plane<Slab> learned;
  Plane<Color> grey;  ///< At twice the resolution.
  const std::int32_t* pixels;
  Plane<Label> elements;  ///< From 1.
  bool for_model;

  SYNCLINE_HD static std::array<int, 2> offset(int slot) {
    // A digit for each slot, from the right; those across are 4 too large.
    constexpr std::uint64_t downs = 0x644322111000;
    constexpr std::uint64_t acrosses = 0x480462543a75;
    const auto shift = static_cast<unsigned>(4 * slot);
    return {static_cast<int>((downs >> shift) & 15U),
            static_cast<int>((acrosses >> shift) & 15U) - 4};
  }

  [[nodiscard]] SYNCLINE_HD std::int32_t partner(std::int32_t r, int slot) const {
    const int y = (pixels[r] / elements.extent.width) + offset(slot)[0];
    const int x = (pixels[r] % elements.extent.width) + offset(slot)[1];
    return elements.extent.contains(y, x) ? elements.at(y, x) - 1 : no_partner;
  }

  SYNCLINE_HD float operator()(Index r, Index s, int slot, Distances& distances) const {
    const Slab& a = learned.data[pixels[r]];
    distances[0] = 3 * a[first_affinity + slot];
    if (!for_model) return 1;

    const Slab& b = learned.data[pixels[s]];
    const auto [down, across] = offset(slot);
    const int y = 2 * (pixels[r] / elements.extent.width);
    const int x = 2 * (pixels[r] % elements.extent.width);
    const float length = std::sqrt(static_cast<float>((down * down) + (across * across)));
    const float closing = (((a[to_centre_y] - b[to_centre_y]) * static_cast<float>(down)) +
                           ((a[to_centre_x] - b[to_centre_x]) * static_cast<float>(across))) /
                          length;
    const float first = grey.clamped(y, x)[0];
    const float second = grey.clamped(y + (2 * down), x + (2 * across))[0];
    float lowest = first;
    float highest = first;
    for (int i = 1, steps = 2 * std::max(down, std::abs(across)); i <= steps; ++i) {
      const float value = grey.clamped(y + (2 * down * i / steps), x + (2 * across * i / steps))[0];
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
    const float least_in_cell = std::min(a[in_cell], b[in_cell]);
    distances = {{distances[0], std::min(distances[0], 3 * least_in_cell), least_in_cell,
                  std::max(a[in_cell], b[in_cell]), length, closing, std::min(first, second),
                  std::max(first, second), std::fabs(first - second),
                  std::min(first, second) - lowest, highest - std::max(first, second),
                  highest - lowest}};
    return 1;
  }
};

/// Labels the caller's pixels by the groups around them, if they lie in a cell.
struct PaintCells {
  Plane<Slab> learned;
  Plane<Label> groups;  ///< From 1.
  bool by_groups;       ///< Whether the groups, and not the network, say where cells end.
  Plane<Label> labels;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return labels.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    const Between row(y, labels.extent.height, groups.extent.height);
    const Between column(x, labels.extent.width, groups.extent.width);
    std::array<Label, 4> rivals{};
    for (int i = 0; i < 4; ++i)
      rivals[i] = groups.clamped(row.before + (i / 2), column.before + (i % 2));
    Label winner = rivals[0];
    if (rivals[1] != winner || rivals[2] != winner || rivals[3] != winner)
      winner = elect(row, column, rivals);
    labels.at(y, x) = winner - 1;
  }

  [[nodiscard]] SYNCLINE_HD Label elect(const Between& row, const Between& column,
                                        const std::array<Label, 4>& rivals) const {
    float inside = 0;
    float most = 0;
    Label winner = 0;
    for (int i = 0; i < 4; ++i) {
      const float in_group = rivals[i] > 0 ? 1 : -1;
      inside +=
          row.share(i / 2) * column.share(i % 2) *
          (by_groups ? in_group
                     : learned.clamped(row.before + (i / 2), column.before + (i % 2))[in_cell]);
      float votes = 0;
      for (int k = 0; k < 4; ++k)
        votes += rivals[k] == rivals[i] ? row.share(k / 2) * column.share(k % 2) : 0;
      if (rivals[i] > 0 && votes > most) {
        most = votes;
        winner = rivals[i];
      }
    }
    return inside > 0 ? winner : 0;
  }
};

}  // namespace syncline::detail
