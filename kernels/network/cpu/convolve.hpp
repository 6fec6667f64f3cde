#pragma once

#include "kernels/cpu/threads.hpp"
#include "kernels/network/layers.hpp"

namespace syncline::detail {

void convolve(const Threads& threads, const Convolve& kernel);

}  // namespace syncline::detail
