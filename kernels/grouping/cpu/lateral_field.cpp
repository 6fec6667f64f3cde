// The product of the matrix with the CLM's activities. Most activities are zero for most of a run,
// so this skips them, which a BLAS cannot. It also sums in the same order on any number of threads.

#include <hwy/highway.h>

#include <bit>
#include <vector>

#include "kernels/grouping/cpu/rows-inl.hpp"
#include "kernels/grouping/cpu/tuned.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {
namespace {

// A tile of the matrix, as floats, stays in the L1 cache while every layer uses it.
constexpr Index tile_rows = 64;
constexpr Index tile_vectors = lanes < 16 ? 8 : 4;
constexpr Index tile_columns = tile_vectors * lanes;

struct alignas(64) Strip {
  std::array<float, tile_columns> values;
};

using Tile = std::array<Strip, tile_rows>;

/// One bit for each of `count` activities, set where it is not zero.
HWY_INLINE std::uint64_t find_active(const float* activity, Index count) {
  std::uint64_t bits = 0;
  Index i = 0;
  for (; i + lanes <= count; i += lanes) {
    std::array<std::uint8_t, 8> bytes{};
    hn::StoreMaskBits(FloatTag{}, hn::Ne(load(activity + i), splat(0)), bytes.data());
    bits |= std::bit_cast<std::uint64_t>(bytes) << static_cast<unsigned>(i);
  }
  for (; i < count; ++i) bits |= std::uint64_t{activity[i] != 0} << static_cast<unsigned>(i);
  return bits;
}

template <class T>
HWY_INLINE void fill_tile(const T* matrix, Index stride, Range rows, Range columns, Tile& tile) {
  const bool plain =
      columns.size() == tile_columns && (rows.end <= columns.begin || columns.end <= rows.begin);
  for (Index row = rows.begin; row < rows.end; ++row) {
    const T* entries = matrix + (row * stride);
    float* target = tile[row - rows.begin].values.data();
    if (plain) {
#pragma GCC unroll 8
      for (Index i = 0; i < tile_columns; i += lanes) {
        store(load(entries + columns.begin + i), target + i);
      }
    } else {
      for (Index i = 0; i < tile_columns; i += lanes) {
        const Index column = columns.begin + i;
        store(column < columns.end ? load_masked(entries, row, column, columns.end) : splat(0),
              target + i);
      }
    }
  }
}

/// The hardware's prefetcher does not follow this many short pieces of rows.
template <class T>
HWY_INLINE void prefetch_tile(const T* matrix, Index stride, Range rows, Range columns) {
  constexpr Index line = 64 / sizeof(T);
  for (Index row = rows.begin; row < rows.end; ++row) {
    for (Index column = columns.begin; column < columns.end; column += line) {
      __builtin_prefetch(matrix + (row * stride) + column, 0, 2);
    }
  }
}

HWY_INLINE void add_active_rows(const Tile& tile, const float* activity, std::uint64_t active,
                                Strip& field) {
  std::array<Floats, tile_vectors> sums;
#pragma GCC unroll 8
  for (Index v = 0; v < tile_vectors; ++v) sums[v] = load(&field.values[v * lanes]);
  for (; active != 0; active &= active - 1) {
    const int row = std::countr_zero(active);
    const Floats weight = splat(activity[row]);
#pragma GCC unroll 8
    for (Index v = 0; v < tile_vectors; ++v) {
      sums[v] = hn::MulAdd(load(&tile[row].values[v * lanes]), weight, sums[v]);
    }
  }
#pragma GCC unroll 8
  for (Index v = 0; v < tile_vectors; ++v) store(sums[v], &field.values[v * lanes]);
}

template <class T>
HWY_FLATTEN void multiply(const LateralField& kernel, const T* matrix, Range columns) {
  const Index size = kernel.matrix.size;
  const Index stride = kernel.matrix.stride;
  const Index strips = ceil_div(columns.size(), tile_columns);
  const auto columns_of = [&](Index strip) {
    const Index first = columns.begin + (strip * tile_columns);
    return Range{.begin = first, .end = std::min(first + tile_columns, columns.end)};
  };
  const auto rows_from = [&](Index first) {
    return Range{.begin = first, .end = std::min(first + tile_rows, size)};
  };
  std::vector<Strip> fields(strips * kernel.layers);
  std::vector<std::uint64_t> active(kernel.layers);
  Tile tile;

  for (Range rows = rows_from(0); !rows.empty(); rows = rows_from(rows.end)) {
    for (Label a = 0; a < kernel.layers; ++a) {
      active[a] = find_active(&kernel.activity.at(a, rows.begin), rows.size());
    }
    for (Index strip = 0; strip < strips; ++strip) {
      fill_tile(matrix, stride, rows, columns_of(strip), tile);
      const bool last = strip + 1 == strips;
      prefetch_tile(matrix, stride, last ? rows_from(rows.end) : rows,
                    columns_of(last ? 0 : strip + 1));
      for (Label a = 0; a < kernel.layers; ++a) {
        if (active[a] == 0) continue;
        add_active_rows(tile, &kernel.activity.at(a, rows.begin), active[a],
                        fields[(strip * kernel.layers) + a]);
      }
    }
  }

  for (Index strip = 0; strip < strips; ++strip) {
    const Range target = columns_of(strip);
    for (Label a = 0; a < kernel.layers; ++a) {
      std::copy_n(fields[(strip * kernel.layers) + a].values.begin(), target.size(),
                  &kernel.field.at(a, target.begin));
    }
  }
}

void multiply_columns(const LateralField& kernel, Range columns) {
  kernel.matrix.visit([&](const auto* matrix) HWY_ATTR { multiply(kernel, matrix, columns); });
}

}  // namespace
}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace syncline::detail {

HWY_EXPORT(multiply_columns);

void launch(const Threads& threads, const LateralField& kernel) {
  constexpr Index floats_in_l2_cache = 65536;
  const Index widest = std::max<Index>(256, floats_in_l2_cache / kernel.layers);
  for_column_tiles(threads, kernel.features, widest,
                   [&](Range columns) { HWY_DYNAMIC_DISPATCH(multiply_columns)(kernel, columns); });
}

}  // namespace syncline::detail
#endif
