#pragma once

#include <vector>

#include "syncline/array.hpp"

namespace syncline::detail {

/// The way from the caller's data to numbers around 0 and of a size near 1, which float32 holds
/// well.
struct DataFrame {
  std::vector<double> centres;
  std::vector<double> scales;
  double error_unit = 1;  ///< Of a squared error.

  /// Unless it `standardizes`, all columns share a scale. Far outliers move neither.
  static DataFrame of(const Matrix& y, bool standardizes);

  [[nodiscard]] Matrix own(Matrix given) const;
  [[nodiscard]] Matrix given(Matrix own) const;
};

/// At most a twentieth of the centred rows, which lie far out, and alone or beyond a wide gap.
std::vector<Index> find_outliers(const Matrix& y);

}  // namespace syncline::detail
