// Compares the matrix with its transpose, tile by tile.

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/grouping/cpu/tuned.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A square of entries whose rows are four cache lines long.
template <class T>
struct alignas(64) MirrorTile {
  static constexpr Index side = sizeof(T) == 4 ? 64 : 128;
  std::array<std::array<T, side>, side> rows;
};

/// Transposes the square of 16 bytes' side at `source` into `target`.
template <class T>
HWY_INLINE void transpose_square(const T* source, Index stride, T* target) {
  constexpr Index side = 16 / sizeof(T);
#if HWY_TARGET == HWY_SCALAR
  for (Index i = 0; i < side; ++i) {
    for (Index j = 0; j < side; ++j)
      target[(j * MirrorTile<T>::side) + i] = source[(i * stride) + j];
  }
#else
  using Bits = hwy::UnsignedFromSize<sizeof(T)>;
  const hn::Full128<Bits> tag;
  std::array<hn::Vec<decltype(tag)>, side> rows;
#pragma GCC unroll 16
  for (Index i = 0; i < side; ++i) {
    rows[i] = hn::LoadU(tag, reinterpret_cast<const Bits*>(source + (i * stride)));
  }
  // Each perfect shuffle moves one bit of the row index into the column index.
#pragma GCC unroll 4
  for (Index bit = 1; bit < side; bit *= 2) {
    const auto before = rows;
#pragma GCC unroll 8
    for (Index i = 0; i < side / 2; ++i) {
      rows[2 * i] = hn::InterleaveLower(tag, before[i], before[i + (side / 2)]);
      rows[(2 * i) + 1] = hn::InterleaveUpper(tag, before[i], before[i + (side / 2)]);
    }
  }
#pragma GCC unroll 16
  for (Index i = 0; i < side; ++i) {
    hn::StoreU(rows[i], tag, reinterpret_cast<Bits*>(target + (i * MirrorTile<T>::side)));
  }
#endif
}

/// Fills `tile` with the mirror images of the entries in `rows` x `columns`.
template <class T>
HWY_INLINE void mirror(const T* matrix, Index stride, Range rows, Range columns,
                       MirrorTile<T>& tile) {
  constexpr Index square = 16 / sizeof(T);
  const T* corner = matrix + (columns.begin * stride) + rows.begin;
  const bool whole = rows.size() == MirrorTile<T>::side && columns.size() == MirrorTile<T>::side;
  const Index step = whole ? square : 1;
  for (Index j = 0; j < columns.size(); j += step) {
    for (Index i = 0; i < rows.size(); i += step) {
      if (whole) {
        transpose_square(corner + (j * stride) + i, stride, &tile.rows[i][j]);
      } else {
        tile.rows[i][j] = corner[(j * stride) + i];
      }
    }
  }
}

template <class T>
HWY_FLATTEN void check_band(const FindAsymmetry& kernel, const T* matrix, Range rows) {
  const Index end = kernel.matrix.columns.end;
  const Index stride = kernel.matrix.stride;
  MirrorTile<T> tile;
  for (Index first = kernel.first_column(rows.begin); first < end; first += MirrorTile<T>::side) {
    const Range columns{.begin = first, .end = std::min(first + MirrorTile<T>::side, end)};
    mirror(static_cast<const T*>(kernel.mirror.data), kernel.mirror.stride, rows, columns, tile);
    for (Index row = rows.begin; row < rows.end; ++row) {
      const T* entries = matrix + (row * stride);
      const T* mirrored = tile.rows[row - rows.begin].data();
      const auto bytes = static_cast<std::size_t>(columns.size()) * sizeof(T);
      if (std::memcmp(entries + first, mirrored, bytes) == 0) continue;
      for (Index column = std::max(first, kernel.first_column(row)); column < columns.end;
           ++column) {
        kernel.check(row, column, to_float(entries[column]), to_float(mirrored[column - first]));
      }
    }
  }
}

void check_rows(const FindAsymmetry& kernel, Range rows) {
  kernel.matrix.visit([&]<class T>(const T* matrix) HWY_ATTR {
    for (Index first = rows.begin; first < rows.end; first += MirrorTile<T>::side) {
      check_band(kernel, matrix,
                 {.begin = first, .end = std::min(first + MirrorTile<T>::side, rows.end)});
    }
  });
}

}  // namespace
}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace syncline::detail {

HWY_EXPORT(check_rows);

void launch(const Threads& threads, const FindAsymmetry& kernel) {
  constexpr Index whole_tiles = 128;
  threads.for_ranges(kernel.checked_rows.size(), whole_tiles, [&](Range rows) {
    HWY_DYNAMIC_DISPATCH(check_rows)(kernel, rows.shifted(kernel.checked_rows.begin));
  });
}

}  // namespace syncline::detail
#endif
