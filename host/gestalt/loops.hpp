#pragma once

// The law of closure.

#include <span>
#include <vector>

#include "kernels/pairs/arcs.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// Grows an ellipse from each of the larger groups, and keeps those that elements line all round.
/// Where curves touch or run side by side, only this tells which goes on where. Returns the ellipse
/// of each element, or `ground_label`.
std::vector<Label> find_loops(std::span<const Edgel> edgels, std::span<const ArcFit> fits,
                              const ContourNoise& noise, const Grouping& pieces);

/// Whether directions, in radians, leave no wide gap in the circle.
bool surround(std::vector<double> directions);

}  // namespace syncline::detail
