#pragma once

// Reading and writing the element types of views.

#include <bit>
#include <cstdint>
#include <type_traits>

#include "kernels/portable.hpp"
#include "syncline/array.hpp"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace syncline::detail {

inline constexpr float largest_half = 65504;

SYNCLINE_HD inline float to_float(Half value) {
#ifdef __CUDA_ARCH__
  return __half2float(__ushort_as_half(value.bits));
#else
  // Without branches, so that loops over halves vectorise.
  const auto shifted = static_cast<std::int32_t>((value.bits & 0x7fffU) << 13U);
  constexpr std::int32_t exponent_unit = 0x800000;
  const std::int32_t rebias = shifted >= 31 * exponent_unit ? 224 : 112;
  const float magnitude = blend(shifted < exponent_unit, static_cast<float>(shifted) * 0x1p-37F,
                                bits_float(shifted + (rebias * exponent_unit)));
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(magnitude) |
                              ((value.bits & 0x8000U) << 16U));
#endif
}

template <class T>
SYNCLINE_HD float to_float(T value) {
  return static_cast<float>(value);
}

template <class T>
SYNCLINE_HD double to_double(T value) {
  if constexpr (std::is_same_v<T, Half>) {
    return to_float(value);
  } else {
    return static_cast<double>(value);
  }
}

/// Rounds to nearest, ties to even. The magnitude must be at most `largest_half`.
SYNCLINE_HD inline Half to_half(float value) {
#ifdef __CUDA_ARCH__
  return {__half_as_ushort(__float2half_rn(value))};
#else
  const float magnitude = std::fabs(value);
  const int exponent = std::ilogb(std::max(magnitude, 0x1p-14F));
  // The leading bit of a normal number carries into the exponent field.
  const auto steps = static_cast<int>(std::rint(std::ldexp(magnitude, 10 - exponent)));
  const int sign = std::signbit(value) ? 0x8000 : 0;
  return {static_cast<std::uint16_t>(sign + ((exponent + 14) * 0x400) + steps)};
#endif
}

/// Rounds a value that lies within the range of `T`.
template <class T>
SYNCLINE_HD T round_to(float value) {
  if constexpr (std::is_same_v<T, Half>) {
    return to_half(value);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(std::rint(value));
  } else {
    return value;
  }
}

/// Calls `visit` with `data` as a pointer to its real type.
template <class Visitor>
SYNCLINE_HD auto visit_elements(DType dtype, const void* data, const Visitor& visit) {
  switch (dtype) {
    case DType::int8: return visit(static_cast<const std::int8_t*>(data));
    case DType::uint8: return visit(static_cast<const std::uint8_t*>(data));
    case DType::int16: return visit(static_cast<const std::int16_t*>(data));
    case DType::uint16: return visit(static_cast<const std::uint16_t*>(data));
    case DType::int32: return visit(static_cast<const std::int32_t*>(data));
    case DType::uint32: return visit(static_cast<const std::uint32_t*>(data));
    case DType::int64: return visit(static_cast<const std::int64_t*>(data));
    case DType::uint64: return visit(static_cast<const std::uint64_t*>(data));
    case DType::float16: return visit(static_cast<const Half*>(data));
    case DType::float32: return visit(static_cast<const float*>(data));
    case DType::float64: break;
  }
  return visit(static_cast<const double*>(data));
}

/// Bytes per element.
inline Index size_of(DType dtype) {
  return visit_elements(dtype, nullptr, [](const auto* data) { return Index{sizeof(*data)}; });
}

/// One element of an array of any type. For use outside hot loops.
inline double element_at(DType dtype, const void* data, Index offset) {
  return visit_elements(dtype, data, [&](const auto* typed) { return to_double(typed[offset]); });
}

constexpr bool is_floating(DType dtype) {
  return dtype == DType::float16 || dtype == DType::float32 || dtype == DType::float64;
}

}  // namespace syncline::detail
