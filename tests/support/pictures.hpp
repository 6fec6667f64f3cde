#pragma once

// Pictures with known regions.

#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "syncline/image.hpp"

namespace syncline::test {

struct Picture {
  Index height;
  Index width;
  std::vector<std::uint8_t> rgb{};
  std::vector<Label> truth{};  ///< From 1, larger regions first.

  [[nodiscard]] ImageView view() const { return image_view(rgb.data(), height, width, 3); }
};

/// A sky, the slanted ground below it, and a disc; all of different lightness.
inline Picture landscape(Index height, Index width, int noise = 0) {
  constexpr std::array<std::array<int, 3>, 3> colors{
      {{150, 190, 235}, {30, 70, 20}, {210, 70, 50}}};
  std::mt19937 random(1);
  Picture picture{.height = height, .width = width};
  for (Index i = 0; i < height * width; ++i) {
    const Index row = i / width;
    const double y = (static_cast<double>(row) + 0.5) / static_cast<double>(height);
    const double x = (static_cast<double>(i % width) + 0.5) / static_cast<double>(width);
    int region = y > 0.6 + (0.2 * x) ? 1 : 0;
    if (((x - 0.6) * (x - 0.6)) + ((y - 0.3) * (y - 0.3)) < 0.03) region = 2;
    picture.truth.push_back(region + 1);
    for (const int level : colors[region]) {
      picture.rgb.push_back(
          static_cast<std::uint8_t>(level + std::uniform_int_distribution(-noise, noise)(random)));
    }
  }
  return picture;
}

inline double share_equal(const std::vector<Label>& labels, const std::vector<Label>& truth) {
  double equal = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) equal += labels.at(i) == truth[i] ? 1 : 0;
  return equal / static_cast<double>(truth.size());
}

}  // namespace syncline::test
