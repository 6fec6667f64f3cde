#pragma once

// A user's cost, for the C++ compiler and for nvcc.

#include "syncline/inline_cost.hpp"

namespace syncline::test {

/// In two seconds, this is `acceleration() + goal({height, NAN})`, and the way of joint 1.
struct OwnCost {
  float height;

  SYNCLINE_HD float operator()(const RolloutState<2>& now) const {
    const float square =
        (now.acceleration[0] * now.acceleration[0]) + (now.acceleration[1] * now.acceleration[1]);
    const float miss = now.is_last ? now.position[0] - height : 0;
    return (((square / 2) + now.velocity[1]) * now.time_step) + (miss * miss);
  }
};

Cost inlined_by_nvcc(const OwnCost& cost);

}  // namespace syncline::test
