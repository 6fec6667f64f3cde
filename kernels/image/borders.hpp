#pragma once

// From the superpixels' groups to the labels of the caller's pixels.

#include <array>
#include <cstdint>

#include "kernels/image/color.hpp"
#include "kernels/plane.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

struct PaintGroups {
  Plane<std::int32_t> owners;
  const Label* groups;
  Plane<Label> labels;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return labels.extent; }
  SYNCLINE_HD void operator()(int y, int x) const { labels.at(y, x) = groups[owners.at(y, x)]; }
};

/// Lets the pixels around each border pixel vote on its label, the more the nearer they are in
/// colour. Borders move onto edges, and become smooth where there are none.
struct RefineBorders {
  static constexpr int radius = 3;
  /// An item is this many pixels of a row. Most have no border, and are done at once.
  static constexpr int stretch = 8;
  /// The difference in colour that quarters a vote.
  static constexpr float color_scale = 8;

  Plane<Color> lab;
  Plane<Label> before;
  Plane<Label> after;

  [[nodiscard]] SYNCLINE_HD Extent extent() const {
    return {.height = after.extent.height,
            .width = static_cast<int>(ceil_div(after.extent.width, stretch))};
  }

  SYNCLINE_HD void operator()(int y, int item) const {
    const int left = item * stretch;
    if (left > 0 && left + stretch < after.extent.width) {
      const Label* here = &before.at(y, left);
      const Label* above = &before.clamped(y - 1, left);
      const Label* below = &before.clamped(y + 1, left);
      const Label own = here[0];
      int others = 0;
      SYNCLINE_LANES
      for (int i = 0; i < stretch; ++i)
        others += int{here[i - 1] != own} + int{here[i + 1] != own} + int{above[i] != own} +
                  int{below[i] != own};
      if (others == 0) {
        for (int i = 0; i < stretch; ++i) after.at(y, left + i) = own;
        return;
      }
    }
    for (int x = left; x < std::min(left + stretch, after.extent.width); ++x) refine(y, x);
  }

  SYNCLINE_HD void refine(int y, int x) const {
    const Label own = before.at(y, x);
    const std::array<Label, 4> rivals{before.clamped(y - 1, x), before.clamped(y + 1, x),
                                      before.clamped(y, x - 1), before.clamped(y, x + 1)};
    const bool inside =
        rivals[0] == own && rivals[1] == own && rivals[2] == own && rivals[3] == own;
    after.at(y, x) = inside ? own : elect(y, x, own, rivals);
  }

  [[nodiscard]] SYNCLINE_HD Label elect(int y, int x, Label own,
                                        const std::array<Label, 4>& rivals) const {
    const Color color = lab.at(y, x);
    const int bottom = std::min(y + radius, lab.extent.height - 1);
    const int right = std::min(x + radius, lab.extent.width - 1);
    float most = 0;
    std::array<float, 4> votes{};
    for (int row = std::max(y - radius, 0); row <= bottom; ++row) {
      for (int column = std::max(x - radius, 0); column <= right; ++column) {
        if (row == y && column == x) continue;
        const float spread =
            (color_scale * color_scale) + squared_distance(color, lab.at(row, column));
        const float vote = 1 / (spread * spread);
        const Label label = before.at(row, column);
        most += label == own ? vote : 0;
        SYNCLINE_LANES
        for (int i = 0; i < 4; ++i) votes[i] += label == rivals[i] ? vote : 0;
      }
    }
    Label winner = own;
    for (int i = 0; i < 4; ++i) {
      winner = votes[i] > most ? rivals[i] : winner;
      most = std::max(most, votes[i]);
    }
    return winner;
  }
};

/// Labels the caller's pixels. Near a border, each follows the working pixel around it that is
/// nearest in colour. An item is the footprint of one working pixel.
struct RestoreSize {
  SourceImage source;
  Plane<Color> rgb;
  Plane<Label> working;
  Plane<Label> labels;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return working.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    const Range rows = share(y, working.extent.height, labels.extent.height);
    const Range columns = share(x, working.extent.width, labels.extent.width);
    const Label own = working.at(y, x);
    bool near_border = false;
    for (int i = 0; i < 9 && rows.size() * columns.size() > 1; ++i) {
      near_border = near_border || working.clamped(y + (i / 3) - 1, x + (i % 3) - 1) != own;
    }
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (Index column = columns.begin; column < columns.end; ++column) {
        labels.data[(row * labels.extent.width) + column] =
            near_border ? nearest_in_color(y, x,
                                           source.mean({.begin = row, .end = row + 1},
                                                       {.begin = column, .end = column + 1}))
                        : own;
      }
    }
  }

  /// Like `footprint`, but where working pixels share a source pixel, only the middle one has it.
  SYNCLINE_HD static Range share(Index i, Index parts, Index whole) {
    const Range pixels = footprint(i, parts, whole);
    if (whole >= parts) return pixels;
    const Index first = ceil_div(pixels.begin * parts, whole);
    const Index last = ceil_div(pixels.end * parts, whole) - 1;
    return i == (first + last) / 2 ? pixels : Range{};
  }

  [[nodiscard]] SYNCLINE_HD Label nearest_in_color(int y, int x, const Color& color) const {
    Label label = working.at(y, x);
    float least = squared_distance(color, rgb.at(y, x));
    for (int i = 0; i < 9; ++i) {
      const int row = y + (i / 3) - 1;
      const int column = x + (i % 3) - 1;
      const float distance = squared_distance(color, rgb.clamped(row, column));
      label = distance < least ? working.clamped(row, column) : label;
      least = std::min(least, distance);
    }
    return label;
  }
};

}  // namespace syncline::detail
