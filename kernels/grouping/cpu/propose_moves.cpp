// Searches the table of support along its rows, for many features at once.

#include <hwy/highway.h>

#include <vector>

#include "kernels/grouping/cpu/tuned.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void propose(const ProposeMoves& kernel, Range features) {
  using Rival = ProposeMoves::Rival;
  const Index count = features.size();
  const Label* own = kernel.labels + features.begin;
  std::vector<double> supports(count, Rival{}.support);
  std::vector<Index> rivals(count, Rival{}.label);
  for (Label label = 0; label < kernel.members.label_count; ++label) {
    if (kernel.members.of(label).empty()) continue;
    const double* row = &kernel.table.at(label, features.begin);
    for (Index i = 0; i < count; ++i) {
      Rival rival{.support = supports[i], .label = rivals[i]};
      rival.consider(label, own[i], row[i]);
      supports[i] = rival.support;
      rivals[i] = rival.label;
    }
  }
  for (Index i = 0; i < count; ++i) {
    kernel.decide(features.begin + i, {.support = supports[i], .label = rivals[i]});
  }
}

}  // namespace
}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace syncline::detail {

HWY_EXPORT(propose);

void launch(const Threads& threads, const ProposeMoves& kernel) {
  constexpr Index widest = 4096;
  for_column_tiles(threads, kernel.features, widest,
                   [&](Range features) { HWY_DYNAMIC_DISPATCH(propose)(kernel, features); });
}

}  // namespace syncline::detail
#endif
