#pragma once

// Runs gather kernels on the CPU.

#include <bit>
#include <vector>

#include "kernels/cpu/launch.hpp"
#include "kernels/sparse/gather.hpp"

namespace syncline::detail {

/// Sums by label in a hash table so empty that probing seldom takes a second step.
template <class Value>
class HashedSums {
 public:
  HashedSums(Labelled<Value>* slots, std::uint32_t* order, int bits)
      : slots_(slots), order_(order), bits_(bits) {}
  HashedSums(const HashedSums&) = delete;
  HashedSums& operator=(const HashedSums&) = delete;
  /// Leaves the slots empty.
  ~HashedSums() {
    for (int k = 0; k < size_; ++k) slots_[order_[k]] = {};
  }

  /// Whether the label is new is as good as random, so nothing branches on it.
  void add(const Labelled<Value>& entry) {
    if (entry.label == ground_label) return;
    std::uint32_t slot = home_slot(entry.label, bits_);
    while (holds_another(slots_[slot].label, entry.label)) {
      slot = (slot + 1) & ((1U << static_cast<unsigned>(bits_)) - 1);
    }
    order_[size_] = slot;
    size_ += slots_[slot].label == ground_label ? 1 : 0;
    slots_[slot].label = entry.label;
    slots_[slot].value += entry.value;
  }

  [[nodiscard]] int size() const { return size_; }
  Labelled<Value> operator[](int k) const { return slots_[order_[k]]; }

 private:
  static bool holds_another(Label held, Label label) { return (held ^ label) > 0; }

  Labelled<Value>* slots_;
  std::uint32_t* order_;
  int bits_;
  int size_ = 0;
};

// By value, so that the compiler knows that no store changes the kernel's arguments.
template <GatherKernel Kernel>
[[gnu::flatten, gnu::noinline]] void gather_items(const Kernel kernel, Range items) {
  constexpr Index least_room = 511;
  std::vector<Labelled<typename Kernel::Value>> slots;
  std::vector<std::uint32_t> order;
  for (Index i = items.begin; i < items.end; ++i) {
    const auto room = static_cast<std::size_t>(std::max(least_room, kernel.length(i)));
    const int bits = std::bit_width(room) + 1;
    if (order.size() <= room) {
      slots.resize(std::size_t{1} << static_cast<unsigned>(bits));
      order.resize(slots.size() / 2);
    }
    HashedSums sums(slots.data(), order.data(), bits);
    kernel(SoloTeam{}, sums, i);
  }
}

template <GatherKernel Kernel>
void launch(const Threads& threads, const Kernel& kernel) {
  const Index count = kernel.count();
  const Index least = kernel.longest() > 256 ? 16 : 256;
  threads.for_ranges(count, grain_for(threads, count, least),
                     [&](Range items) { gather_items(kernel, items); });
}

}  // namespace syncline::detail
