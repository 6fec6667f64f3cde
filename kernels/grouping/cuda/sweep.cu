// The oscillators' pass over the matrix. The sorted rows are cut into segments of one label. A
// thread sums one segment for its columns in registers; then a thread per feature adds the
// segments in order. Neither needs shared memory, barriers or atomics.

#include <array>

#include "kernels/cuda/launch.cuh"
#include "kernels/grouping/cuda/rows.cuh"
#include "kernels/grouping/cuda/tuned.cuh"

namespace syncline::detail {
namespace {

constexpr Index segment_rows = 512;

struct alignas(16) RowSegment {
  std::int32_t begin;
  std::int32_t end;
  Label label;
  bool ends_label;
};

/// Cuts at every change of label and at every multiple of `segment_rows`. The piece of label a in
/// the k-th stretch gets the slot a + k. That needs no scan, and the host knows how many slots
/// there are without asking the device. Some stay empty.
struct CutSegments {
  Members members;
  Index slots;
  RowSegment* segments;

  [[nodiscard]] SYNCLINE_HD Index count() const { return members.label_count; }

  SYNCLINE_HD void operator()(Index label) const {
    const Range all = members.of(label);
    const Index last = label + 1 == count() ? slots - 1 - label : all.end / segment_rows;
    for (Index stretch = all.begin / segment_rows; stretch <= last; ++stretch) {
      const Index begin = std::max(all.begin, stretch * segment_rows);
      const Index end = std::min(all.end, (stretch + 1) * segment_rows);
      segments[label + stretch] = {.begin = static_cast<std::int32_t>(begin),
                                   .end = static_cast<std::int32_t>(end),
                                   .label = static_cast<Label>(label),
                                   .ends_label = end == all.end};
    }
  }
};

struct alignas(8) Partial {
  float score;
  float torque;
};

struct alignas(16) PartialPair {
  Partial first;
  Partial second;
};

/// Some of the segments, and room for their results: a row of `stride` for each.
struct Batch {
  SweepOscillators sweep;
  const RowSegment* segments;
  Index segment_count;
  bool is_first;
  Index stride;
  Partial* partials;
  float* supports;     ///< Written only for the features that have the segment's label.
  float* open_scores;  ///< Per feature, the score so far of a label that spans two batches.
};

template <class T>
__global__ void __launch_bounds__(block_threads, streaming_blocks) sum_segments(const Batch batch) {
  const SweepOscillators& sweep = batch.sweep;
  const Range columns = sweep.matrix.columns;
  const RowTask task = row_task<T>(columns);
  const RowSegment segment = batch.segments[task.list];
  if (task.first_column >= columns.end || segment.end <= segment.begin) return;

  std::array<PhaseSums, thread_columns<T>> sums{};
  stream_rows<T>(sweep.matrix, sweep.members.order, {.begin = segment.begin, .end = segment.end},
                 task.first_column, [&](std::int32_t row, const Entries<T>& f) {
                   const Phasor phasor = sweep.phasors[row];
                   SYNCLINE_UNROLL
                   for (int i = 0; i < thread_columns<T>; ++i) {
                     sums[i].plain += f[i];
                     sums[i].cos += f[i] * phasor.cos;
                     sums[i].sin += f[i] * phasor.sin;
                   }
                 });

  const Index offset = (task.list * batch.stride) + task.first_column - columns.begin;
  const auto finish = [&](int i) {
    const Index column = task.first_column + i;
    if (column >= columns.end) return Partial{};
    if (sweep.labels[column] == segment.label) batch.supports[offset + i] = sums[i].plain;
    const Phasor own = sweep.phasors[column];
    return Partial{.score = sums[i].score(own), .torque = sums[i].torque(own)};
  };
  auto* pairs = reinterpret_cast<PartialPair*>(batch.partials + offset);
  SYNCLINE_UNROLL
  for (int i = 0; i < thread_columns<T>; i += 2) {
    pairs[i / 2] = {.first = finish(i), .second = finish(i + 1)};
  }
}

struct AddSegments {
  Batch batch;

  static constexpr int in_flight = 8;

  [[nodiscard]] SYNCLINE_HD Index count() const { return batch.sweep.matrix.columns.size(); }

  SYNCLINE_HD void operator()(Index i) const {
    const Index r = batch.sweep.matrix.columns.begin + i;
    const Label own = batch.sweep.labels[r];
    Tally tally = batch.is_first ? Tally{} : batch.sweep.tallies[r];
    float score = batch.is_first ? 0 : batch.open_scores[i];
    for (Index first = 0; first < batch.segment_count; first += in_flight) {
      std::array<Partial, in_flight> partials{};
      SYNCLINE_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        if (has_rows(first + k)) partials[k] = batch.partials[((first + k) * batch.stride) + i];
      }
      SYNCLINE_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        if (!has_rows(first + k)) continue;
        const RowSegment segment = batch.segments[first + k];
        score += partials[k].score;
        tally.torque += partials[k].torque;
        if (segment.label == own) tally.support += batch.supports[((first + k) * batch.stride) + i];
        if (segment.ends_label) {
          tally.rank(segment.label, segment.label == own, score);
          score = 0;
        }
      }
    }
    batch.sweep.tallies[r] = tally;
    batch.open_scores[i] = score;
  }

  [[nodiscard]] SYNCLINE_HD bool has_rows(Index slot) const {
    return slot < batch.segment_count && batch.segments[slot].begin < batch.segments[slot].end;
  }
};

}  // namespace

void launch(CudaBackend& gpu, const SweepOscillators& kernel) {
  const Index size = kernel.matrix.size;
  const Index slots = kernel.members.label_count + (size / segment_rows);
  const Buffer<RowSegment> segments(gpu, slots);
  launch(gpu, CutSegments{.members = kernel.members, .slots = slots, .segments = segments.data()});

  // However many labels there are, the results of a batch take a twelfth of a large matrix at most.
  constexpr Index bytes_per_result = sizeof(Partial) + sizeof(float);
  constexpr Index least_batch = 128;
  const Index affordable = size * size_of(kernel.matrix.dtype) / (12 * bytes_per_result);
  const Index batch_size = std::min(slots, std::max(least_batch, affordable));
  const Index width = kernel.matrix.columns.size();
  const Index stride = round_up(width, row_alignment);
  std::byte* memory = gpu.scratch((batch_size + 1) * stride * bytes_per_result);
  auto* partials = reinterpret_cast<Partial*>(memory);
  auto* supports = reinterpret_cast<float*>(partials + (batch_size * stride));

  for (Index first = 0; first < slots; first += batch_size) {
    const Batch batch{.sweep = kernel,
                      .segments = segments.data() + first,
                      .segment_count = std::min(batch_size, slots - first),
                      .is_first = first == 0,
                      .stride = stride,
                      .partials = partials,
                      .supports = supports,
                      .open_scores = supports + (batch_size * stride)};
    visit_type(kernel.matrix, [&]<class T>(T /*entry*/) {
      launch_blocks(gpu, batch.segment_count * column_blocks<T>(width), sum_segments<T>, batch);
    });
    launch(gpu, AddSegments{batch});
  }
}

}  // namespace syncline::detail
