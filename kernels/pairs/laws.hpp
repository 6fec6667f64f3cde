#pragma once

// The Gestalt laws, each as a factor on a list of pairs.

#include "kernels/pairs/arcs.hpp"
#include "kernels/pairs/links.hpp"

namespace syncline::detail {

/// A Gaussian of the distance between two points, and 0 beyond the reach.
struct MultiplyByNearness {
  Links links;
  const double* points;  ///< In standard deviations.
  Index dimensions;
  double reach;

  [[nodiscard]] SYNCLINE_HD Index count() const { return links.count; }

  SYNCLINE_HD void operator()(Index link) const {
    const double* a = points + (links.first(link) * dimensions);
    const double* b = points + (links.second(link) * dimensions);
    double square = 0;
    for (Index k = 0; k < dimensions; ++k) square += (a[k] - b[k]) * (a[k] - b[k]);
    links.values[link] *= square < reach * reach ? std::exp(static_cast<float>(-square / 2)) : 0;
  }
};

/// Gaussians of how far two oriented elements are from lying on a circle, and of how that turns.
struct MultiplyByContinuation {
  Links links;
  const Edgel* edgels;
  float tolerance;
  float bend;

  [[nodiscard]] SYNCLINE_HD Index count() const { return links.count; }

  SYNCLINE_HD void operator()(Index link) const {
    const auto [first, second] =
        chord_angles(edgels[links.first(link)], edgels[links.second(link)]);
    const float skew = (first + second) / tolerance;
    const float turn = (first - second) / bend;
    links.values[link] *= std::exp(-((skew * skew) + (turn * turn)) / 2);
  }
};

/// Adds the source to the target, or multiplies that by it.
struct CombineValues {
  Index size;
  const float* source;
  bool multiplies;
  float* target;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index i) const {
    target[i] = multiplies ? target[i] * source[i] : target[i] + source[i];
  }
};

struct FillValues {
  Index size;
  float value;
  float* target;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }
  SYNCLINE_HD void operator()(Index i) const { target[i] = value; }
};

}  // namespace syncline::detail
