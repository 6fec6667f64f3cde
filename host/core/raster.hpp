#pragma once

// Planes and maps that own their memory.

#include "kernels/buffer.hpp"
#include "kernels/plane.hpp"

namespace syncline::detail {

template <class T>
struct Raster {
  Raster() = default;
  Raster(Backend& backend, Extent extent)
      : buffer(backend, extent.area()), plane{.data = buffer.data(), .extent = extent} {}

  Buffer<T> buffer;
  Plane<T> plane;
};

struct OwnedMaps {
  OwnedMaps() = default;
  OwnedMaps(Backend& backend, Extent extent, int channels)
      : buffer(backend, extent.area() * channels),
        view{.data = buffer.data(), .extent = extent, .channels = channels} {}

  Buffer<float> buffer;
  Maps view;
};

/// The extent of a batch of vectors.
constexpr Extent batch_of(Index rows) { return {.height = 1, .width = static_cast<int>(rows)}; }

}  // namespace syncline::detail
