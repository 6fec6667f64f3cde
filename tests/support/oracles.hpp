#pragma once

// What several suites check results against. None of it shares code with the library.

#include <Eigen/Core>
#include <bit>
#include <cmath>
#include <span>

#include "tests/support/problems.hpp"

namespace syncline::test {

inline Half reference_half(float value) {
  return {std::bit_cast<std::uint16_t>(Eigen::half(value))};
}

template <class T>
double support_of(const Square<T>& f, std::span<const Label> labels) {
  double support = 0;
  for (Index a = 0; a < f.size; ++a) {
    for (Index b = a + 1; b < f.size; ++b) {
      if (labels[a] == labels[b] && labels[a] != ground_label) support += f(a, b);
    }
  }
  return support;
}

/// A matrix whose entries need the given storage, and fit it exactly.
inline Square<> matrix_for(Storage storage, Index size, unsigned seed) {
  return gaussian_matrix(size, seed).map([=](float value) {
    if (storage == Storage::int8) return std::clamp(std::round(60 * value), -127.0F, 127.0F);
    return storage == Storage::float16 ? static_cast<float>(Eigen::half(value)) : value;
  });
}

}  // namespace syncline::test
