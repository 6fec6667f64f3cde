#pragma once

#include <variant>

#include "kernels/algebra/elementwise.hpp"
#include "kernels/algebra/products.hpp"

namespace syncline::detail {

/// Any operation on float64 matrices.
struct AlgebraKernel : std::variant<Multiply, MultiplySelf, ApplyTriangle, Factorize, Combine,
                                    Rescale, SumColumns, PickRows, ReadBlock> {
  using variant::variant;
};

}  // namespace syncline::detail
