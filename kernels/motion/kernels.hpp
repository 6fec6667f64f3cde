#pragma once

#include <variant>

#include "kernels/motion/update.hpp"

namespace syncline::detail {

/// Any kernel of the motion family.
struct MotionKernel
    : std::variant<RollOut, SumCostsToGo, Shortlist, KeepElites, WeighPolicies, SumNoise,
                   SumForceNoise, CreditBases, MoveMean, SumNoiseProducts, AdaptCovariance> {
  using variant::variant;
};

}  // namespace syncline::detail
