#include "host/image/lost_cells.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/core/quantile.hpp"
#include "host/image/regions.hpp"

namespace syncline::detail {
namespace {

constexpr double least_area = 10;
constexpr double telling_share = 0.15;

/// The connected parts of a mask, from 1.
struct Patches {
  explicit Patches(const CellMask& mask) : labels(mask.marks.size()) {
    std::ranges::transform(mask.marks, labels.begin(),
                           [](std::uint8_t mark) { return mark != 0 ? 0 : ground_label; });
    areas.resize(1 + label_regions({.data = labels.data(), .extent = mask.extent}, 0));
    for (const Label label : labels) areas[label] += label > 0 ? 1 : 0;
  }

  std::vector<Label> labels;
  std::vector<double> areas;
};

}  // namespace

double diameter_of_lost_cells(const CellMask& fine, const CellMask& coarse) {
  const Patches before(fine);
  const Patches after(coarse);
  std::vector<double> kept(before.areas.size());
  for (Index y = 0; y < fine.extent.height; ++y) {
    const Index row = y * coarse.extent.height / fine.extent.height;
    for (Index x = 0; x < fine.extent.width; ++x) {
      const Label successor =
          after.labels[(row * coarse.extent.width) + (x * coarse.extent.width / fine.extent.width)];
      kept[before.labels[(y * fine.extent.width) + x]] +=
          after.areas[successor] >= least_area ? 1 : 0;
    }
  }
  double cells = 0;
  std::vector<double> lost;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (before.areas[i] < least_area) continue;
    ++cells;
    if (kept[i] < before.areas[i] / 2) lost.push_back(before.areas[i]);
  }
  if (static_cast<double>(lost.size()) <= telling_share * cells) return 0;
  return 2 * std::sqrt(quantile(lost, 0.5) / std::numbers::pi);
}

}  // namespace syncline::detail
