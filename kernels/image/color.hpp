#pragma once

// From the caller's samples to CIELAB at the working scale.

#include <bit>
#include <cstdint>

#include "kernels/dtype.hpp"
#include "kernels/plane.hpp"

namespace syncline::detail {

/// The samples that stand for black, white and full opacity.
struct SampleRange {
  double black = 0;
  double white = 1;
  double opaque = 1;
};

/// The caller's image, in the back end's memory.
struct SourceImage {
  const void* data;
  DType dtype;
  Extent extent;
  int channels;
  SampleRange range;

  [[nodiscard]] SYNCLINE_HD bool has_alpha() const { return channels % 2 == 0; }

  template <class T>
  [[nodiscard]] SYNCLINE_HD bool is_visible(const T* pixel) const {
    return !has_alpha() || to_double(pixel[channels - 1]) > 0;
  }

  /// In the samples' own units.
  template <class T>
  [[nodiscard]] SYNCLINE_HD double grey(const T* pixel) const {
    return channels < 3 ? to_double(pixel[0])
                        : (to_double(pixel[0]) + to_double(pixel[1]) + to_double(pixel[2])) / 3;
  }

  /// The mean of a rectangle: sRGB from 0 to 1 over a white background, then the opacity.
  [[nodiscard]] SYNCLINE_HD Color mean(Range rows, Range columns) const {
    const Index step = channels >= 3 ? 1 : 0;
    std::array<double, 4> sums{};
    visit_elements(dtype, data, [&](const auto* samples) {
      for (Index y = rows.begin; y < rows.end; ++y) {
        SYNCLINE_SCALAR_LOOP
        for (Index x = columns.begin; x < columns.end; ++x) {
          const auto* pixel = samples + (((y * extent.width) + x) * channels);
          const double alpha =
              has_alpha()
                  ? std::min(std::max(to_double(pixel[channels - 1]) / range.opaque, 0.0), 1.0)
                  : 1;
          for (int c = 0; c < 3; ++c) sums[c] += alpha * (to_double(pixel[c * step]) - range.white);
          sums[3] += alpha;
        }
      }
    });
    const auto count = static_cast<double>(rows.size() * columns.size());
    const double gain = 1 / (count * (range.white - range.black));
    Color color;
    for (int c = 0; c < 3; ++c) {
      // In this order, the NaN of an overflow turns black.
      color[c] = static_cast<float>(std::min(1.0, std::max(0.0, 1 + (sums[c] * gain))));
    }
    color[3] = static_cast<float>(sums[3] / count);
    return color;
  }
};

/// The source pixels that the i-th of `parts` working pixels covers; at least one.
SYNCLINE_HD inline Range footprint(Index i, Index parts, Index whole) {
  const Index begin = i * whole / parts;
  return {.begin = begin, .end = std::max(begin + 1, (i + 1) * whole / parts)};
}

struct Resample {
  SourceImage source;
  Plane<Color> rgb;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return rgb.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    rgb.at(y, x) = source.mean(footprint(y, rgb.extent.height, source.extent.height),
                               footprint(x, rgb.extent.width, source.extent.width));
  }
};

/// Converts sRGB to CIELAB under D65, to within 0.1. Only arithmetic, so that it vectorises.
struct ConvertToLab {
  Plane<Color> rgb;
  Plane<Color> lab;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return lab.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    const float r = linear(rgb.at(y, x)[0]);
    const float g = linear(rgb.at(y, x)[1]);
    const float b = linear(rgb.at(y, x)[2]);
    const float fx = compress((0.433953F * r) + (0.376219F * g) + (0.189828F * b));
    const float fy = compress((0.212671F * r) + (0.715160F * g) + (0.072169F * b));
    const float fz = compress((0.017758F * r) + (0.109477F * g) + (0.872765F * b));
    lab.at(y, x) = {{(116 * fy) - 16, 500 * (fx - fy), 200 * (fy - fz), 0}};
  }

  SYNCLINE_HD static float linear(float encoded) {
    // A least-squares fit of t^0.4 in the square root of t completes t^2.4.
    const float t = (encoded + 0.055F) / 1.055F;
    const float s = std::sqrt(t);
    const float curve =
        t * t * (0.055478F + (s * (1.178835F + (s * (-0.330411F + (s * 0.096386F))))));
    return encoded > 0.04045F ? curve : encoded / 12.92F;
  }

  SYNCLINE_HD static float compress(float t) {
    // A third of the exponent's bits is a first guess at the cube root, for Newton's method.
    const float safe = std::max(t, 0.008856F);
    auto root = std::bit_cast<float>((std::bit_cast<std::int32_t>(safe) / 3) + 0x2a5137a0);
    for (int step = 0; step < 2; ++step) root = ((2 * root) + (safe / (root * root))) * (1.0F / 3);
    return t > 0.008856F ? root : (7.787F * t) + (16.0F / 116);
  }
};

}  // namespace syncline::detail
