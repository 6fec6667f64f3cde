#pragma once

#include "host/motion/recordings.hpp"

namespace syncline::detail {

/// Each basis's weights by locally weighted regression on the force that the recordings need.
Matrix regress_locally(const Spring& spring, const std::vector<Recording>& recordings);

}  // namespace syncline::detail
