#pragma once

#include <vector>

#include "kernels/reservoir/decorrelation.hpp"
#include "syncline/reservoir.hpp"

namespace syncline::detail {

struct BpdcParameters {
  double learning_rate;
  double time_step;
  double regularization;
};

/// What changes from step to step.
struct BpdcState {
  ReservoirState state;
  Matrix weights;
  std::vector<Decorrelate::Neuron> neurons;
};

}  // namespace syncline::detail
