#pragma once

// Code on packs has a number for each of several items. On a GPU, a pack is one thread's number.

#include <cuda_runtime.h>

#include "syncline/detail/host_device.hpp"

#define SYNCLINE_PACKS in_warps
#define SYNCLINE_PACKED __device__
#define SYNCLINE_ON_PACKS  // For lambdas.

namespace syncline::detail::in_warps {

using Pack = float;
inline constexpr int pack_width = 1;

__device__ inline Pack splat(float value) { return value; }
__device__ inline Pack load(const float* first) { return *first; }
__device__ inline void store(Pack values, float* first) { *first = values; }
__device__ inline Pack multiply_add(Pack a, Pack b, Pack c) { return fmaf(a, b, c); }

/// Four numbers that all items share, from a multiple of 16 bytes.
using SharedFour = Fixed<float, 4>;
__device__ inline SharedFour load_shared(const float* first) {
  const uint4 bits = __ldg(reinterpret_cast<const uint4*>(first));
  return {{__uint_as_float(bits.x), __uint_as_float(bits.y), __uint_as_float(bits.z),
           __uint_as_float(bits.w)}};
}

}  // namespace syncline::detail::in_warps
