#include "host/image/ridges.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "host/core/quantile.hpp"
#include "host/image/filters.hpp"
#include "kernels/image/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr double largest_area = 1100 * 1100;
constexpr double usual_area = 700 * 700;
constexpr int least_side = 120;
// In working pixels.
constexpr double wavelength = 7;

std::vector<RidgePoint> measure_ridges(Backend& backend, const SourceImage& source, Extent extent) {
  const Raster<Color> lab = to_lab(backend, source, extent);
  const Layer filters(backend, gabor_filters(wavelength));
  const Raster<float> channel(backend, extent);
  const Raster<Slab> responses(backend, extent);
  Raster<Energies> squares(backend, extent);
  Raster<float> evenness(backend, extent);
  squares.buffer.zero();
  evenness.buffer.zero();
  for (int c = 0; c < (source.channels >= 3 ? 3 : 1); ++c) {
    backend.run(TakeChannel{.source = lab.plane, .channel = c, .target = channel.plane});
    filters.apply(maps_of(channel.plane), maps_of(responses.plane), Activation::linear);
    backend.run(AddEnergies{
        .responses = responses.plane, .squares = squares.plane, .evenness = evenness.plane});
  }
  return backend_output<RidgePoint>(backend, extent.area(), [&](RidgePoint* points) {
    backend.run(FindRidges{.squares = squares.plane,
                           .evenness = evenness.plane,
                           .points = {.data = points, .extent = extent}});
  });
}

/// The crests that stand out from the noise and are not faint beside the others, strongest first.
std::vector<std::int32_t> choose_crests(std::span<const RidgePoint> points) {
  constexpr float faintest = 0.2F;
  std::vector<float> strengths;
  for (std::size_t i = 0; i < points.size(); i += 7) strengths.push_back(points[i].strength);
  const float floor = std::max(faintest, 3 * quantile(strengths, 0.25));
  std::vector<std::int32_t> crests;
  for (std::int32_t i = 0; i < std::ssize(points); ++i) {
    if (points[i].strength > floor && (points[i].normal_x != 0 || points[i].normal_y != 0))
      crests.push_back(i);
  }
  std::ranges::stable_sort(crests, std::greater(),
                           [&](std::int32_t i) { return points[i].strength; });
  const float least = crests.empty() ? 0 : 0.2F * points[crests[crests.size() / 50]].strength;
  std::erase_if(crests, [&](std::int32_t i) { return points[i].strength < least; });
  return crests;
}

Ridges ridges_at(Backend& backend, const SourceImage& source, int factor) {
  Ridges ridges{.extent = source.extent.reduced(factor), .points = {}, .crests = {}};
  ridges.points = measure_ridges(backend, source, ridges.extent);
  ridges.crests = choose_crests(ridges.points);
  return ridges;
}

float usual_strength(const Ridges& ridges) {
  return ridges.crests.empty() ? 0
                               : ridges.points[ridges.crests[ridges.crests.size() / 4]].strength;
}

/// The share of the crests that lie on lines, and not on edges.
double share_of_lines(const Ridges& ridges) {
  const auto lines = std::ranges::count_if(
      ridges.crests, [&](std::int32_t i) { return ridges.points[i].evenness > 0; });
  return static_cast<double>(lines) /
         static_cast<double>(std::max<std::size_t>(ridges.crests.size(), 1));
}

}  // namespace

Ridges find_ridges(Backend& backend, const SourceImage& source) {
  const int largest_factor = std::min(source.extent.height, source.extent.width) / least_side;
  int factor = reduction_for(source.extent, largest_area);
  Ridges ridges = ridges_at(backend, source, factor);
  // What counts as short depends on the scale, so it is about the same unless lines would vanish.
  if (static_cast<double>(ridges.extent.area()) > usual_area && 2 * factor <= largest_factor) {
    Ridges halved = ridges_at(backend, source, 2 * factor);
    if (usual_strength(halved) > 0.4F * usual_strength(ridges)) {
      ridges = std::move(halved);
      factor *= 2;
    }
  }
  // A wide line passes for two edges, until it is reduced.
  if (ridges.crests.empty() || share_of_lines(ridges) > 0.1) return ridges;
  const int last = std::min(largest_factor, 9 * factor);
  const auto next = [](int before) { return before + std::max(1, before / 2); };
  for (factor = next(factor); factor <= last; factor = next(factor)) {
    Ridges coarser = ridges_at(backend, source, factor);
    if (share_of_lines(coarser) > 0.35) return coarser;
  }
  return ridges;
}

}  // namespace syncline::detail
