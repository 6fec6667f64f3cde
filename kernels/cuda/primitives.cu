// Sorting, scans, selections and sums, by CUB.

#include <thrust/iterator/counting_iterator.h>

#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "kernels/cuda/cuda_backend.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/enumerate.hpp"

namespace syncline::detail {
namespace {

/// Calls a CUB algorithm twice, as it demands: first to learn how much memory it needs.
template <class Algorithm>
void run_cub(CudaBackend& gpu, const char* doing, const Algorithm& algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), doing);
  check(algorithm(gpu.scratch(static_cast<Index>(bytes)), bytes), doing);
}

template <class T>
void running_totals(CudaBackend& gpu, const T* values, Index count, T* totals) {
  run_cub(gpu, "a scan", [&](void* memory, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(memory, bytes, values, totals, static_cast<int>(count),
                                         gpu.stream());
  });
}

}  // namespace

void CudaBackend::sort(const std::int32_t* keys, Index count, std::int32_t limit,
                       std::int32_t* sorted_keys, std::int32_t* order) {
  const DeviceScope scope(ordinal_);
  const Buffer<std::int32_t> positions(*this, count);
  launch(*this, Enumerate{.size = count, .values = positions.data()});
  // In this many low bits, -1 is above every key.
  const int bits = std::bit_width(static_cast<std::uint32_t>(limit));
  run_cub(*this, "sorting", [&](void* memory, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(
        memory, bytes, reinterpret_cast<const std::uint32_t*>(keys),
        reinterpret_cast<std::uint32_t*>(sorted_keys), positions.data(), order,
        static_cast<int>(count), 0, std::max(bits, 1), stream());
  });
}

void CudaBackend::scan(const std::int32_t* values, Index count, std::int32_t* totals) {
  const DeviceScope scope(ordinal_);
  running_totals(*this, values, count, totals);
}

void CudaBackend::scan(const Index* values, Index count, Index* totals) {
  const DeviceScope scope(ordinal_);
  running_totals(*this, values, count, totals);
}

Index CudaBackend::select(const std::uint8_t* flags, Index count, std::int32_t* positions) {
  const DeviceScope scope(ordinal_);
  const Buffer<std::int32_t> chosen(*this, 1);
  run_cub(*this, "a selection", [&](void* memory, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(memory, bytes, thrust::counting_iterator<std::int32_t>(0),
                                      flags, positions, chosen.data(), static_cast<int>(count),
                                      stream());
  });
  return chosen.download(0);
}

void CudaBackend::sum(const double* values, Index count, std::span<double> host_totals) {
  const DeviceScope scope(ordinal_);
  const Buffer<double> totals(*this, std::ssize(host_totals));
  for (Index i = 0; i < totals.size(); ++i) {
    run_cub(*this, "a sum", [&](void* memory, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(memory, bytes, values + (i * count), totals.data() + i, count,
                                    stream());
    });
  }
  download(host_totals.data(), totals.data(), host_totals.size_bytes());
}

}  // namespace syncline::detail
