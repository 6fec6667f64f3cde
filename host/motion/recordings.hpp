#pragma once

#include <vector>

#include "host/motion/primitive.hpp"

namespace syncline::detail {

/// A demonstration, ready for regression.
struct Recording {
  std::vector<double> times;   ///< In durations, from 0.
  std::vector<double> shares;  ///< Of the time that each sample stands for. All sum to 1.
  Matrix offsets;              ///< Of the channels from the goal.
};

/// Checks them, and sets all of the primitive but its spring, its weights and its approach.
std::vector<Recording> prepare_recordings(const std::vector<Demonstration>& demonstrations,
                                          std::optional<double> period, Primitive& primitive);

}  // namespace syncline::detail
