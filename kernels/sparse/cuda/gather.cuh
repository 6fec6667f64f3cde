#pragma once

// Runs gather kernels on a GPU: a thread for each short row, and a warp with a hash table for each
// longer one. Both add in a fixed order.

#include <array>
#include <bit>
#include <cstring>

#include "kernels/cuda/launch.cuh"
#include "kernels/sparse/gather.hpp"

namespace syncline::detail {

inline constexpr int short_row = 32;

/// One thread's sums, as a list.
template <class Value>
class ListedSums {
 public:
  __device__ void add(const Labelled<Value>& entry) {
    if (entry.label == ground_label) return;
    int k = size_ - 1;
    while (k >= 0 && labels_[k] != entry.label) --k;
    Value sum = k >= 0 ? (*this)[k].value : Value{};
    sum += entry.value;
    if (k < 0) k = size_++;
    labels_[k] = entry.label;
    std::memcpy(values_[k].data(), &sum, sizeof(Value));
  }

  [[nodiscard]] __device__ int size() const { return size_; }

  __device__ Labelled<Value> operator[](int k) const {
    Labelled<Value> entry{.label = labels_[k]};
    std::memcpy(static_cast<void*>(&entry.value), values_[k].data(), sizeof(Value));
    return entry;
  }

 private:
  std::array<Label, short_row> labels_;
  // As words, or every thread would first clear them all.
  std::array<std::array<std::uint32_t, sizeof(Value) / 4>, short_row> values_;
  int size_ = 0;
};

template <class Value>
__device__ Value from_lane(Value value, int lane) {
  std::array<std::uint32_t, sizeof(Value) / 4> words;
  std::memcpy(words.data(), &value, sizeof(Value));
  SYNCLINE_UNROLL
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = __shfl_sync(whole_warp, words[i], lane);
  std::memcpy(static_cast<void*>(&value), words.data(), sizeof(Value));
  return value;
}

/// Hash tables of 2^bits slots, one for each warp.
template <class Value>
struct Tables {
  Value* values;
  Label* labels;  ///< `ground_label` while the slot is empty.
  std::uint32_t* order;
  int bits;
};

/// One warp's sums.
template <class Value>
class WarpSums {
 public:
  __device__ WarpSums(const Tables<Value>& all, Index warp, int lane)
      : values_(all.values + (warp << all.bits)),
        labels_(all.labels + (warp << all.bits)),
        order_(all.order + (warp << all.bits)),
        bits_(all.bits),
        lane_(lane) {}

  /// The first lane with each label collects the others' values and enters their sum.
  __device__ void add(const Labelled<Value>& entry) {
    const unsigned peers = __match_any_sync(whole_warp, entry.label);
    const unsigned lower_lanes = (1U << static_cast<unsigned>(lane_)) - 1;
    const bool leads = entry.label != ground_label && (peers & lower_lanes) == 0;
    Value sum = entry.value;
    for (unsigned rest = leads ? peers & (peers - 1) : 0; __ballot_sync(whole_warp, rest != 0) != 0;
         rest &= rest - 1) {
      const Value next = from_lane(entry.value, rest != 0 ? __ffs(static_cast<int>(rest)) - 1 : 0);
      if (rest != 0) sum += next;
    }

    std::uint32_t slot = home_slot(entry.label, bits_);
    bool is_new = false;
    if (leads) {
      Label held = atomic_replace(labels_[slot], ground_label, entry.label);
      while (held != ground_label && held != entry.label) {
        slot = (slot + 1) & ((1U << static_cast<unsigned>(bits_)) - 1);
        held = atomic_replace(labels_[slot], ground_label, entry.label);
      }
      is_new = held == ground_label;
      if (!is_new) sum += values_[slot];
      values_[slot] = sum;
    }
    const unsigned newcomers = __ballot_sync(whole_warp, is_new);
    if (is_new) order_[size_ + __popc(newcomers & lower_lanes)] = slot;
    size_ += __popc(newcomers);
    __syncwarp();
  }

  [[nodiscard]] __device__ int size() const { return size_; }

  __device__ Labelled<Value> operator[](int k) const {
    return {.label = atomic_read(labels_[order_[k]]), .value = values_[order_[k]]};
  }

  __device__ void clear() {
    __syncwarp();
    for (int k = lane_; k < size_; k += WarpTeam::size)
      atomic_write(labels_[order_[k]], ground_label);
    size_ = 0;
    __syncwarp();
  }

 private:
  Value* values_;
  Label* labels_;
  std::uint32_t* order_;
  int bits_;
  int lane_;
  int size_ = 0;
};

template <class Kernel>
__global__ void __launch_bounds__(block_threads) gather_short_rows(const Kernel kernel) {
  const Index i = thread_index();
  if (i >= kernel.count() || kernel.length(i) > short_row) return;
  ListedSums<typename Kernel::Value> sums;
  kernel(SoloTeam{}, sums, i);
}

/// The rows of a kernel that are longer than `above` and at most `most`.
template <class Kernel>
struct LongRows {
  Kernel kernel;
  Index above;
  Index most;
  Index warps;
  Tables<typename Kernel::Value> tables;
};

template <class Kernel>
__global__ void __launch_bounds__(block_threads) gather_long_rows(const LongRows<Kernel> rows) {
  const WarpTeam team{.lane = static_cast<int>(threadIdx.x % WarpTeam::size)};
  const Index warp = thread_index() / WarpTeam::size;
  if (warp >= rows.warps) return;
  WarpSums<typename Kernel::Value> sums(rows.tables, warp, team.lane);
  // Each lane checks a row, and then the warp does those that are of its lengths.
  for (Index first = warp; first < rows.kernel.count(); first += rows.warps * WarpTeam::size) {
    const Index mine = first + (team.lane * rows.warps);
    const Index length = mine < rows.kernel.count() ? rows.kernel.length(mine) : 0;
    for (unsigned chosen = __ballot_sync(whole_warp, length > rows.above && length <= rows.most);
         chosen != 0; chosen &= chosen - 1) {
      rows.kernel(team, sums, first + ((__ffs(static_cast<int>(chosen)) - 1) * rows.warps));
      sums.clear();
    }
  }
}

struct EmptySlots {
  Index size;
  Label* labels;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }
  SYNCLINE_HD void operator()(Index i) const { labels[i] = ground_label; }
};

/// Rows go in classes of length, so that one huge row does not leave room for few tables only.
template <GatherKernel Kernel>
void launch(CudaBackend& gpu, const Kernel& kernel) {
  using Value = typename Kernel::Value;
  constexpr Index most_warps = 8192;
  constexpr Index most_slots = Index{1} << 25U;
  if (kernel.count() == 0) return;
  launch_blocks(gpu, ceil_div(kernel.count(), block_threads), gather_short_rows<Kernel>, kernel);
  for (Index above = short_row; above < kernel.longest(); above *= 8) {
    const Index most = std::min(8 * above, kernel.longest());
    const int bits = std::bit_width(static_cast<std::uint64_t>(most - 1)) + 1;
    const Index warps =
        std::clamp<Index>(most_slots >> bits, 1, std::min(most_warps, kernel.count()));
    const Index slots = warps << bits;
    auto* values = reinterpret_cast<Value*>(gpu.scratch(slots * Index{sizeof(Value) + 8}));
    auto* labels = reinterpret_cast<Label*>(values + slots);
    launch(gpu, EmptySlots{.size = slots, .labels = labels});
    const Tables<Value> tables{.values = values,
                               .labels = labels,
                               .order = reinterpret_cast<std::uint32_t*>(labels + slots),
                               .bits = bits};
    launch_blocks(
        gpu, ceil_div(warps * WarpTeam::size, block_threads), gather_long_rows<Kernel>,
        {.kernel = kernel, .above = above, .most = most, .warps = warps, .tables = tables});
  }
}

}  // namespace syncline::detail
