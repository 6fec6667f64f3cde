#pragma once

// The part of the CUDA runtime that Syncline uses, for an ordinary C++ compiler. With this on the
// include path, the CUDA back end compiles unchanged into a module that needs no GPU.
// The names are CUDA's.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

#define __global__
#define __device__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static  // Blocks run one at a time, up to their end or a grid barrier.

struct dim3 {
  dim3() = default;
  explicit dim3(unsigned size) : x(size) {}
  unsigned x = 1;
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorInvalidDevice,
  cudaErrorLaunchFailure,
};
enum cudaMemcpyKind {
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeDevice };
enum {
  cudaStreamNonBlocking = 1,
  cudaMemAllocationTypePinned,
  cudaMemLocationTypeDevice,
  cudaMemPoolAttrReleaseThreshold,
  cudaLaunchAttributeCooperative,
  cudaDevAttrMultiProcessorCount
};

using cudaStream_t = struct EmulatedStream*;
using cudaMemPool_t = struct EmulatedPool*;

inline constexpr cudaStream_t cudaStreamLegacy = nullptr;

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
};

struct cudaMemPoolProps {
  int allocType;
  struct {
    int type;
    int id;
  } location;
};

struct cudaDeviceProp {
  const char* name;
  std::size_t totalGlobalMem;
  int major;
  int minor;
};

struct cudaLaunchAttribute {
  int id;
  struct {
    int cooperative;
  } val;
};

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDeviceCount(int* count);

cudaError_t cudaSetDevice(int ordinal);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal);
cudaError_t cudaDeviceGetAttribute(int* value, int attribute, int ordinal);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, int attribute, void* value);
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t kept);
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaMemcpy2DAsync(void* target, std::size_t target_pitch, const void* source,
                              std::size_t source_pitch, std::size_t row_bytes, std::size_t rows,
                              cudaMemcpyKind kind, cudaStream_t stream);

namespace emulated {

/// Runs `work` with access to device memory. Fails if the stream is not of the current device.
cudaError_t on_stream(cudaStream_t stream, const std::function<cudaError_t()>& work);

/// Whether all these bytes lie in one allocation on the device.
bool is_device_memory(const void* memory, std::size_t bytes);

/// Calls `thread` once for each thread of the grid.
cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread);

/// Only a cooperative launch gets past this.
void wait_for_grid();

/// Waits for the whole warp, and returns every lane's value. They last until the next call.
const std::array<std::uint64_t, 32>& share_in_warp(std::uint64_t value);

}  // namespace emulated

extern dim3 threadIdx;
extern dim3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;

template <class Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Arguments),
                               const Arguments& arguments) {
  static_assert(std::is_trivially_copyable_v<Arguments> && sizeof(Arguments) <= 4096);
  return emulated::on_stream(
      config->stream, [&] { return emulated::run_grid(*config, [&] { kernel(arguments); }); });
}

void __syncthreads();

inline void __syncwarp() { emulated::share_in_warp(0); }

template <class T>
T __shfl_sync(unsigned /*all_lanes*/, T value, int lane) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = emulated::share_in_warp(bits)[lane];
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned all_lanes, T value, int distance) {
  return __shfl_sync(all_lanes, value, static_cast<int>((threadIdx.x % 32) ^ unsigned(distance)));
}

inline unsigned __match_any_sync(unsigned /*all_lanes*/, int value) {
  const auto& values = emulated::share_in_warp(static_cast<unsigned>(value));
  unsigned lanes = 0;
  for (unsigned i = 0; i < 32; ++i) lanes |= unsigned{values[i] == unsigned(value)} << i;
  return lanes;
}

inline unsigned __ballot_sync(unsigned all_lanes, bool vote) {
  const unsigned alike = __match_any_sync(all_lanes, vote ? 1 : 0);
  return vote ? alike : ~alike;
}

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }

template <class T>
T __ldg(const T* address) {
  if (reinterpret_cast<std::uintptr_t>(address) % sizeof(T) != 0) __builtin_trap();
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <class T>
T __ldcs(const T* address) {
  return __ldg(address);
}

inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const std::uint64_t bytes = (std::uint64_t{high} << 32U) | low;
  unsigned result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned chosen = (selector >> (4 * i)) & 7U;
    result |= static_cast<unsigned>((bytes >> (8 * chosen)) & 0xffU) << (8 * i);
  }
  return result;
}
