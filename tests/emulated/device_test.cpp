// The emulated device must expose the faults that it is there to find.

#include <cooperative_groups.h>
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <ranges>

namespace {

constexpr unsigned threads = 64;
using Results = std::array<unsigned, threads>;

template <bool Synchronized>
void reverse(unsigned* results) {
  __shared__ Results shared;
  shared[threadIdx.x] = threadIdx.x + 1;
  if (Synchronized) __syncthreads();
  results[threadIdx.x] = shared[threads - 1 - threadIdx.x];
}

void sum_warps(unsigned* results) {
  unsigned sum = threadIdx.x;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  results[threadIdx.x] = sum;
}

void skip_last(unsigned* results) {
  if (threadIdx.x + 1 < threads) results[threadIdx.x] = 0;
}

void overrun(unsigned* results) { results[threadIdx.x + 1] = 0; }

template <bool Synchronized>
void pass_on(unsigned* results) {
  if (threadIdx.x == 0) results[blockIdx.x] = blockIdx.x + 1;
  if (Synchronized) cooperative_groups::this_grid().sync();
  if (threadIdx.x == 1) results[gridDim.x + blockIdx.x] = results[(blockIdx.x + 1) % gridDim.x];
}

Results run(void (*kernel)(unsigned*), unsigned blocks = 1) {
  cudaLaunchAttribute together{.id = cudaLaunchAttributeCooperative, .val = {1}};
  cudaLaunchConfig_t config{};
  config.attrs = &together;
  config.numAttrs = blocks > 1 ? 1 : 0;
  config.gridDim = dim3(blocks);
  config.blockDim = dim3(threads);
  cudaSetDevice(0);
  cudaStreamCreateWithFlags(&config.stream, 0);
  void* memory = nullptr;
  cudaMalloc(&memory, sizeof(Results));
  EXPECT_EQ(cudaLaunchKernelEx(&config, kernel, static_cast<unsigned*>(memory)), cudaSuccess);
  Results results{};
  cudaMemcpyAsync(results.data(), memory, sizeof(Results), cudaMemcpyDeviceToHost, config.stream);
  cudaFree(memory);
  cudaStreamDestroy(config.stream);
  return results;
}

TEST(EmulatedDevice, AMissingBarrierGivesAWrongResult) {
  Results expected{};
  std::ranges::iota(std::views::reverse(expected), 1U);
  EXPECT_EQ(run(reverse<true>), expected);
  EXPECT_NE(run(reverse<false>), expected);
}

TEST(EmulatedDevice, ShufflesStayWithinAWarp) {
  const Results sums = run(sum_warps);
  for (unsigned i = 0; i < threads; ++i) EXPECT_EQ(sums[i], i < 32 ? 496 : 1520);
}

TEST(EmulatedDevice, OnlyAGridBarrierOrdersBlocks) {
  const Results ordered = run(pass_on<true>, 3);
  EXPECT_EQ(ordered[3] + ordered[4] + ordered[5], 6);
  const Results unordered = run(pass_on<false>, 3);
  EXPECT_NE(unordered[3] + unordered[4] + unordered[5], 6);
}

TEST(EmulatedDevice, UnwrittenMemoryHoldsNans) { EXPECT_EQ(run(skip_last).back(), 0xffffffffU); }

TEST(EmulatedDeviceDeathTest, AWritePastTheEndFaults) { EXPECT_DEATH(run(overrun), ""); }

}  // namespace
