// Runs portable kernels with one instruction set. Highway includes this once for each.

#if defined(SYNCLINE_LAUNCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SYNCLINE_LAUNCH_INL
#undef SYNCLINE_LAUNCH_INL
#else
#define SYNCLINE_LAUNCH_INL
#endif

#include <hwy/highway.h>

#include "kernels/cpu/launch.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {

// By value, so that the compiler knows that no store changes the kernel's arguments.
template <class Kernel>
HWY_FLATTEN HWY_NOINLINE void run_items(const Kernel kernel, Range items) {
  for (Index i = items.begin; i < items.end; ++i) {
    if constexpr (PixelKernel<Kernel>) {
      const int width = kernel.extent().width;
#pragma GCC ivdep
      for (int x = 0; x < width; ++x) kernel(static_cast<int>(i), x);
    } else if constexpr (TeamKernel<Kernel>) {
      kernel(SoloTeam{}, i);
    } else {
      kernel(i);
    }
  }
}

template <class Kernel>
void run_on(const Threads& threads, const Kernel& kernel) {
  const auto run = [&](Index count, Index least) HWY_ATTR {
    threads.for_ranges(count, grain_for(threads, count, least),
                       [&](Range items) HWY_ATTR { run_items(kernel, items); });
  };
  if constexpr (PixelKernel<Kernel>) {
    run(kernel.extent().height, 1);
  } else {
    run(kernel.count(), 256);
  }
}

}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
