#pragma once

// A GPU's side of code on packs of floats; see kernels/cpu/packs-inl.hpp for the other. Here a pack
// is one thread's number, and a warp's items run together.

#include "kernels/cuda/launch.cuh"
#include "syncline/detail/thread_packs.cuh"

namespace syncline::detail::in_warps {

__device__ inline void store_wide(Pack values, double* first) { *first = values; }
__device__ inline Pack count_from(int first) { return static_cast<float>(first); }

__device__ inline Pack least(Pack a, Pack b) { return fminf(a, b); }
__device__ inline Pack most(Pack a, Pack b) { return fmaxf(a, b); }
__device__ inline Pack if_less(Pack a, Pack b, Pack then, Pack otherwise) {
  return a < b ? then : otherwise;
}
__device__ inline Pack if_equal(Pack a, Pack b, Pack then, Pack otherwise) {
  return a == b ? then : otherwise;
}
__device__ inline bool any_at_most(Pack a, Pack b) {
  return __ballot_sync(whole_warp, a <= b) != 0;
}
__device__ inline Pack power_of_two(Pack exponent) { return exp2f(fmaxf(exponent, -100)); }

struct SineAndCosine {
  Pack sine;
  Pack cosine;
};

// On a GPU these take the hardware's approximations, which err by about 1e-6.
#ifdef __CUDA_ARCH__
__device__ inline Pack square_root(Pack x) { return x * rsqrtf(fmaxf(x, 1e-37F)); }
__device__ inline Pack logarithm(Pack x) { return __logf(x); }
__device__ inline SineAndCosine sine_and_cosine(Pack x) { return {__sinf(x), __cosf(x)}; }
#else
__device__ inline Pack square_root(Pack x) { return sqrtf(x); }
__device__ inline Pack logarithm(Pack x) { return logf(x); }
__device__ inline SineAndCosine sine_and_cosine(Pack x) {
  return {.sine = sinf(x), .cosine = cosf(x)};
}
#endif

}  // namespace syncline::detail::in_warps
