// The weighted sums of one panel of units. Highway includes this once for each instruction set.
//
// Signals and sums have their lanes side by side. With one lane the vectors run across the units,
// and else across the lanes. Both add each unit's terms in the same order, and so round alike.

#if defined(SYNCLINE_RESERVOIR_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SYNCLINE_RESERVOIR_SUMS_INL
#undef SYNCLINE_RESERVOIR_SUMS_INL
#else
#define SYNCLINE_RESERVOIR_SUMS_INL
#endif

#include <hwy/highway.h>

#include "kernels/reservoir/connections.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
inline constexpr Index float_lanes = hn::MaxLanes(Floats{});
inline constexpr Index panel = Connections::panel;
inline constexpr int group_width = 16;

template <int Width>
using PanelSums = std::array<float, panel * Width>;

inline void sum_panel(const Connections& weights, Index unit, const float* signals,
                      PanelSums<1>& sums) {
  constexpr Floats d;
  constexpr hn::RebindToSigned<Floats> indices;
  constexpr Index vectors = panel / float_lanes;
  std::array<hn::Vec<Floats>, vectors> total;
  for (auto& vector : total) vector = hn::Zero(d);

  const float* dense = weights.dense + weights.dense_offset(unit, 0);
  for (Index k = weights.first_dense; k < weights.signals; ++k, dense += weights.signal_step) {
    const auto signal = hn::Set(d, signals[k]);
    for (Index v = 0; v < vectors; ++v)
      total[v] = hn::MulAdd(hn::LoadU(d, dense + (v * float_lanes)), signal, total[v]);
  }
  const Index end = weights.sparse_offset(unit, weights.sparse_count(unit));
  for (Index slot = weights.sparse_offset(unit, 0); slot < end; slot += panel) {
    for (Index v = 0; v < vectors; ++v) {
      const Index at = slot + (v * float_lanes);
      const auto signal = hn::GatherIndex(d, signals, hn::LoadU(indices, weights.sources + at));
      total[v] = hn::MulAdd(hn::LoadU(d, weights.sparse + at), signal, total[v]);
    }
  }
  for (Index v = 0; v < vectors; ++v) hn::StoreU(total[v], d, &sums[v * float_lanes]);
}

/// Adds `count` terms to the sums of each unit. `term(r, k)` gives a weight and its signal's lanes.
template <class Term>
HWY_INLINE void add_terms(Index count, bool is_first, PanelSums<group_width>& sums,
                          const Term& term) {
  constexpr Floats d;
  constexpr Index vectors = group_width / float_lanes;
  constexpr Index rows = std::max<Index>(1, 8 / vectors);  // Enough to hide an FMA's latency.
  for (Index top = 0; top < panel; top += rows) {
    float* own = &sums[top * group_width];
    std::array<hn::Vec<Floats>, rows * vectors> total;
    for (Index i = 0; i < rows * vectors; ++i)
      total[i] = is_first ? hn::Zero(d) : hn::LoadU(d, own + (i * float_lanes));
    for (Index k = 0; k < count; ++k) {
      for (Index r = 0; r < rows; ++r) {
        const auto [weight, lanes] = term(top + r, k);
        for (Index v = 0; v < vectors; ++v) {
          auto& sum = total[(r * vectors) + v];
          sum = hn::MulAdd(hn::Set(d, weight), hn::LoadU(d, lanes + (v * float_lanes)), sum);
        }
      }
    }
    for (Index i = 0; i < rows * vectors; ++i) hn::StoreU(total[i], d, own + (i * float_lanes));
  }
}

inline void sum_panel(const Connections& weights, Index unit, const float* signals,
                      PanelSums<group_width>& sums) {
  constexpr Index depth = 64;  // These signals and their weights stay in the first cache.
  for (Index first = 0; first < weights.dense_count(); first += depth) {
    const float* dense = weights.dense + weights.dense_offset(unit, first);
    const float* lanes = signals + ((weights.first_dense + first) * group_width);
    add_terms(std::min(depth, weights.dense_count() - first), first == 0, sums,
              [&](Index r, Index k) HWY_ATTR {
                return std::pair{dense[(k * panel) + r], lanes + (k * group_width)};
              });
  }
  if (weights.sparse_count(unit) == 0) return;
  const float* sparse = weights.sparse + weights.sparse_offset(unit, 0);
  const std::int32_t* sources = weights.sources + weights.sparse_offset(unit, 0);
  add_terms(weights.sparse_count(unit), false, sums, [&](Index r, Index k) HWY_ATTR {
    const Index at = (k * panel) + r;
    return std::pair{sparse[at], signals + (Index{sources[at]} * group_width)};
  });
}

}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
