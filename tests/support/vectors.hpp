#pragma once

// Feature vectors with known answers. The benchmarks use them too.

#include <cmath>
#include <random>
#include <vector>

#include "tests/support/noise.hpp"
#include "tests/support/problems.hpp"

namespace syncline::test {

struct Vectors {
  Index count;
  Index dimensions;
  std::vector<float> elements = std::vector<float>(count * dimensions);

  float& operator()(Index r, Index k) { return elements[(r * dimensions) + k]; }
  float operator()(Index r, Index k) const { return elements[(r * dimensions) + k]; }
  [[nodiscard]] FeatureView view() const {
    return feature_view(elements.data(), count, dimensions);
  }
};

/// The k-th group's share falls as k to the power of -1.5: of 80, the first has 700 times the
/// last's.
inline std::vector<Label> uneven_groups(Index count, int groups, unsigned seed) {
  std::vector<double> shares(groups);
  for (int k = 0; k < groups; ++k) shares[k] = std::pow(k + 1, -1.5);
  std::discrete_distribution<Label> draw(shares.begin(), shares.end());
  std::mt19937 random(seed);
  std::vector<Label> truth(count);
  for (Label& label : truth) label = draw(random);
  return truth;
}

/// Each group's random centre, plus noise and a component that all share, at these multiples of the
/// centres' size.
inline Vectors planted_vectors(std::span<const Label> truth, Index dimensions, float noise,
                               float common = 0) {
  Vectors x{.count = std::ssize(truth), .dimensions = dimensions};
  for (Index r = 0; r < x.count; ++r) {
    for (Index k = 0; k < dimensions; ++k) {
      x(r, k) = bell_noise(1, (truth[r] * dimensions) + k) +
                (noise * bell_noise(2, (r * dimensions) + k)) + (common * bell_noise(3, k));
    }
  }
  return x;
}

/// The matrix that Syncline never forms.
inline Square<> cosine_matrix(const Vectors& x, double separation) {
  const auto dot = [&](Index a, Index b) {
    double sum = 0;
    for (Index k = 0; k < x.dimensions; ++k) sum += double{x(a, k)} * x(b, k);
    return sum;
  };
  std::vector<double> lengths(x.count);
  for (Index r = 0; r < x.count; ++r) lengths[r] = std::max(std::sqrt(dot(r, r)), 1e-100);
  return symmetric(x.count, [&](Index a, Index b) {
    return (dot(a, b) / lengths[a] / lengths[b]) - separation;
  });
}

}  // namespace syncline::test
