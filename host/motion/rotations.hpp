#pragma once

// An orientation moves in a chart: it is chart * exp(e), with a rotation vector e as coordinates.
// Those are unique up to a full turn from the chart.

#include <span>
#include <string_view>

#include "syncline/dmp.hpp"

namespace syncline::detail {

using Coordinates = std::span<double, 3>;
using ConstCoordinates = std::span<const double, 3>;

/// Throws unless its length is near 1.
Quaternion unit_quaternion(const Quaternion& given, std::string_view name);
Quaternion orientation_at(const Quaternion& chart, ConstCoordinates place);
std::array<double, 3> angular_velocity_at(const Quaternion& chart, ConstCoordinates place,
                                          ConstCoordinates rate);
/// The chart in which the orientation has these coordinates.
Quaternion chart_through(const Quaternion& orientation, ConstCoordinates place);
/// Replaces coordinates by the nearest ones of the orientation, whatever its sign.
void move_coordinates(const Quaternion& chart, const Quaternion& orientation, Coordinates place);

/// The coordinates of a row of quaternions each, in the three columns from `first_column`. An
/// unset chart becomes the orientation halfway along, with the sign that leads to the first row's.
void unwrap_orientations(const Matrix& orientations, std::optional<Quaternion>& chart,
                         Matrix& target, Index first_column);

}  // namespace syncline::detail
