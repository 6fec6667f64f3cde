#pragma once

// The part of CUB that Syncline uses, by the standard library. The names are CUB's.

#include <cuda_runtime.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace cub {

/// Follows CUB's protocol: without memory it only says how much it wants, and then it uses it.
template <class Work>
cudaError_t with_memory(void* memory, std::size_t& bytes, cudaStream_t stream, const Work& work) {
  constexpr std::size_t wanted = 1000;
  if (memory == nullptr) {
    bytes = wanted;
    return cudaSuccess;
  }
  return emulated::on_stream(stream, [&] {
    if (bytes < wanted || !emulated::is_device_memory(memory, wanted)) return cudaErrorInvalidValue;
    std::memset(memory, 0xff, wanted);
    work();
    return cudaSuccess;
  });
}

struct DeviceRadixSort {
  template <class Value>
  static cudaError_t SortPairs(void* memory, std::size_t& bytes, const unsigned* keys,
                               unsigned* sorted_keys, const Value* values, Value* sorted_values,
                               int count, int begin_bit, int end_bit, cudaStream_t stream) {
    return with_memory(memory, bytes, stream, [&] {
      std::vector<int> order(count);
      std::ranges::iota(order, 0);
      std::ranges::stable_sort(order, {}, [&](int i) {
        return (keys[i] & ((std::uint64_t{1} << end_bit) - 1)) >> begin_bit;
      });
      for (int i = 0; i < count; ++i) {
        sorted_keys[i] = keys[order[i]];
        sorted_values[i] = values[order[i]];
      }
    });
  }
};

struct DeviceScan {
  template <class T>
  static cudaError_t InclusiveSum(void* memory, std::size_t& bytes, const T* values, T* totals,
                                  int count, cudaStream_t stream) {
    return with_memory(memory, bytes, stream,
                       [&] { std::inclusive_scan(values, values + count, totals); });
  }
};

struct DeviceSelect {
  template <class Items, class Flag, class T>
  static cudaError_t Flagged(void* memory, std::size_t& bytes, Items items, const Flag* flags,
                             T* chosen, int* chosen_count, int count, cudaStream_t stream) {
    return with_memory(memory, bytes, stream, [&] {
      *chosen_count = 0;
      for (int i = 0; i < count; ++i) {
        if (flags[i] != 0) chosen[(*chosen_count)++] = items[i];
      }
    });
  }
};

struct DeviceReduce {
  template <class T>
  static cudaError_t Sum(void* memory, std::size_t& bytes, const T* values, T* total,
                         std::int64_t count, cudaStream_t stream) {
    return with_memory(memory, bytes, stream,
                       [&] { *total = std::reduce(values, values + count); });
  }
};

}  // namespace cub
