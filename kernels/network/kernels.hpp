#pragma once

#include <variant>

#include "kernels/network/layers.hpp"
#include "kernels/network/training.hpp"

namespace syncline::detail {

/// Any kernel of the network family.
struct NetworkKernel : std::variant<Convolve, AddEnlarged, FindLargest, LevelScores, DrawBatch,
                                    NarrowRows, LogisticErrors, SquaredErrors, SumGradients,
                                    TransposeWeights, GateErrors, AdamStep> {
  using variant::variant;
};

}  // namespace syncline::detail
