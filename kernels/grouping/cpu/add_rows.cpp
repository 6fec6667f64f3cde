// Keeps the table of support up to date.

#include <hwy/highway.h>

#include "kernels/grouping/cpu/rows-inl.hpp"
#include "kernels/grouping/cpu/tuned.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {
namespace {

constexpr int rows_per_update = 8;

/// Adds `sign` times `Count` vectors to the doubles at `target`.
template <int Count, class Entries>
HWY_INLINE void add_widened(const Entries& entries, double sign, double* target) {
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<float, decltype(doubles)> half_width;
  constexpr Index double_lanes = hn::MaxLanes(doubles);
  auto lower = hn::Zero(doubles);
  [[maybe_unused]] auto upper = hn::Zero(doubles);
#pragma GCC unroll 8
  for (int k = 0; k < Count; ++k) {
    const Floats f = entries(k);
#if HWY_TARGET == HWY_SCALAR
    lower = hn::Add(lower, hn::PromoteTo(doubles, hn::BitCast(half_width, f)));
#else
    lower = hn::Add(lower, hn::PromoteTo(doubles, hn::LowerHalf(half_width, f)));
    upper = hn::Add(upper, hn::PromoteTo(doubles, hn::UpperHalf(half_width, f)));
#endif
  }
  const auto factor = hn::Set(doubles, sign);
  hn::StoreU(hn::MulAdd(factor, lower, hn::LoadU(doubles, target)), doubles, target);
  if constexpr (double_lanes < lanes) {
    target += double_lanes;
    hn::StoreU(hn::MulAdd(factor, upper, hn::LoadU(doubles, target)), doubles, target);
  }
}

template <int Count, class T>
HWY_NOINLINE void add_batch(const AddRows& kernel, const T* matrix, const std::int32_t* rows,
                            Range columns, double* target) {
  const double sign = kernel.sign;
  walk_rows<Count>(matrix, kernel.matrix.stride, rows, columns,
                   [&](Index offset, const auto& entries) HWY_ATTR {
                     if constexpr (std::is_integral_v<T>) {
                       // A few bytes add up exactly as floats, so widening once is enough.
                       Floats sum = entries(0);
#pragma GCC unroll 8
                       for (int k = 1; k < Count; ++k) sum = hn::Add(sum, entries(k));
                       add_widened<1>([&](int) HWY_ATTR { return sum; }, sign, target + offset);
                     } else {
                       add_widened<Count>(entries, sign, target + offset);
                     }
                   });
}

void add_columns(const AddRows& kernel, Range columns) {
  kernel.matrix.visit([&](const auto* matrix) HWY_ATTR {
    for (Label label = 0; label < kernel.members.label_count; ++label) {
      double* target = &kernel.table.at(label, columns.begin);
      for_batches<rows_per_update>(kernel.members.order, kernel.members.of(label),
                                   [&](auto count, const std::int32_t* rows) HWY_ATTR {
                                     add_batch<count>(kernel, matrix, rows, columns, target);
                                   });
    }
  });
}

}  // namespace
}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace syncline::detail {

HWY_EXPORT(add_columns);

void launch(const Threads& threads, const AddRows& kernel) {
  constexpr Index widest = 8192;
  for_column_tiles(threads, kernel.matrix.columns, widest,
                   [&](Range columns) { HWY_DYNAMIC_DISPATCH(add_columns)(kernel, columns); });
}

}  // namespace syncline::detail
#endif
