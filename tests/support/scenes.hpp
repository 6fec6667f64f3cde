#pragma once

// Grey images of textures, cells and lines, with known groups.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "syncline/image.hpp"

namespace syncline::test {

struct Scene {
  Index height;
  Index width;
  std::vector<float> greys{};
  std::vector<Label> truth{};  ///< 0 for the ground.

  [[nodiscard]] ImageView view() const { return image_view(greys.data(), height, width, 1); }
};

/// `pixel(y, x)` gives a grey and a label.
inline Scene draw(Index height, Index width, float noise,
                  const std::function<std::pair<double, Label>(double, double)>& pixel) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  Scene scene{.height = height, .width = width};
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      const auto [grey, label] = pixel(static_cast<double>(y), static_cast<double>(x));
      scene.greys.push_back(static_cast<float>(grey) + (noise * normal(random)));
      scene.truth.push_back(label);
    }
  }
  return scene;
}

/// Up to three gratings of one mean grey: a disc, and two sides of a slanted line.
inline Scene gratings(Index side, int count) {
  return draw(side, side + 13, 0.06F, [=](double y, double x) {
    const auto size = static_cast<double>(side);
    Label label = count > 1 && x > (0.3 * size) + (0.4 * y) ? 2 : 1;
    if (count > 2 && std::hypot(y - (0.5 * size), x - (0.5 * size)) < 0.25 * size) label = 3;
    const std::array phases{1.1 * x, 0.8 * (x + y), 0.5 * y};
    return std::pair(0.5 + (0.2 * std::sin(phases[label - 1])), label);
  });
}

/// Twelve bright cells in three rows. Those of the middle row overlap.
inline Scene cells(double diameter, float noise = 0.02F) {
  return draw(
      std::lround(5.5 * diameter), std::lround(7.3 * diameter), noise, [=](double y, double x) {
        double nearest = 0.5;
        Label label = 0;
        for (int i = 0; i < 12; ++i) {
          const int row = i / 4;
          const double pitch = row == 1 ? 0.9 : 1.7;
          const double distance =
              std::hypot((y / diameter) - 1 - (1.7 * row), (x / diameter) - 1 - (pitch * (i % 4)));
          if (distance < nearest) std::tie(nearest, label) = std::pair(distance, i + 1);
        }
        return std::pair(label > 0 ? 0.8 - (nearest * nearest) : 0.1, label);
      });
}

/// Two dark circles that cross, and short strokes in the corners.
inline Scene line_drawing() {
  return draw(150, 201, 0.01F, [](double y, double x) {
    const std::array distances{std::fabs(std::hypot(y - 70, x - 75) - 55),
                               std::fabs(std::hypot(y - 80, x - 135) - 45),
                               std::hypot(y - 8, std::fmax(std::fabs(x - 180) - 4, 0)),
                               std::hypot(x - 9, std::fmax(std::fabs(y - 138) - 4, 0))};
    const auto* nearest = std::ranges::min_element(distances);
    const auto index = static_cast<Label>(nearest - distances.begin());
    return std::pair(0.9 - (0.7 * std::clamp(1.5 - *nearest, 0.0, 1.0)),
                     *nearest < 1 && index < 2 ? index + 1 : 0);
  });
}

}  // namespace syncline::test
