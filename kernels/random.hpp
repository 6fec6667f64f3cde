#pragma once

// Counter-based random numbers: a draw depends on the seed, the stream and an index, and never on
// which thread or device makes it.

#include <cstdint>
#include <numbers>

#include "kernels/portable.hpp"

#define R123_CUDA_DEVICE SYNCLINE_HD
#define R123_USE_SSE 0
#include <Random123/philox.h>

namespace syncline::detail {

/// The random numbers of one index.
class Draws {
 public:
  SYNCLINE_HD Draws(std::uint64_t seed, std::uint32_t stream, Index index)
      : key_{{low(seed), high(seed)}},
        counter_{{low(static_cast<std::uint64_t>(index)), high(static_cast<std::uint64_t>(index)),
                  stream, 0}} {}

  /// Uniform in [0, 1).
  SYNCLINE_HD float uniform() { return static_cast<float>(next() >> 8U) * 0x1p-24F; }

  /// Uniform among the integers in [0, limit).
  SYNCLINE_HD std::int32_t below(Index limit) {
    return static_cast<std::int32_t>(high(next() * static_cast<std::uint64_t>(limit)));
  }

  /// With the mean 0 and the variance 1.
  SYNCLINE_HD double normal() {
    const double radius = std::sqrt(-2 * std::log((next() + 0.5) * 0x1p-32));
    return radius * std::cos(std::numbers::pi * next() * 0x1p-31);
  }

  /// 64 random bits.
  SYNCLINE_HD std::uint64_t bits() {
    const std::uint64_t first = next();
    return (first << 32U) | next();
  }

 private:
  static constexpr std::uint32_t low(std::uint64_t v) { return static_cast<std::uint32_t>(v); }
  static constexpr std::uint32_t high(std::uint64_t v) { return low(v >> 32U); }

  SYNCLINE_HD std::uint32_t next() {
    ++counter_.v[3];
    return philox4x32_R(10, counter_, key_).v[0];
  }

  philox4x32_key_t key_;
  philox4x32_ctr_t counter_;
};

/// The random numbers of one kernel launch.
struct RandomStream {
  std::uint64_t seed = 0;
  std::uint32_t stream = 0;

  [[nodiscard]] SYNCLINE_HD Draws at(Index index) const { return {seed, stream, index}; }

  /// Above 0 and up to 1, from one call of Philox. Its authors know no flaw from 8 rounds.
  [[nodiscard]] SYNCLINE_HD std::array<float, 4> four_uniforms(Index index) const {
    const auto word = [](std::uint64_t v, unsigned at) {
      return static_cast<std::uint32_t>(v >> at);
    };
    const philox4x32_ctr_t bits = philox4x32_R(8, {{word(index, 0), word(index, 32), stream, 0}},
                                               {{word(seed, 0), word(seed, 32)}});
    const auto uniform = [](std::uint32_t v) {
      return static_cast<float>(static_cast<std::int32_t>((v >> 8U) + 1)) * 0x1p-24F;
    };
    return {uniform(bits.v[0]), uniform(bits.v[1]), uniform(bits.v[2]), uniform(bits.v[3])};
  }
};

/// 32 well-mixed bits of a counter, for loops that cannot afford Philox. The counter should start
/// from a draw.
constexpr std::uint32_t quick_bits(std::uint64_t counter) {
  std::uint64_t bits = counter * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93U;
  return static_cast<std::uint32_t>(bits >> 32U);
}

/// Exponentially distributed with a mean of about 1. A float's bits are its logarithm, to 0.06.
SYNCLINE_HD inline float quick_exponential(std::uint64_t counter) {
  const auto uniform = static_cast<float>(static_cast<std::int32_t>(quick_bits(counter) >> 1U) | 1);
  constexpr std::int32_t bits_of_limit = 0x4f000000;  // 2^31.
  return static_cast<float>(bits_of_limit - float_bits(uniform)) *
         (std::numbers::ln2_v<float> * 0x1p-23F);
}

/// Hands a driver a new stream for each launch.
class RandomSource {
 public:
  explicit RandomSource(std::uint64_t seed) : seed_(seed) {}
  RandomStream next() { return {.seed = seed_, .stream = streams_++}; }

 private:
  std::uint64_t seed_;
  std::uint32_t streams_ = 0;
};

}  // namespace syncline::detail
