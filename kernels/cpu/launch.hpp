#pragma once

// Runs portable kernels on the CPU.

#include <algorithm>

#include "kernels/cpu/threads.hpp"
#include "kernels/portable.hpp"

namespace syncline::detail {

/// Several pieces per thread even out uneven work; `least` keeps each worth a thread's waking.
inline Index grain_for(const Threads& threads, Index count, Index least) {
  return std::max(least, ceil_div(count, Index{8} * threads.count()));
}

// By value, so that the compiler knows that no store changes the kernel's arguments.
template <ElementKernel Kernel>
[[gnu::flatten, gnu::noinline]] void run_elements(const Kernel kernel, Range items) {
  for (Index i = items.begin; i < items.end; ++i) kernel(i);
}

template <ElementKernel Kernel>
void launch(const Threads& threads, const Kernel& kernel) {
  const Index count = kernel.count();
  threads.for_ranges(count, grain_for(threads, count, 256),
                     [&](Range items) { run_elements(kernel, items); });
}

template <TeamKernel Kernel>
void launch(const Threads& threads, const Kernel& kernel) {
  const Index count = kernel.count();
  threads.for_ranges(count, grain_for(threads, count, 32), [&](Range range) {
    for (Index i = range.begin; i < range.end; ++i) kernel(SoloTeam{}, i);
  });
}

}  // namespace syncline::detail
