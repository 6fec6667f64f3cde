#pragma once

#include "kernels/cpu/threads.hpp"
#include "kernels/reservoir/kernels.hpp"

namespace syncline::detail {

/// The floats that a lane needs while it runs.
constexpr Index lane_scratch(const StateShape& shape, Index signals) {
  constexpr Index line = 16;
  return round_up(shape.size(), line) + (2 * round_up(signals, line));
}

/// Runs a `Drive` of one lane on the calling thread, and allocates nothing.
void drive_alone(const ReservoirKernel& drive, float* scratch);

/// Runs a `Drive`. A lane's result does not depend on the other lanes, or on the threads.
void drive_on(const Threads& threads, const ReservoirKernel& drive);

}  // namespace syncline::detail
