// The oscillators' pass over the matrix.

#include <hwy/highway.h>

#include <vector>

#include "kernels/grouping/cpu/rows-inl.hpp"
#include "kernels/grouping/cpu/tuned.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {
namespace {

// With more, the phasors leave AVX2's registers, and rows a power of two apart evict each other
// from the 8-way caches.
constexpr int rows_per_batch = 6;
constexpr Index head_start_bytes = 256;

/// The sums, phasors and tallies of one vector of columns, laid out for vector loads.
struct alignas(lanes * sizeof(float)) SumLanes {
  std::array<float, lanes> plain, cos, sin;
};

struct alignas(lanes * sizeof(float)) TallyLanes {
  std::array<float, lanes> cos, sin, torque, support, own_score, rival_score;
  std::array<Label, lanes> label, rival;

  [[nodiscard]] Tally get(Index i) const {
    return {.torque = torque[i],
            .support = support[i],
            .own_score = own_score[i],
            .rival_score = rival_score[i],
            .rival = rival[i]};
  }

  void set(Index i, const Tally& tally) {
    torque[i] = tally.torque;
    support[i] = tally.support;
    own_score[i] = tally.own_score;
    rival_score[i] = tally.rival_score;
    rival[i] = tally.rival;
  }
};

template <int Count, class T>
HWY_NOINLINE void add_batch(const SweepOscillators& kernel, const T* matrix,
                            const std::int32_t* rows, Range columns, SumLanes* sums) {
  // The hardware's prefetcher takes a while to find a new row, so the next ones get a head start.
  const Index remaining = kernel.members.order + kernel.matrix.size - (rows + Count);
  for (int k = Count; k < Count + std::min<Index>(Count, remaining); ++k) {
    const T* start = matrix + (rows[k] * kernel.matrix.stride) + columns.begin;
    const Index head = std::min<Index>(columns.size(), head_start_bytes / sizeof(T));
    for (Index i = 0; i < head; i += 64 / sizeof(T)) __builtin_prefetch(start + i);
  }
  std::array<Floats, Count> cosines;
  std::array<Floats, Count> sines;
  for (int k = 0; k < Count; ++k) {
    cosines[k] = splat(kernel.phasors[rows[k]].cos);
    sines[k] = splat(kernel.phasors[rows[k]].sin);
  }
  walk_rows<Count>(matrix, kernel.matrix.stride, rows, columns,
                   [&](Index offset, const auto& entries) HWY_ATTR {
                     SumLanes& sum = sums[static_cast<std::size_t>(offset) / lanes];
                     Floats plain = load(sum.plain.data());
                     Floats cos = load(sum.cos.data());
                     Floats sin = load(sum.sin.data());
#pragma GCC unroll 8
                     for (int k = 0; k < Count; ++k) {
                       const Floats f = entries(k);
                       plain = hn::Add(plain, f);
                       cos = hn::MulAdd(f, cosines[k], cos);
                       sin = hn::MulAdd(f, sines[k], sin);
                     }
                     store(plain, sum.plain.data());
                     store(cos, sum.cos.data());
                     store(sin, sum.sin.data());
                   });
}

/// Folds a label's finished sums into the tallies, and clears them.
HWY_INLINE void close_label(Label label, SumLanes& sums, TallyLanes& tallies) {
  SYNCLINE_LANES
  for (Index i = 0; i < lanes; ++i) {
    const PhaseSums sum{.plain = sums.plain[i], .cos = sums.cos[i], .sin = sums.sin[i]};
    const Phasor own{.cos = tallies.cos[i], .sin = tallies.sin[i]};
    const bool is_own = tallies.label[i] == label;
    Tally tally = tallies.get(i);
    tally.torque += sum.torque(own);
    tally.support += is_own ? sum.plain : 0;
    tally.rank(label, is_own, sum.score(own));
    tallies.set(i, tally);
    sums.plain[i] = sums.cos[i] = sums.sin[i] = 0;
  }
}

HWY_FLATTEN void sweep_columns(const SweepOscillators& kernel, Range columns) {
  const Index vectors = ceil_div(columns.size(), lanes);
  std::vector<SumLanes> sums(vectors);
  std::vector<TallyLanes> tallies(vectors);
  for (Index i = 0; i < columns.size(); ++i) {
    TallyLanes& group = tallies[i / lanes];
    group.cos[i % lanes] = kernel.phasors[columns.begin + i].cos;
    group.sin[i % lanes] = kernel.phasors[columns.begin + i].sin;
    group.label[i % lanes] = kernel.labels[columns.begin + i];
    group.set(i % lanes, Tally{});
  }

  for (Label label = 0; label < kernel.members.label_count; ++label) {
    const Range positions = kernel.members.of(label);
    if (positions.empty()) continue;
    kernel.matrix.visit([&](const auto* matrix) HWY_ATTR {
      for_batches<rows_per_batch>(kernel.members.order, positions,
                                  [&](auto count, const std::int32_t* rows) HWY_ATTR {
                                    add_batch<count>(kernel, matrix, rows, columns, sums.data());
                                  });
    });
    for (Index v = 0; v < vectors; ++v) close_label(label, sums[v], tallies[v]);
  }

  for (Index i = 0; i < columns.size(); ++i) {
    kernel.tallies[columns.begin + i] = tallies[i / lanes].get(i % lanes);
  }
}

}  // namespace
}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace syncline::detail {

HWY_EXPORT(sweep_columns);

void launch(const Threads& threads, const SweepOscillators& kernel) {
  // Long pieces of rows keep the prefetcher going, and their sums still fit the L2 cache.
  constexpr Index widest = 8192;
  for_column_tiles(threads, kernel.matrix.columns, widest,
                   [&](Range columns) { HWY_DYNAMIC_DISPATCH(sweep_columns)(kernel, columns); });
}

}  // namespace syncline::detail
#endif
