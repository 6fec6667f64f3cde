#include "host/gestalt/edges.hpp"

#include <cmath>

#include "host/core/check.hpp"

namespace syncline::detail {

std::vector<Edgel> read_edges(const EdgeView& edges) {
  // Angles that run from -2 pi to 2 pi, with noise, stay below this. Degrees seldom do.
  constexpr double max_angle = 13;
  require(edges.elements.columns == 3,
          "oriented elements have 3 columns, x, y and the angle, but these have {}",
          edges.elements.columns);
  const Points rows = read_points(edges.elements, "oriented elements");
  std::vector<Edgel> edgels(rows.size());
  for (Index r = 0; r < rows.size(); ++r) {
    const double angle = rows[r][2];
    require(std::fabs(angle) <= max_angle,
            "the angle in row {} (counted from 0) is {}; angles are in radians, not degrees, and "
            "in the third column; if this one is, take it modulo pi",
            r, angle);
    edgels[r] = {.x = rows[r][0],
                 .y = rows[r][1],
                 .cos = static_cast<float>(std::cos(angle)),
                 .sin = static_cast<float>(std::sin(angle))};
  }
  return edgels;
}

Points positions_of(std::span<const Edgel> edgels) {
  Points points{.dimensions = 2, .coordinates = {}};
  for (const Edgel& edgel : edgels)
    points.coordinates.insert(points.coordinates.end(), {edgel.x, edgel.y});
  return points;
}

}  // namespace syncline::detail
