#pragma once

#include "syncline/dmp.hpp"

namespace syncline::detail {

/// Changes an acceleration so that the gap to the sphere closes no faster than a critically damped
/// spring of this angular frequency would close it. So the gap never becomes negative.
void avoid(const Sphere& obstacle, double frequency, const MovementState& state,
           std::span<double> acceleration);

}  // namespace syncline::detail
