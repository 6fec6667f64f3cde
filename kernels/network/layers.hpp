#pragma once

// The layers of small networks, and of banks of filters.

#include <cstdint>

#include "kernels/plane.hpp"

namespace syncline::detail {

/// A layer's outputs come in slabs of this many.
inline constexpr int slab_size = 16;
using Slab = Channels<slab_size>;

/// A convolution that repeats the border. An even side halves the resolution, and with a side of 1
/// it is a fully connected layer.
struct Convolve {
  Maps input;
  Maps output;
  const float* weights;  ///< side x side x inputs x outputs.
  const float* biases;
  int side;
  float least;  ///< Outputs are raised to this. 0 rectifies them.

  [[nodiscard]] static constexpr int stride(int side) { return 2 - (side % 2); }
  /// The first row or column of the input that one of the output reads.
  [[nodiscard]] SYNCLINE_HD int origin(int position) const {
    return (position * stride(side)) - ((side - 1) / 2);
  }

  /// The threads of a warp share a slab, and so each load of its weights.
  [[nodiscard]] SYNCLINE_HD Index count() const {
    return output.extent.area() * (output.channels / slab_size);
  }

  SYNCLINE_HD void operator()(Index i) const {
    const Index pixel = i % output.extent.area();
    const Index first = i / output.extent.area() * slab_size;
    const int top = origin(static_cast<int>(pixel / output.extent.width));
    const int left = origin(static_cast<int>(pixel % output.extent.width));
    Slab sums = *reinterpret_cast<const Slab*>(biases + first);
    const float* row = weights + first;
    for (int tap = 0; tap < side * side; ++tap) {
      const float* values = input.clamped(top + (tap / side), left + (tap % side));
      for (int c = 0; c < input.channels; ++c, row += output.channels) {
        const Slab factors = *reinterpret_cast<const Slab*>(row);
        sums = sums + (factors * values[c]);
      }
    }
    for (float& sum : sums.values) sum = std::max(sum, least);
    *reinterpret_cast<Slab*>(output.at(pixel) + first) = sums;
  }
};

/// Adds maps of half the resolution.
struct AddEnlarged {
  Maps coarse;
  Maps fine;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return fine.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    auto* sums = reinterpret_cast<Slab*>(fine.at(y, x));
    const auto* added = reinterpret_cast<const Slab*>(coarse.at(y / 2, x / 2));
    for (int k = 0; k < fine.channels / slab_size; ++k) sums[k] = sums[k] + added[k];
  }
};

/// Finds each pixel's largest channel; of equal ones, the first.
struct FindLargest {
  Maps scores;
  std::int32_t* largest;

  [[nodiscard]] SYNCLINE_HD Index count() const { return scores.extent.area(); }

  SYNCLINE_HD void operator()(Index pixel) const {
    const float* values = scores.at(pixel);
    const float top = largest_of(values, scores.channels);
    std::int32_t first = scores.channels - 1;
    for (int c = 0; c < scores.channels; ++c)
      first = std::min(first, values[c] == top ? c : scores.channels);
    largest[pixel] = first;
  }

  SYNCLINE_HD static float largest_of(const float* values, int count) {
    const auto* slabs = reinterpret_cast<const Slab*>(values);
    Slab tops = slabs[0];
    for (int k = 1; k < count / slab_size; ++k) tops = tops.max(slabs[k]);
    const Channels<8> half = tops.part<8>(0).max(tops.part<8>(8));
    const Channels<4> last = half.part<4>(0).max(half.part<4>(4));
    const float low_half = std::max(last[0], last[1]);
    const float high_half = std::max(last[2], last[3]);
    return std::max(low_half, high_half);
  }
};

/// Makes each pixel's channels count from its largest, and no further down than `depth`.
struct LevelScores {
  Maps scores;
  float depth;

  [[nodiscard]] SYNCLINE_HD Index count() const { return scores.extent.area(); }

  SYNCLINE_HD void operator()(Index pixel) const {
    float* values = scores.at(pixel);
    const float top = FindLargest::largest_of(values, scores.channels);
    for (int c = 0; c < scores.channels; ++c) values[c] = std::max(values[c] - top, -depth);
  }
};

}  // namespace syncline::detail
