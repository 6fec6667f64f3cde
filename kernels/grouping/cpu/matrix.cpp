// Summarises and converts the matrix, a vector at a time.

#include <hwy/highway.h>

#include "kernels/cpu/launch.hpp"
#include "kernels/grouping/cpu/rows-inl.hpp"
#include "kernels/grouping/cpu/tuned.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {
namespace {

template <class T>
RowSummary summarize_row(const DenseMatrix& shape, const T* matrix, std::int32_t row) {
  const FloatTag tag;
  const Floats zero = splat(0);
  Floats strength = zero;
  Floats attraction = zero;
  Floats peak = zero;
  // These collect the bits that rounding changes.
  Floats off_integer = zero;
  Floats off_half = zero;
  walk_rows<1>(matrix, shape.stride, &row, shape.columns,
               [&](Index /*offset*/, const auto& entries) HWY_ATTR {
                 const Floats value = entries(0);
                 const Floats magnitude = hn::Abs(value);
                 strength = hn::Add(strength, magnitude);
                 attraction = hn::Add(attraction, hn::Max(value, zero));
                 peak = hn::Max(peak, magnitude);
                 if (!std::is_integral_v<T>) {
                   off_integer = hn::Or(off_integer, hn::Xor(hn::Round(magnitude), magnitude));
                 }
                 if (std::is_same_v<T, float>) {
                   const Floats rounded = hn::PromoteTo(tag, hn::DemoteTo(HalfTag{}, magnitude));
                   off_half = hn::Or(off_half, hn::Xor(rounded, magnitude));
                 }
               });
  const auto is_clear = [](Floats bits) HWY_ATTR {
    return hn::AllTrue(IntTag{}, hn::Eq(hn::BitCast(IntTag{}, bits), hn::Zero(IntTag{})));
  };
  RowSummary summary{.strength = hn::GetLane(hn::SumOfLanes(tag, strength)),
                     .attraction = hn::GetLane(hn::SumOfLanes(tag, attraction)),
                     .peak = hn::GetLane(hn::MaxOfLanes(tag, peak)),
                     .all_integers = is_clear(off_integer),
                     .all_halves = is_clear(off_half)};
  // Where Highway emulates halves, it reads their infinities and NaNs as large numbers.
  if (summary.peak > largest_half) {
    summary.all_halves = false;
    if (std::is_same_v<T, Half>) summary.strength = std::numeric_limits<float>::infinity();
  }
  return summary;
}

void summarize_rows(const SummarizeRows& kernel, Range rows) {
  kernel.matrix.visit([&](const auto* matrix) HWY_ATTR {
    for (Index row = rows.begin; row < rows.end; ++row) {
      kernel.rows[row] = summarize_row(kernel.matrix, matrix, static_cast<std::int32_t>(row));
    }
  });
}

HWY_INLINE void store_rounded(Floats values, float* target) { store(values, target); }

HWY_INLINE void store_rounded(Floats values, Half* target) {
  // Where Highway emulates halves it truncates, so the 13 bits that go are rounded off first.
  const auto word = hn::BitCast(IntTag{}, values);
  const auto odd = hn::And(hn::ShiftRight<13>(word), hn::Set(IntTag{}, 1));
  const auto raised = hn::Add(word, hn::Add(odd, hn::Set(IntTag{}, 0xfff)));
  values = hn::BitCast(FloatTag{}, hn::AndNot(hn::Set(IntTag{}, 0x1fff), raised));
  const hn::RebindToUnsigned<HalfTag> bits;
  hn::StoreU(hn::BitCast(bits, hn::DemoteTo(HalfTag{}, values)), bits, &target->bits);
}

HWY_INLINE void store_rounded(Floats values, std::int8_t* target) {
  hn::StoreU(hn::DemoteTo(ByteTag{}, hn::NearestInt(values)), ByteTag{}, target);
}

template <class Source, class Target>
void convert_row(const ConvertBlock& kernel, const Source* matrix, std::int32_t row,
                 Target* target) {
  const Floats factor = splat(kernel.factor);
  const Index width = kernel.columns.size();
  walk_rows<1>(matrix, kernel.source.stride, &row, kernel.columns,
               [&](Index offset, const auto& entries) HWY_ATTR {
                 const Floats values = hn::Mul(entries(0), factor);
                 if (offset + lanes <= width) {
                   store_rounded(values, target + offset);
                 } else {
                   std::array<Target, lanes> rest{};
                   store_rounded(values, rest.data());
                   std::copy_n(rest.begin(), width - offset, target + offset);
                 }
               });
}

void convert_rows(const ConvertBlock& kernel, Range rows) {
  kernel.source.visit([&](const auto* matrix) HWY_ATTR {
    for (Index i = rows.begin; i < rows.end; ++i) {
      kernel.visit_target(i, [&](auto* target) HWY_ATTR {
        convert_row(kernel, matrix, static_cast<std::int32_t>(kernel.rows.begin + i), target);
      });
    }
  });
}

}  // namespace
}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace syncline::detail {

HWY_EXPORT(summarize_rows);
HWY_EXPORT(convert_rows);

void launch(const Threads& threads, const SummarizeRows& kernel) {
  threads.for_ranges(kernel.count(), grain_for(threads, kernel.count(), 128),
                     [&](Range rows) { HWY_DYNAMIC_DISPATCH(summarize_rows)(kernel, rows); });
}

void launch(const Threads& threads, const ConvertBlock& kernel) {
  threads.for_ranges(kernel.rows.size(), grain_for(threads, kernel.rows.size(), 128),
                     [&](Range rows) { HWY_DYNAMIC_DISPATCH(convert_rows)(kernel, rows); });
}

}  // namespace syncline::detail
#endif
