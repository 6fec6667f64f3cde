#pragma once

/// Marks a function that compiles for both the host and, under nvcc, the device.
#ifdef __CUDACC__
#define SYNCLINE_HD __host__ __device__
#else
#define SYNCLINE_HD
#endif

#ifdef __CUDA_ARCH__
#define SYNCLINE_UNROLL _Pragma("unroll")
#else
#define SYNCLINE_UNROLL
#endif

namespace syncline::detail {

/// In place of `std::array`, which device code can use only with a compiler option.
template <class T, int Size>
struct Fixed {
  T values[Size];  // NOLINT(*-avoid-c-arrays)

  SYNCLINE_HD T& operator[](int i) { return values[i]; }
  SYNCLINE_HD const T& operator[](int i) const { return values[i]; }
};

}  // namespace syncline::detail
