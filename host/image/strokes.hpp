#pragma once

#include <span>
#include <vector>

#include "kernels/backend.hpp"
#include "kernels/image/color.hpp"
#include "kernels/pairs/arcs.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// The lines and edges of an image, cut into short strokes.
struct Strokes {
  Extent extent;                     ///< Of the working image.
  std::vector<Edgel> edgels;         ///< In working pixels.
  std::vector<std::int32_t> owners;  ///< The stroke that covers each working pixel, or -1.
};

Strokes find_strokes(Backend& backend, const SourceImage& source);

/// Turns a label per stroke into one per working pixel. A contour goes on over clutter that
/// crosses it.
std::vector<Label> paint_strokes(const Strokes& strokes, std::span<const Label> labels);

}  // namespace syncline::detail
