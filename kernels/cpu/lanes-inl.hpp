// `PlainLanes` with Highway's functions. Highway includes this once for each instruction set.

#if defined(SYNCLINE_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SYNCLINE_LANES_INL
#undef SYNCLINE_LANES_INL
#else
#define SYNCLINE_LANES_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

struct VectorLanes {
  static constexpr int width = 128;
  using Pack = std::array<double, width>;
  using Tag = hn::ScalableTag<double>;
  using Vector = hn::Vec<Tag>;
  static constexpr int step = hn::MaxLanes(Tag{});

  int count;

  template <class Work>
  void each(const Work& work) const {
    const int end = count;
#pragma GCC ivdep
    for (int l = 0; l < end; ++l) work(l);
  }

  [[nodiscard]] double dot(const Pack& a, const Pack& b) const {
    return sum_terms<double>(SoloTeam{}, count, [&](Index l) HWY_ATTR { return a[l] * b[l]; });
  }

  HWY_NOINLINE void exp(Pack& x) const {
    map(x, [](Vector v) HWY_ATTR {
      const Vector least = hn::Set(Tag{}, least_exponent);
      return hn::IfThenZeroElse(hn::Lt(v, least), hn::Exp(Tag{}, hn::Max(v, least)));
    });
  }
  HWY_NOINLINE void log1p(Pack& x) const {
    map(x, [](Vector v) HWY_ATTR { return hn::Log1p(Tag{}, v); });
  }
  HWY_NOINLINE void tanh(Pack& x) const {
    // Faster than Highway's, and as exact beside 1.
    constexpr double saturated = 40;
    each([&](int l) HWY_ATTR { x[l] = 2 * x[l] < saturated ? 2 * x[l] : saturated; });
    exp(x);
    each([&](int l) HWY_ATTR { x[l] = (x[l] - 1) / (x[l] + 1); });
  }
  HWY_NOINLINE void sin_turns(Pack& x) const {
    each([&](int l) HWY_ATTR { x[l] = 2 * std::numbers::pi * (x[l] - std::nearbyint(x[l])); });
    map(x, [](Vector v) HWY_ATTR { return hn::Sin(Tag{}, v); });
  }

  template <class Function>
  void map(Pack& x, const Function& function) const {
    const int end = count;
    for (int l = end; l % step != 0; ++l) x[l] = 0;
    for (int l = 0; l < end; l += step) hn::StoreU(function(hn::LoadU(Tag{}, &x[l])), Tag{}, &x[l]);
  }
};

}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
