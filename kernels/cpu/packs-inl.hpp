// The CPU's side of code on packs of floats; see kernels/cuda/packs.cuh for the other. A pack has
// a number for each of several items, and here is two vectors. Highway includes this once for each
// instruction set.

#if defined(SYNCLINE_PACKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SYNCLINE_PACKS_INL
#undef SYNCLINE_PACKS_INL
#else
#define SYNCLINE_PACKS_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <span>

#define SYNCLINE_PACKS HWY_NAMESPACE
#define SYNCLINE_PACKED HWY_ATTR
#define SYNCLINE_ON_PACKS HWY_ATTR  // For lambdas.

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using PackTag = hn::CappedTag<float, 16>;
using PackHalf = hn::Vec<PackTag>;
inline constexpr int half_width = hn::MaxLanes(PackTag{});
inline constexpr int pack_width = 2 * half_width;

/// Two vectors, so that each number that the items share is loaded half as often.
struct Pack {
  Pack() = default;
  Pack(PackHalf first, PackHalf second) : low(first), high(second) {}
  // GCC's own copy would go through the stack, 16 bytes at a time.
  // NOLINTBEGIN(modernize-use-equals-default,bugprone-unhandled-self-assignment)
  Pack(const Pack& other) : low(other.low), high(other.high) {}
  Pack& operator=(const Pack& other) {
    low = other.low;
    high = other.high;
    return *this;
  }
  // NOLINTEND(modernize-use-equals-default,bugprone-unhandled-self-assignment)

  PackHalf low;
  PackHalf high;
};

HWY_INLINE Pack operator+(Pack a, Pack b) { return {a.low + b.low, a.high + b.high}; }
HWY_INLINE Pack operator-(Pack a, Pack b) { return {a.low - b.low, a.high - b.high}; }
HWY_INLINE Pack operator*(Pack a, Pack b) { return {a.low * b.low, a.high * b.high}; }

HWY_INLINE Pack splat(float value) {
  return {hn::Set(PackTag{}, value), hn::Set(PackTag{}, value)};
}
HWY_INLINE Pack load(const float* first) {
  return {hn::LoadU(PackTag{}, first), hn::LoadU(PackTag{}, first + half_width)};
}
HWY_INLINE void store(Pack values, float* first) {
  hn::StoreU(values.low, PackTag{}, first);
  hn::StoreU(values.high, PackTag{}, first + half_width);
}
HWY_INLINE void store_wide(Pack values, double* first) {
  std::array<float, pack_width> narrow{};
  store(values, narrow.data());
  std::ranges::copy(narrow, first);
}
/// Four numbers that all items share, from a multiple of 16 bytes.
using SharedFour = std::span<const float, 4>;
HWY_INLINE SharedFour load_shared(const float* first) { return SharedFour(first, 4); }
HWY_INLINE Pack count_from(int first) {
  return {hn::Iota(PackTag{}, static_cast<float>(first)),
          hn::Iota(PackTag{}, static_cast<float>(first + half_width))};
}

HWY_INLINE Pack multiply_add(Pack a, Pack b, Pack c) {
  return {hn::MulAdd(a.low, b.low, c.low), hn::MulAdd(a.high, b.high, c.high)};
}
HWY_INLINE Pack least(Pack a, Pack b) { return {hn::Min(a.low, b.low), hn::Min(a.high, b.high)}; }
HWY_INLINE Pack most(Pack a, Pack b) { return {hn::Max(a.low, b.low), hn::Max(a.high, b.high)}; }
HWY_INLINE Pack if_less(Pack a, Pack b, Pack then, Pack otherwise) {
  return {hn::IfThenElse(hn::Lt(a.low, b.low), then.low, otherwise.low),
          hn::IfThenElse(hn::Lt(a.high, b.high), then.high, otherwise.high)};
}
HWY_INLINE Pack if_equal(Pack a, Pack b, Pack then, Pack otherwise) {
  return {hn::IfThenElse(hn::Eq(a.low, b.low), then.low, otherwise.low),
          hn::IfThenElse(hn::Eq(a.high, b.high), then.high, otherwise.high)};
}
/// The same for all items that run together.
HWY_INLINE bool any_at_most(Pack a, Pack b) {
  return !hn::AllFalse(PackTag{}, hn::Or(hn::Le(a.low, b.low), hn::Le(a.high, b.high)));
}

/// To a relative 2e-7, from 2^-100 to 2^100.
HWY_INLINE Pack power_of_two(Pack exponent) {
  const Pack x = most(exponent, splat(-100));
  // Adding this leaves the nearest whole number in the lowest bits.
  const Pack rounder = splat(0x1.8p23F);
  const Pack whole = x + rounder;
  const Pack rest = (x - (whole - rounder)) * splat(std::numbers::ln2_v<float>);
  Pack series = splat(1.0F / 720);
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = multiply_add(series, rest, splat(term));
  const auto raise = [](PackHalf value, PackHalf by) HWY_ATTR {
    constexpr hn::RebindToSigned<PackTag> integers;
    return hn::BitCast(PackTag{},
                       hn::BitCast(integers, value) + hn::ShiftLeft<23>(hn::BitCast(integers, by)));
  };
  return {raise(series.low, whole.low), raise(series.high, whole.high)};
}

HWY_INLINE Pack square_root(Pack x) { return {hn::Sqrt(x.low), hn::Sqrt(x.high)}; }
HWY_INLINE Pack logarithm(Pack x) {
  return {hn::Log(PackTag{}, x.low), hn::Log(PackTag{}, x.high)};
}

struct SineAndCosine {
  Pack sine;
  Pack cosine;
};

/// To 1e-6 within a few turns. One reduction serves both, at a third of the cost of Highway's two.
HWY_INLINE SineAndCosine sine_and_cosine(Pack x) {
  constexpr float pi = std::numbers::pi_v<float>;
  const Pack rounder = splat(0x1.8p23F);
  const Pack turns = multiply_add(x, splat(0.5F / pi), rounder) - rounder;
  const Pack half = multiply_add(turns, splat(-pi), x * splat(0.5F));
  const Pack square = half * half;
  Pack sine = splat(-1 / 39916800.0F);
  for (const float term : {1.0F / 362880, -1.0F / 5040, 1.0F / 120, -1.0F / 6, 1.0F})
    sine = multiply_add(sine, square, splat(term));
  Pack cosine = splat(-2.705e-7F);  // Not quite -1 / 10!, to stand in for the next term too.
  for (const float term : {1.0F / 40320, -1.0F / 720, 1.0F / 24, -0.5F, 1.0F})
    cosine = multiply_add(cosine, square, splat(term));
  sine = sine * half;
  const Pack twice = sine + sine;
  return {.sine = twice * cosine, .cosine = splat(1) - (twice * sine)};
}

}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
