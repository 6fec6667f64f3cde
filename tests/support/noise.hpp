#pragma once

#include <cstdint>

#include "syncline/array.hpp"

namespace syncline::test {

/// Nearly normal, with a deviation of 1, and quick enough for billions: the sum of a hash's bytes.
inline float bell_noise(unsigned seed, Index index) {
  std::uint64_t bits =
      (static_cast<std::uint64_t>(index) + (std::uint64_t{seed} << 52U) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  constexpr std::uint64_t even_bytes = 0x00ff00ff00ff00ffU;
  const std::uint64_t pairs = (bits & even_bytes) + ((bits >> 8U) & even_bytes);
  return (static_cast<float>((pairs * 0x0001000100010001U) >> 48U) - 1020) / 209;
}

}  // namespace syncline::test
