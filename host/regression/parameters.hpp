#pragma once

#include <cmath>
#include <vector>

#include "syncline/kernel.hpp"

namespace syncline::detail {

/// A number of a kernel that tuning may change.
struct Parameter {
  Index factor;
  Index length;  ///< Its place among the factor's lengths, or -1 for the shape.
  double value;

  [[nodiscard]] bool is_shape() const { return length < 0; }
};

inline std::vector<Parameter> list_parameters(const Kernel& kernel) {
  std::vector<Parameter> all;
  for (Index f = 0; f < std::ssize(kernel.factors()); ++f) {
    const KernelFactor& factor = kernel.factors()[f];
    for (Index k = 0; k < std::ssize(factor.lengths) && !factor.fixed_lengths; ++k) {
      if (std::isfinite(factor.lengths[k]))
        all.push_back({.factor = f, .length = k, .value = factor.lengths[k]});
    }
    const bool has_shape = factor.kind != KernelKind::gaussian &&
                           factor.kind != KernelKind::matern && factor.shape > 0;
    if (has_shape && !factor.fixed_shape)
      all.push_back({.factor = f, .length = -1, .value = factor.shape});
  }
  return all;
}

}  // namespace syncline::detail
