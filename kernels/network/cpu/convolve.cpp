// A convolution that keeps the sums of several pixels in registers.

#include "kernels/network/cpu/convolve.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/network/cpu/convolve.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <array>

#include "kernels/cpu/launch.hpp"
#include "kernels/grouping/cpu/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {
namespace {

// AVX-512 has twice the registers of the others.
constexpr bool has_many_registers = lanes == slab_size;
constexpr int block_pixels = has_many_registers ? 8 : 6;
constexpr int stretch_pixels = 24 * block_pixels;

template <int Vectors>
using Sums = std::array<std::array<Floats, Vectors>, block_pixels>;

template <int Vectors>
HWY_INLINE void accumulate(const std::array<const float*, block_pixels>& values, int count,
                           const float* weights, Index outputs, Sums<Vectors>& sums) {
  for (Index c = 0; c < count; ++c, weights += outputs) {
    std::array<Floats, Vectors> factors;
#pragma GCC unroll 3
    for (int v = 0; v < Vectors; ++v) factors[v] = load(weights + (v * lanes));
#pragma GCC unroll 8
    for (int p = 0; p < block_pixels; ++p) {
      const Floats value = splat(values[p][c]);
#pragma GCC unroll 3
      for (int v = 0; v < Vectors; ++v) sums[p][v] = hn::MulAdd(value, factors[v], sums[p][v]);
    }
  }
}

/// `Vectors` of outputs from `first`, for the pixels from `x`.
template <int Vectors>
HWY_INLINE void convolve_block(const Convolve& kernel, int y, int x, Index first) {
  const auto& [input, output, weights, biases, side, least] = kernel;
  Sums<Vectors> sums;
  std::array<int, block_pixels> lefts{};
#pragma GCC unroll 8
  for (int p = 0; p < block_pixels; ++p) {
    lefts[p] = kernel.origin(std::min(x + p, output.extent.width - 1));
#pragma GCC unroll 3
    for (int v = 0; v < Vectors; ++v) sums[p][v] = load(biases + first + (v * lanes));
  }
  // Away from the border, the taps of a row are one run of values.
  const bool inside = lefts.front() >= 0 && lefts.back() + side <= input.extent.width;
  const int run = inside ? side : 1;
  for (int down = 0; down < side; ++down) {
    const float* row = input.clamped(kernel.origin(y) + down, 0);
    for (int across = 0; across < side; across += run) {
      std::array<const float*, block_pixels> values;
#pragma GCC unroll 8
      for (int p = 0; p < block_pixels; ++p) {
        const Index column =
            inside ? lefts[p] : std::clamp(lefts[p] + across, 0, input.extent.width - 1);
        values[p] = row + (column * input.channels);
      }
      const Index tap = (down * side) + across;
      accumulate<Vectors>(values, run * input.channels,
                          weights + (tap * input.channels * output.channels) + first,
                          output.channels, sums);
    }
  }
#pragma GCC unroll 8
  for (int p = 0; p < block_pixels; ++p) {
    float* target = output.at(y, std::min(x + p, output.extent.width - 1)) + first;
#pragma GCC unroll 3
    for (int v = 0; v < Vectors; ++v)
      store(hn::Max(sums[p][v], splat(least)), target + (v * lanes));
  }
}

template <int Vectors>
HWY_NOINLINE void convolve_stretch(const Convolve kernel, int y, int left, Index first) {
  const int right = std::min(left + stretch_pixels, kernel.output.extent.width);
  for (int x = left; x < right; x += block_pixels) convolve_block<Vectors>(kernel, y, x, first);
}

/// Returns how many outputs it has done.
Index convolve_some(const Convolve& kernel, int y, int left, Index first) {
  if constexpr (has_many_registers) {
    const Index vectors = (kernel.output.channels - first) / lanes;
    if (vectors == 1) convolve_stretch<1>(kernel, y, left, first);
    if (vectors == 3) convolve_stretch<3>(kernel, y, left, first);
    if (vectors == 1 || vectors == 3) return vectors * lanes;
  }
  convolve_stretch<2>(kernel, y, left, first);
  return 2 * lanes;
}

void convolve_all(const Threads& threads, const Convolve& kernel) {
  const Index per_row = ceil_div(kernel.output.extent.width, stretch_pixels);
  const Index count = kernel.output.extent.height * per_row;
  threads.for_ranges(count, grain_for(threads, count, 2), [&](Range stretches) HWY_ATTR {
    for (Index i = stretches.begin; i < stretches.end; ++i) {
      const auto left = static_cast<int>(i % per_row * stretch_pixels);
      for (Index first = 0; first < kernel.output.channels;) {
        first += convolve_some(kernel, static_cast<int>(i / per_row), left, first);
      }
    }
  });
}

}  // namespace
}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace syncline::detail {

HWY_EXPORT(convolve_all);

void convolve(const Threads& threads, const Convolve& kernel) {
  HWY_DYNAMIC_DISPATCH(convolve_all)(threads, kernel);
}

}  // namespace syncline::detail
#endif
