// Lets the Python tests put arrays on the emulated device, as a framework would.

#include <cuda_runtime.h>

#include "kernels/cuda/cuda_backend.cuh"
#include "syncline/export.hpp"

extern "C" {

SYNCLINE_API void* emulated_copy_to_gpu(int ordinal, const void* source, std::size_t bytes) {
  const syncline::detail::DeviceScope scope(ordinal);
  cudaStream_t stream = nullptr;
  void* memory = nullptr;
  cudaStreamCreateWithFlags(&stream, 0);
  cudaMalloc(&memory, bytes);
  cudaMemcpyAsync(memory, source, bytes, cudaMemcpyHostToDevice, stream);
  cudaStreamDestroy(stream);
  return memory;
}

SYNCLINE_API void emulated_free(void* memory) { cudaFree(memory); }
}
