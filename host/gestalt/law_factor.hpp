#pragma once

#include <functional>
#include <variant>
#include <vector>

#include "host/pairs/neighbours.hpp"
#include "kernels/pairs/arcs.hpp"

namespace syncline::detail {

/// A Gaussian of the distance between points, which are in standard deviations.
struct Nearness {
  Points points;
  double reach;  ///< It is 0 from here on.
};

struct Continuation {
  std::vector<Edgel> edgels;
  float tolerance;
  float bend;
};

using PairFunction = std::function<double(Index, Index)>;

struct LawFactor {
  Index size;
  std::variant<Nearness, Continuation, PairFunction> rule;
};

}  // namespace syncline::detail
