// Compiles the thermal chains once for each instruction set.

#include <hwy/highway.h>

#include "kernels/grouping/cpu/tuned.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {
namespace {

// By value, so that the compiler knows that no store changes the kernel's arguments.
HWY_FLATTEN void run_chain(const AnnealChains kernel, Index chain) { kernel(SoloTeam{}, chain); }

}  // namespace
}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace syncline::detail {

HWY_EXPORT(run_chain);

void launch(const Threads& threads, const AnnealChains& kernel) {
  threads.for_ranges(kernel.chains, 1,
                     [&](Range chain) { HWY_DYNAMIC_DISPATCH(run_chain)(kernel, chain.begin); });
}

}  // namespace syncline::detail
#endif
