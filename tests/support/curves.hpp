#pragma once

// Oriented elements with known contours. The benchmarks use them too.

#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "tests/support/problems.hpp"

namespace syncline::test {

struct Curves {
  std::vector<double> rows;
  std::vector<Label> truth;

  void add(double x, double y, double angle, Label label) {
    rows.insert(rows.end(), {x, y, angle});
    truth.push_back(label);
  }

  /// This share of an ellipse whose height is `squash` times its width.
  void add_ellipse(double x, double y, double radius, int count, double squash = 1,
                   double share = 1) {
    const Label label = truth.empty() ? 0 : std::ranges::max(truth) + 1;
    for (int i = 0; i < count; ++i) {
      const double t = 2 * std::numbers::pi * share * i / count;
      add(x + (radius * std::cos(t)), y + (squash * radius * std::sin(t)),
          std::atan2(squash * std::cos(t), -std::sin(t)), label);
    }
  }

  /// Shakes what is there, and strews clutter over a square of 512.
  void disturb(int clutter, unsigned seed) {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i] += normal(random) * (i % 3 == 2 ? 0.05 : 0.5);
    std::uniform_real_distribution<double> uniform;
    for (int i = 0; i < clutter; ++i) {
      const double x = 512 * uniform(random);
      const double y = 512 * uniform(random);
      add(x, y, std::numbers::pi * uniform(random), ground_label);
    }
  }

  [[nodiscard]] EdgeView view() const { return edge_view(rows.data(), std::ssize(truth)); }
};

/// Five crossing circles of 60 elements, in three times as much clutter.
inline Curves crossing_circles(unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> centre(170, 342);
  Curves curves;
  for (int i = 0; i < 5; ++i) {
    const double x = centre(random);
    const double y = centre(random);
    curves.add_ellipse(x, y, std::uniform_real_distribution<double>(60, 160)(random), 60);
  }
  curves.disturb(900, seed);
  return curves;
}

/// The F1 score of telling the figure from the ground.
inline double figure_score(std::span<const Label> labels, std::span<const Label> truth) {
  double both = 0;
  double either = 0;
  for (std::size_t r = 0; r < truth.size(); ++r) {
    const int count = int{labels[r] != ground_label} + int{truth[r] != ground_label};
    both += count == 2 ? 2 : 0;
    either += count;
  }
  return both / either;
}

}  // namespace syncline::test
