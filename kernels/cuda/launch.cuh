#pragma once

// Every launch goes through here.

#include <cuda_runtime.h>

#include "kernels/cuda/check.cuh"
#include "kernels/cuda/cuda_backend.cuh"
#include "kernels/portable.hpp"

namespace syncline::detail {

inline constexpr int block_threads = 128;
inline constexpr unsigned whole_warp = 0xffffffffU;

struct Grid {
  Index blocks;
  int threads = block_threads;
  bool meets = false;  ///< Whether the blocks wait for each other. Then all must fit at once.
};

/// Starts a kernel on the back end's stream.
template <class Arguments>
void launch_grid(CudaBackend& gpu, const Grid& grid, void (*kernel)(Arguments),
                 const Arguments& arguments) {
  if (grid.blocks == 0) return;
  if (grid.blocks > 0x7fffffff) throw DeviceError("a kernel needs more than 2^31 blocks");
  cudaLaunchAttribute cooperation{};
  cooperation.id = cudaLaunchAttributeCooperative;
  cooperation.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(static_cast<unsigned>(grid.threads));
  config.stream = gpu.stream();
  config.attrs = &cooperation;
  config.numAttrs = grid.meets ? 1 : 0;
  check(cudaLaunchKernelEx(&config, kernel, arguments), "launching a kernel");
}

template <class Arguments>
void launch_blocks(CudaBackend& gpu, Index blocks, void (*kernel)(Arguments),
                   const Arguments& arguments) {
  launch_grid(gpu, {.blocks = blocks}, kernel, arguments);
}

__device__ inline Index thread_index() { return (Index{blockIdx.x} * block_threads) + threadIdx.x; }

struct WarpTeam {
  static constexpr int size = 32;
  int lane;

  template <class T, class Combine>
  [[nodiscard]] __device__ T reduce(T value, Combine combine) const {
    for (int distance = size / 2; distance > 0; distance /= 2) {
      value = combine(value, __shfl_xor_sync(whole_warp, value, distance));
    }
    return value;
  }

  __device__ static void sync() { __syncwarp(); }
};

template <class Kernel>
__global__ void __launch_bounds__(block_threads) run_elements(const Kernel kernel) {
  if (const Index i = thread_index(); i < kernel.count()) kernel(i);
}

template <class Kernel>
__global__ void __launch_bounds__(block_threads) run_teams(const Kernel kernel) {
  const WarpTeam team{.lane = static_cast<int>(threadIdx.x % WarpTeam::size)};
  if (const Index i = thread_index() / WarpTeam::size; i < kernel.count()) kernel(team, i);
}

template <class Kernel>
__global__ void __launch_bounds__(block_threads) run_pixels(const Kernel kernel) {
  const auto extent = kernel.extent();
  if (const Index i = thread_index(); i < extent.area()) {
    kernel(static_cast<int>(i / extent.width), static_cast<int>(i % extent.width));
  }
}

template <ElementKernel Kernel>
void launch(CudaBackend& gpu, const Kernel& kernel) {
  launch_blocks(gpu, ceil_div(kernel.count(), block_threads), run_elements<Kernel>, kernel);
}

template <TeamKernel Kernel>
void launch(CudaBackend& gpu, const Kernel& kernel) {
  launch_blocks(gpu, ceil_div(kernel.count() * WarpTeam::size, block_threads), run_teams<Kernel>,
                kernel);
}

template <PixelKernel Kernel>
void launch(CudaBackend& gpu, const Kernel& kernel) {
  launch_blocks(gpu, ceil_div(kernel.extent().area(), block_threads), run_pixels<Kernel>, kernel);
}

}  // namespace syncline::detail
