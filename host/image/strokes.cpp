#include "host/image/strokes.hpp"

#include <algorithm>
#include <cmath>

#include "host/image/ridges.hpp"

namespace syncline::detail {
namespace {

// In working pixels.
constexpr int stroke_spacing = 8;
constexpr double stroke_width = 2.5;
constexpr int painted_radius = 2;

template <class Use>
void for_each_around(Extent extent, std::int32_t pixel, int radius, const Use& use) {
  const auto [y, x] = std::div(pixel, extent.width);
  for (int down = std::max(-radius, -y); down <= std::min(radius, extent.height - 1 - y); ++down) {
    for (int across = std::max(-radius, -x); across <= std::min(radius, extent.width - 1 - x);
         ++across) {
      use(pixel + (down * extent.width) + across, down, across);
    }
  }
}

/// A crest's stroke, and how far along that it lies.
struct Claim {
  std::int32_t stroke = -1;
  float distance = stroke_spacing;
};

/// Lets each crest's stroke cover the pixels around it that are nearer to no other crest.
std::vector<std::int32_t> widen(Extent extent, std::span<const std::int32_t> crests,
                                std::span<const Claim> claims) {
  std::vector<std::int32_t> owners(extent.area(), -1);
  std::vector<std::int8_t> squares(extent.area(), (painted_radius * painted_radius) + 2);
  for (const std::int32_t crest : crests) {
    for_each_around(extent, crest, painted_radius, [&](Index pixel, int down, int across) {
      const auto square = static_cast<std::int8_t>((down * down) + (across * across));
      if (square >= squares[pixel]) return;
      squares[pixel] = square;
      owners[pixel] = claims[crest].stroke;
    });
  }
  return owners;
}

}  // namespace

Strokes find_strokes(Backend& backend, const SourceImage& source) {
  const Ridges ridges = find_ridges(backend, source);
  const Extent extent = ridges.extent;
  const std::span points = ridges.points;
  const std::span crests = ridges.crests;
  // The strongest crest that is left starts a stroke, which takes those that lie along it.
  std::vector<Edgel> edgels;
  std::vector<Claim> claims(points.size());
  for (const std::int32_t crest : crests) {
    if (claims[crest].stroke >= 0) continue;
    const RidgePoint own = points[crest];
    const auto [y, x] = std::div(crest, extent.width);
    for_each_around(extent, crest, stroke_spacing, [&](Index pixel, int down, int across) {
      const auto dy = static_cast<float>(down);
      const auto dx = static_cast<float>(across);
      const float along = std::fabs((dx * own.normal_y) - (dy * own.normal_x));
      const float aside = std::fabs((dx * own.normal_x) + (dy * own.normal_y));
      const float agreement = std::fabs((points[pixel].normal_x * own.normal_x) +
                                        (points[pixel].normal_y * own.normal_y));
      if (aside < stroke_width && agreement > 0.85F && along < claims[pixel].distance) {
        claims[pixel] = {.stroke = static_cast<std::int32_t>(edgels.size()), .distance = along};
      }
    });
    edgels.push_back({.x = x + double{own.shift * own.normal_x},
                      .y = y + double{own.shift * own.normal_y},
                      .cos = -own.normal_y,
                      .sin = own.normal_x});
  }
  return {.extent = extent, .edgels = std::move(edgels), .owners = widen(extent, crests, claims)};
}

std::vector<Label> paint_strokes(const Strokes& strokes, std::span<const Label> labels) {
  constexpr int overshoot = 10;
  constexpr double half_width = 1.3;
  const auto [height, width] = strokes.extent;
  std::vector<Label> painted;
  painted.reserve(strokes.owners.size());
  for (const std::int32_t owner : strokes.owners)
    painted.push_back(owner < 0 ? ground_label : labels[owner]);
  for (std::size_t r = 0; r < labels.size(); ++r) {
    if (labels[r] == ground_label) continue;
    const Edgel& own = strokes.edgels[r];
    const int y = std::clamp(static_cast<int>(std::lround(own.y)), 0, height - 1);
    const int x = std::clamp(static_cast<int>(std::lround(own.x)), 0, width - 1);
    for_each_around(
        strokes.extent, (y * width) + x, overshoot, [&](Index pixel, int down, int across) {
          const double aside = ((y + down - own.y) * own.cos) - ((x + across - own.x) * own.sin);
          if (std::fabs(aside) < half_width && strokes.owners[pixel] >= 0 &&
              painted[pixel] == ground_label)
            painted[pixel] = labels[r];
        });
  }
  return painted;
}

}  // namespace syncline::detail
