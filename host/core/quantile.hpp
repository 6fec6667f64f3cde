#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace syncline::detail {

/// The value that this share of the others lie below. Reorders them. There must be some.
template <class T>
T quantile(std::vector<T>& values, double share) {
  const auto position =
      values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, position);
  return *position;
}

}  // namespace syncline::detail
