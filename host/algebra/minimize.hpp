#pragma once

#include <functional>
#include <span>
#include <vector>

namespace syncline::detail {

/// Returns the value at a point, and writes its gradient.
using Objective = std::function<double(std::span<const double> point, std::span<double> gradient)>;

struct Box {
  std::vector<double> low;
  std::vector<double> high;
};

struct Minimum {
  std::vector<double> point;
  double value = 0;
  int evaluations = 0;
  bool converged = true;
};

/// A local minimum within the box, by L-BFGS-B. It stops when a few steps gain less than
/// `tolerance`.
Minimum minimize(const Objective& objective, std::vector<double> start, const Box& box,
                 double tolerance, int max_evaluations);

/// The highest point of a function of one number: on a grid of this spacing, and then between its
/// neighbours. The function may be -infinity where it cannot be computed.
double maximize_on_line(const std::function<double(double)>& function, double low, double high,
                        double spacing);

}  // namespace syncline::detail
