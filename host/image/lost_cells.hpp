#pragma once

#include <cstdint>
#include <vector>

#include "kernels/plane.hpp"

namespace syncline::detail {

/// Which pixels lie in cells, at some scale.
struct CellMask {
  Extent extent{};
  std::vector<std::uint8_t> marks{};
};

/// The usual diameter, in its own pixels, of the cells of the fine mask that the coarse one lacks
/// or has too small. It is 0 if they are few.
double diameter_of_lost_cells(const CellMask& fine, const CellMask& coarse);

}  // namespace syncline::detail
