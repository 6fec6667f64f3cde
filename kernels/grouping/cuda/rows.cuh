#pragma once

// Streams rows of the matrix through a thread that owns 16 bytes of each.

#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <type_traits>

#include "kernels/cuda/launch.cuh"
#include "kernels/grouping/matrix.hpp"

namespace syncline::detail {

/// Blocks per multiprocessor. Aiming at more, the compiler saves registers by making the loads wait
/// for each other.
inline constexpr int streaming_blocks = 4;

/// The columns that a thread owns.
template <class T>
inline constexpr int thread_columns = row_alignment / sizeof(T);

/// The blocks that cover one row.
template <class T>
constexpr Index column_blocks(Index size) {
  return ceil_div(size, Index{block_threads} * thread_columns<T>);
}

/// Where a thread works in a grid of `column_blocks` blocks for each list of rows.
struct RowTask {
  Index list;
  int first_column;
};

template <class T>
__device__ RowTask row_task(Range columns) {
  const auto across = static_cast<unsigned>(column_blocks<T>(columns.size()));
  const unsigned thread = ((blockIdx.x % across) * block_threads) + threadIdx.x;
  return {.list = blockIdx.x / across,
          .first_column =
              static_cast<int>(columns.begin) + (static_cast<int>(thread) * thread_columns<T>)};
}

template <class T>
using Entries = std::array<float, thread_columns<T>>;

/// Unpacks 16 bytes. The entry at `diagonal`, if that is among them, becomes 0.
template <class T>
__device__ __forceinline__ Entries<T> unpack(uint4 packed, unsigned diagonal) {
  constexpr unsigned per_word = 4 / sizeof(T);
  constexpr unsigned bits = 8 * sizeof(T);
  std::array<unsigned, 4> words{packed.x, packed.y, packed.z, packed.w};
  if (diagonal < thread_columns<T>) {
    const unsigned mask = (0xffffffffU >> (32 - bits)) << (bits * (diagonal % per_word));
    SYNCLINE_UNROLL
    for (unsigned w = 0; w < 4; ++w) words[w] &= w == diagonal / per_word ? ~mask : 0xffffffffU;
  }

  Entries<T> entries;
  SYNCLINE_UNROLL
  for (unsigned i = 0; i < thread_columns<T>; ++i) {
    const unsigned word = words[i / per_word];
    if constexpr (std::is_same_v<T, std::int8_t>) {
      // Put the byte, plus 128, in the low bits of the float 2^23. A conversion is much slower.
      const unsigned biased =
          __byte_perm(word ^ 0x80808080U, 0x4b000000U, 0x7650U + (i % per_word));
      entries[i] = __uint_as_float(biased) - (0x1p23F + 128);
    } else if constexpr (std::is_same_v<T, Half>) {
      entries[i] = to_float(Half{static_cast<std::uint16_t>(word >> (bits * (i % per_word)))});
    } else {
      entries[i] = __uint_as_float(word);
    }
  }
  return entries;
}

/// Calls `use(row, entries)` for the rows at `positions` of `order`, with `InFlight` rows' loads
/// under way at once. Entries past the matrix's last column hold anything.
template <class T, int InFlight = 8, class Use>
__device__ __forceinline__ void stream_rows(const DenseMatrix& matrix, const std::int32_t* order,
                                            Range positions, int first_column, const Use& use) {
  const T* columns = static_cast<const T*>(matrix.data) + first_column;
  auto position = static_cast<int>(positions.begin);
  const auto end = static_cast<int>(positions.end);
  for (; position + InFlight <= end; position += InFlight) {
    std::array<std::int32_t, InFlight> rows;
    std::array<uint4, InFlight> packed;
    SYNCLINE_UNROLL
    for (int k = 0; k < InFlight; ++k) rows[k] = __ldg(order + position + k);
    SYNCLINE_UNROLL
    for (int k = 0; k < InFlight; ++k) {
      packed[k] = __ldcs(reinterpret_cast<const uint4*>(columns + (rows[k] * matrix.stride)));
    }
    SYNCLINE_UNROLL
    for (int k = 0; k < InFlight; ++k) {
      use(rows[k], unpack<T>(packed[k], static_cast<unsigned>(rows[k] - first_column)));
    }
  }
  if constexpr (InFlight > 1) {
    stream_rows<T, InFlight == 8 ? 2 : 1>(matrix, order, {.begin = position, .end = end},
                                          first_column, use);
  }
}

}  // namespace syncline::detail
