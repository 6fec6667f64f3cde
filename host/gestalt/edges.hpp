#pragma once

#include <vector>

#include "host/pairs/neighbours.hpp"
#include "kernels/pairs/arcs.hpp"

namespace syncline::detail {

/// Checks the caller's oriented elements.
std::vector<Edgel> read_edges(const EdgeView& edges);

Points positions_of(std::span<const Edgel> edgels);

}  // namespace syncline::detail
