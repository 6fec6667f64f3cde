// Reads rows of the matrix as vectors of floats. Highway includes this once per instruction set.

#if defined(SYNCLINE_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SYNCLINE_ROWS_INL
#undef SYNCLINE_ROWS_INL
#else
#define SYNCLINE_ROWS_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "kernels/grouping/matrix.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
using HalfTag = hn::Rebind<hwy::float16_t, FloatTag>;
using ByteTag = hn::Rebind<std::int8_t, FloatTag>;
using Floats = hn::Vec<FloatTag>;
inline constexpr Index lanes = hn::MaxLanes(FloatTag{});

HWY_INLINE Floats load(const float* entries) { return hn::LoadU(FloatTag{}, entries); }

HWY_INLINE Floats load(const Half* entries) {
  const hn::RebindToUnsigned<HalfTag> bits;
  return hn::PromoteTo(FloatTag{}, hn::BitCast(HalfTag{}, hn::LoadU(bits, &entries->bits)));
}

HWY_INLINE Floats load(const std::int8_t* entries) {
  return hn::ConvertTo(FloatTag{}, hn::PromoteTo(IntTag{}, hn::LoadU(ByteTag{}, entries)));
}

HWY_INLINE void store(Floats values, float* target) { hn::StoreU(values, FloatTag{}, target); }

HWY_INLINE Floats splat(float value) { return hn::Set(FloatTag{}, value); }

/// Like `load` at `column` of a row, but the row's diagonal and columns from `end` on read as 0.
template <class T>
HWY_INLINE Floats load_masked(const T* row, Index diagonal, Index column, Index end) {
  Floats values;
  if (column + lanes <= end) {
    values = load(row + column);
  } else {
    std::array<T, lanes> padded{};
    for (Index i = 0; i < lanes && column + i < end; ++i) padded[i] = row[column + i];
    values = load(padded.data());
  }
  const auto offset = static_cast<std::int32_t>(diagonal - column);
  const auto on_diagonal = hn::Eq(hn::Iota(IntTag{}, 0), hn::Set(IntTag{}, offset));
  return hn::IfThenZeroElse(hn::RebindMask(FloatTag{}, on_diagonal), values);
}

/// Walks along `Count` rows side by side. For each vector of `columns` it calls
/// `use(offset, entries)`, where `offset` counts from the first column and `entries(k)` loads from
/// the k-th row. The diagonal and the columns past the end read as 0. `indices` must be rising.
template <int Count, class T, class Use>
HWY_INLINE void walk_rows(const T* matrix, Index stride, const std::int32_t* indices, Range columns,
                          const Use& use) {
  std::array<const T*, Count> rows;
  for (int k = 0; k < Count; ++k) rows[k] = matrix + (indices[k] * stride);

  int next = 0;
  for (Index column = columns.begin; column < columns.end; column += lanes) {
    while (next < Count && indices[next] < column) ++next;
    const Index obstacle = next < Count ? std::min<Index>(indices[next], columns.end) : columns.end;
    for (; column + lanes <= obstacle; column += lanes) {
      use(column - columns.begin, [&](int k) HWY_ATTR { return load(rows[k] + column); });
    }
    if (column == columns.end) break;
    use(column - columns.begin,
        [&](int k) HWY_ATTR { return load_masked(rows[k], indices[k], column, columns.end); });
  }
}

/// Cuts a list of rows into batches, and calls `use(count, indices)` for each. The count is a
/// compile-time constant of at most `Most`.
template <int Most, class Use>
HWY_INLINE void for_batches(const std::int32_t* order, Range positions, const Use& use) {
  for (; positions.size() >= Most; positions.begin += Most) {
    use(std::integral_constant<int, Most>{}, order + positions.begin);
  }
  if constexpr (Most > 1) for_batches<(Most + 1) / 2>(order, positions, use);
}

}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
