#pragma once

#include <cstdint>
#include <vector>

#include "kernels/backend.hpp"
#include "kernels/image/color.hpp"
#include "kernels/image/ridges.hpp"

namespace syncline::detail {

struct Ridges {
  Extent extent;  ///< Of the working image.
  std::vector<RidgePoint> points;
  std::vector<std::int32_t> crests;  ///< The pixels on clear lines and edges, strongest first.
};

/// The lines and edges of an image, at the scale that suits them.
Ridges find_ridges(Backend& backend, const SourceImage& source);

}  // namespace syncline::detail
