#pragma once

// What code needs in order to compile for both the host and the device.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "syncline/array.hpp"
#include "syncline/detail/host_device.hpp"

// Marks a short loop of independent iterations: vector lanes on the CPU, registers on the GPU.
// GCC would unroll it first, and then fail to vectorise it.
#ifdef __CUDACC__
#define SYNCLINE_LANES SYNCLINE_UNROLL
#else
#define SYNCLINE_LANES _Pragma("GCC unroll 1")
#endif

// The same for a loop with a large body, whose arrays would not fit a GPU's registers anyway.
#ifdef __CUDA_ARCH__
#define SYNCLINE_ROLLED_LANES _Pragma("unroll 1")
#else
#define SYNCLINE_ROLLED_LANES SYNCLINE_LANES
#endif

// Marks a loop of a few iterations whose vectorization would only add code and compile time.
#if defined(__CUDACC__) || defined(__clang__)
#define SYNCLINE_SCALAR_LOOP SYNCLINE_ROLLED_LANES
#else
#define SYNCLINE_SCALAR_LOOP _Pragma("GCC novector")
#endif

namespace syncline::detail {

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// The indices from `begin` up to, but without, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr bool contains(Index i) const { return i >= begin && i < end; }
  [[nodiscard]] constexpr Range shifted(Index offset) const {
    return {.begin = begin + offset, .end = end + offset};
  }
};

SYNCLINE_HD inline std::int32_t float_bits(float value) {
  std::int32_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

SYNCLINE_HD inline float bits_float(std::int32_t bits) {
  float value = 0;
  std::memcpy(&value, &bits, sizeof(bits));
  return value;
}

/// `condition ? a : b` for a condition as good as random, on which GCC would branch.
SYNCLINE_HD inline float blend(bool condition, float a, float b) {
  const auto mask = static_cast<std::uint32_t>(condition ? -1 : 0);
  return bits_float(static_cast<std::int32_t>((static_cast<std::uint32_t>(float_bits(a)) & mask) |
                                              (static_cast<std::uint32_t>(float_bits(b)) & ~mask)));
}

/// Starts loading what the CPU will need soon. A GPU has other threads to run meanwhile.
SYNCLINE_HD inline void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
#endif
}

// Only integers have atomics here: their results do not depend on the order of the threads.

SYNCLINE_HD inline void atomic_add(std::int32_t& target, std::int32_t value) {
#ifdef __CUDA_ARCH__
  atomicAdd(&target, value);
#else
  std::atomic_ref(target).fetch_add(value, std::memory_order_relaxed);
#endif
}

SYNCLINE_HD inline void atomic_increment(std::int32_t& target) { atomic_add(target, 1); }

/// Stores `value` if the target holds `expected`. Returns what it held.
SYNCLINE_HD inline std::int32_t atomic_replace(std::int32_t& target, std::int32_t expected,
                                               std::int32_t value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(&target, expected, value);
#else
  std::atomic_ref(target).compare_exchange_strong(expected, value, std::memory_order_relaxed);
  return expected;
#endif
}

/// Reads what other threads may be writing.
template <class T>
SYNCLINE_HD T atomic_read(T& source) {
#ifdef __CUDA_ARCH__
  return *static_cast<volatile T*>(&source);
#else
  return std::atomic_ref(source).load(std::memory_order_relaxed);
#endif
}

/// Writes what other threads may be reading or writing.
template <class T>
SYNCLINE_HD void atomic_write(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(&target) = value;
#else
  std::atomic_ref(target).store(value, std::memory_order_relaxed);
#endif
}

SYNCLINE_HD inline void atomic_raise(std::int32_t& target, std::int32_t value) {
#ifdef __CUDA_ARCH__
  atomicMax(&target, value);
#else
  for (std::int32_t seen = atomic_read(target); seen < value;) {
    seen = atomic_replace(target, seen, value);
  }
#endif
}

SYNCLINE_HD inline void atomic_lower(std::int32_t& target, std::int32_t value) {
#ifdef __CUDA_ARCH__
  atomicMin(&target, value);
#else
  const std::atomic_ref shared(target);
  std::int32_t seen = shared.load(std::memory_order_relaxed);
  while (value < seen && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
#endif
}

/// The threads that share one item of a team kernel: a warp on a GPU, and this on the CPU.
/// Every member must reach each reduction, and gets its result.
struct SoloTeam {
  static constexpr int size = 1;
  static constexpr int lane = 0;

  template <class T, class Combine>
  static constexpr T reduce(T value, Combine /*combine*/) {
    return value;
  }

  /// Waits for the team, after which each member sees what the others wrote.
  static constexpr void sync() {}
};

template <class Team, class T>
SYNCLINE_HD T team_sum(const Team& team, T value) {
  return team.reduce(value, [](T a, T b) { return a + b; });
}

template <class Team, class T>
SYNCLINE_HD T team_min(const Team& team, T value) {
  return team.reduce(value, [](T a, T b) { return b < a ? b : a; });
}

template <class Team, class T>
SYNCLINE_HD T team_max(const Team& team, T value) {
  return team.reduce(value, [](T a, T b) { return a < b ? b : a; });
}

/// The sum of `term(k)` for k below `count`. A team of one adds in vector lanes.
template <class T, class Team, class Term>
SYNCLINE_HD T sum_terms(const Team& team, Index count, const Term& term) {
  constexpr int width = Team::size == 1 ? 8 : 1;
  std::array<T, width> parts{};
  Index k = team.lane;
  for (; k + width <= count; k += Index{width} * Team::size) {
    SYNCLINE_LANES
    for (int i = 0; i < width; ++i) parts[i] += term(k + i);
  }
  T sum = 0;
  for (; k < count; ++k) sum += term(k);
  for (int i = 0; i < width; ++i) sum += parts[i];
  return team_sum(team, sum);
}

// A kernel is a struct of arguments. One with a call operator in any of these three shapes runs on
// every back end as it is. One without needs a `launch` overload in each.

/// Called once for each index below `count()`.
template <class K>
concept ElementKernel = requires(const K& kernel, Index i) {
  { kernel.count() } -> std::convertible_to<Index>;
  kernel(i);
};

/// Called by a whole team for each index below `count()`.
template <class K>
concept TeamKernel = requires(const K& kernel, SoloTeam team, Index i) {
  { kernel.count() } -> std::convertible_to<Index>;
  kernel(team, i);
};

/// Called once for each pixel of `extent()`, with its row and column.
template <class K>
concept PixelKernel = requires(const K& kernel, int y, int x) {
  kernel.extent();
  kernel(y, x);
};

}  // namespace syncline::detail
