#pragma once

// The two-dimensional arrays that kernels work on.

#include <array>

#include "kernels/portable.hpp"

namespace syncline::detail {

struct Extent {
  int height = 0;
  int width = 0;

  [[nodiscard]] constexpr Index area() const { return Index{height} * width; }
  [[nodiscard]] constexpr bool contains(int y, int x) const {
    return y >= 0 && y < height && x >= 0 && x < width;
  }
  /// The extent with one element for each square of `side`.
  [[nodiscard]] constexpr Extent reduced(int side) const {
    return {.height = (height + side - 1) / side, .width = (width + side - 1) / side};
  }
};

template <class T>
struct Plane {
  T* data = nullptr;
  Extent extent;

  [[nodiscard]] SYNCLINE_HD T& at(int y, int x) const {
    return data[(Index{y} * extent.width) + x];
  }

  /// Outside the plane, the nearest element inside.
  [[nodiscard]] SYNCLINE_HD T& clamped(int y, int x) const {
    return at(std::min(std::max(y, 0), extent.height - 1),
              std::min(std::max(x, 0), extent.width - 1));
  }
};

/// The channels of a pixel. They fill one vector register of a CPU, and one load of a GPU.
template <int Count>
struct alignas(16) Channels {
  std::array<float, Count> values{};

  SYNCLINE_HD float& operator[](int i) { return values[i]; }
  SYNCLINE_HD float operator[](int i) const { return values[i]; }

  template <class Operation>
  [[nodiscard]] SYNCLINE_HD Channels zip(const Channels& other, Operation operation) const {
    Channels result;
    for (int i = 0; i < Count; ++i) result[i] = operation(values[i], other[i]);
    return result;
  }

  SYNCLINE_HD Channels operator+(const Channels& other) const {
    return zip(other, [](float a, float b) { return a + b; });
  }
  SYNCLINE_HD Channels operator-(const Channels& other) const {
    return zip(other, [](float a, float b) { return a - b; });
  }
  SYNCLINE_HD Channels operator*(const Channels& other) const {
    return zip(other, [](float a, float b) { return a * b; });
  }
  SYNCLINE_HD Channels operator*(float factor) const {
    return zip(*this, [=](float a, float /*b*/) { return a * factor; });
  }
  [[nodiscard]] SYNCLINE_HD Channels max(const Channels& other) const {
    return zip(other, [](float a, float b) { return a > b ? a : b; });
  }
  [[nodiscard]] SYNCLINE_HD Channels abs() const {
    return zip(*this, [](float a, float /*b*/) { return std::fabs(a); });
  }
  [[nodiscard]] SYNCLINE_HD Channels sqrt() const {
    return zip(*this, [](float a, float /*b*/) { return std::sqrt(a); });
  }

  [[nodiscard]] SYNCLINE_HD float sum() const {
    if constexpr (Count % 8 == 0) {
      return (part<Count / 2>(0) + part<Count / 2>(Count / 2)).sum();
    } else {
      static_assert(Count == 4);
      return (values[0] + values[2]) + (values[1] + values[3]);
    }
  }

  template <int Size>
  [[nodiscard]] SYNCLINE_HD Channels<Size> part(int first) const {
    Channels<Size> result;
    for (int i = 0; i < Size; ++i) result[i] = values[first + i];
    return result;
  }

  template <int Size>
  SYNCLINE_HD void set(int first, const Channels<Size>& part) {
    for (int i = 0; i < Size; ++i) values[first + i] = part[i];
  }
};

/// A plane with any number of channels. A batch of vectors is one with a single row.
struct Maps {
  float* data = nullptr;
  Extent extent;
  int channels = 0;

  [[nodiscard]] SYNCLINE_HD float* at(Index pixel) const { return data + (pixel * channels); }
  [[nodiscard]] SYNCLINE_HD float* at(int y, int x) const {
    return at((Index{y} * extent.width) + x);
  }
  [[nodiscard]] SYNCLINE_HD float* clamped(int y, int x) const {
    return at(std::min(std::max(y, 0), extent.height - 1),
              std::min(std::max(x, 0), extent.width - 1));
  }
};

template <class Pixel>
Maps maps_of(const Plane<Pixel>& plane) {
  constexpr std::size_t float_bytes = sizeof(float);
  return {.data = reinterpret_cast<float*>(plane.data),
          .extent = plane.extent,
          .channels = static_cast<int>(sizeof(Pixel) / float_bytes)};
}

/// Where a pixel's centre lies between those of a plane of another size.
struct Between {
  int before;  ///< From -1.
  float share_of_next;

  SYNCLINE_HD Between(int position, int own_size, int other_size) {
    const double place = ((position + 0.5) * other_size / own_size) + 0.5;
    before = static_cast<int>(place) - 1;
    share_of_next = static_cast<float>(place - (before + 1));
  }

  [[nodiscard]] SYNCLINE_HD float share(int step) const {
    return step == 0 ? 1 - share_of_next : share_of_next;
  }
};

/// Three channels of colour, and a fourth for whatever goes with them.
using Color = Channels<4>;

/// Of the three channels of colour.
SYNCLINE_HD inline float squared_distance(const Color& a, const Color& b) {
  const Color squares = (a - b) * (a - b);
  return squares[0] + squares[1] + squares[2];
}

}  // namespace syncline::detail
