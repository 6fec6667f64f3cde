#include "kernels/cpu/cpu_backend.hpp"

#include <hwy/targets.h>

#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "kernels/cpu/host_memory.hpp"

namespace syncline::detail {

std::string CpuBackend::vector_instructions() {
  const auto best = hwy::SupportedAndGeneratedTargets().front();
  return best == HWY_AVX3 ? "AVX-512" : hwy::TargetName(best);
}

double CpuBackend::free_bytes() const { return free_host_bytes(); }

void* CpuBackend::allocate(std::size_t bytes) {
  return allocate_host_memory(bytes, "a working array").release();
}

void CpuBackend::release(void* memory, std::size_t /*bytes*/) noexcept { FreeHostMemory{}(memory); }

void CpuBackend::zero(void* memory, std::size_t bytes) {
  constexpr Index grain = Index{2} << 20U;
  threads_.for_ranges(static_cast<Index>(bytes), grain, [&](Range range) {
    std::memset(static_cast<std::byte*>(memory) + range.begin, 0,
                static_cast<std::size_t>(range.size()));
  });
}

void CpuBackend::copy(void* target, const void* source, std::size_t bytes) {
  if (bytes > 0) std::memcpy(target, source, bytes);
}

void CpuBackend::upload(void* target, const void* host_source, std::size_t bytes) {
  copy(target, host_source, bytes);
}

void CpuBackend::copy_rows(void* target, const void* source, const RowCopy& shape) {
  for (std::size_t row = 0; row < shape.rows; ++row) {
    copy(static_cast<std::byte*>(target) + (row * shape.target_pitch),
         static_cast<const std::byte*>(source) + (row * shape.source_pitch), shape.row_bytes);
  }
}

void CpuBackend::download(void* host_target, const void* source, std::size_t bytes) {
  copy(host_target, source, bytes);
}

void CpuBackend::sort(const std::int32_t* keys, Index count, std::int32_t limit,
                      std::int32_t* sorted_keys, std::int32_t* order) {
  // The keys are labels, of which there are few, so counting beats comparing.
  const auto bucket = [&](Index i) {
    return static_cast<std::size_t>(keys[i] < 0 ? limit : keys[i]);
  };
  std::vector<std::int32_t> next(static_cast<std::size_t>(limit) + 1);
  for (Index i = 0; i < count; ++i) ++next[bucket(i)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  for (Index i = 0; i < count; ++i) {
    const std::int32_t position = next[bucket(i)]++;
    sorted_keys[position] = keys[i];
    order[position] = static_cast<std::int32_t>(i);
  }
}

void CpuBackend::scan(const std::int32_t* values, Index count, std::int32_t* totals) {
  std::inclusive_scan(values, values + count, totals);
}

void CpuBackend::scan(const Index* values, Index count, Index* totals) {
  std::inclusive_scan(values, values + count, totals);
}

Index CpuBackend::select(const std::uint8_t* flags, Index count, std::int32_t* positions) {
  // Flags are often rare, so empty stretches are skipped whole.
  constexpr Index stretch = 32;
  constexpr std::array<std::uint8_t, stretch> none{};
  Index chosen = 0;
  for (Index first = 0; first < count; first += stretch) {
    const Index end = std::min(first + stretch, count);
    if (end - first == stretch && std::memcmp(flags + first, none.data(), stretch) == 0) continue;
    for (Index i = first; i < end; ++i) {
      positions[chosen] = static_cast<std::int32_t>(i);
      chosen += flags[i] != 0 ? 1 : 0;
    }
  }
  return chosen;
}

void CpuBackend::sum(const double* values, Index count, std::span<double> host_totals) {
  for (double& total : host_totals) {
    total = std::reduce(values, values + count);
    values += count;
  }
}

}  // namespace syncline::detail
