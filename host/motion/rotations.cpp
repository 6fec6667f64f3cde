#include "host/motion/rotations.hpp"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/core/check.hpp"

namespace syncline::detail {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;

constexpr double degree = std::numbers::pi / 180;
// Nearer to a full turn, a slight tilt changes the coordinates wildly.
constexpr int most_degrees = 330;

Quaterniond to_eigen(const Quaternion& q) { return {q[0], q[1], q[2], q[3]}; }
Quaternion from_eigen(const Quaterniond& q) { return {q.w(), q.x(), q.y(), q.z()}; }

Quaterniond exponential(ConstCoordinates place) {
  const Vector3d e(place.data());
  return Quaterniond(Eigen::AngleAxisd(e.norm(), e.normalized()));
}

bool has_unit_length(const Quaterniond& q) { return std::abs(q.norm() - 1) < 0.1; }

std::vector<Quaterniond> with_aligned_signs(const Matrix& orientations) {
  std::vector<Quaterniond> all;
  all.reserve(orientations.rows);
  for (Index i = 0; i < orientations.rows; ++i) {
    Quaterniond q(orientations(i, 0), orientations(i, 1), orientations(i, 2), orientations(i, 3));
    require(has_unit_length(q),
            "the orientation at row {} (counted from 0) has the length {:.3g}, but must be a unit "
            "quaternion",
            i, q.norm());
    if (i > 0 && q.dot(all.back()) < 0) q.coeffs() *= -1;
    all.push_back(q.normalized());
  }
  return all;
}

Index halfway_along(const std::vector<Quaterniond>& path) {
  std::vector<double> lengths(path.size());
  // It measures in strides, as a pause's noise would add up to a long way.
  constexpr double stride = 0.05;
  for (std::size_t i = 1, last = 0; i < path.size(); ++i) {
    const double chord = (path[i].coeffs() - path[last].coeffs()).norm();
    lengths[i] = lengths[last] + (chord > stride ? chord : 0);
    if (chord > stride) last = i;
  }
  return std::ranges::lower_bound(lengths, lengths.back() / 2) - lengths.begin();
}

}  // namespace

Quaternion unit_quaternion(const Quaternion& given, std::string_view name) {
  const Quaterniond q = to_eigen(given);
  require(has_unit_length(q), "{} has the length {:.3g}, but must be a unit quaternion", name,
          q.norm());
  return from_eigen(q.normalized());
}

Quaternion orientation_at(const Quaternion& chart, ConstCoordinates place) {
  return from_eigen(to_eigen(chart) * exponential(place));
}

std::array<double, 3> angular_velocity_at(const Quaternion& chart, ConstCoordinates place,
                                          ConstCoordinates rate) {
  const Vector3d e(place.data());
  const Vector3d slope(rate.data());
  // The exponential's Jacobian. Its factors hardly change below this angle.
  const double angle = std::max(e.norm(), 1e-4);
  const double first = 2 * std::pow(std::sin(angle / 2) / angle, 2);
  const double second = (angle - std::sin(angle)) / (angle * angle * angle);
  const Vector3d turning =
      to_eigen(chart) * (slope + (first * e.cross(slope)) + (second * e.cross(e.cross(slope))));
  return {turning.x(), turning.y(), turning.z()};
}

Quaternion chart_through(const Quaternion& orientation, ConstCoordinates place) {
  return from_eigen(to_eigen(orientation) * exponential(place).conjugate());
}

void move_coordinates(const Quaternion& chart, const Quaternion& orientation, Coordinates place) {
  Eigen::Map<Vector3d> e(place.data());
  const Eigen::AngleAxisd turn(to_eigen(chart).conjugate() * to_eigen(orientation));
  const Vector3d short_way = turn.angle() * turn.axis();
  const Vector3d long_way = (turn.angle() - (360 * degree)) * turn.axis();
  const bool goes_long = (long_way - e).norm() < (short_way - e).norm() &&
                         long_way.norm() < (most_degrees + 20) * degree;
  e = goes_long ? long_way : short_way;
}

void unwrap_orientations(const Matrix& orientations, std::optional<Quaternion>& chart,
                         Matrix& target, Index first_column) {
  const std::vector<Quaterniond> path = with_aligned_signs(orientations);
  const Quaterniond& middle = path[halfway_along(path)];
  if (!chart) chart = from_eigen(middle);
  Quaterniond back = to_eigen(*chart).conjugate();
  if ((back * middle).w() < 0) back.coeffs() *= -1;
  for (Index i = 0; i < orientations.rows; ++i) {
    const Quaterniond turn = back * path[i];
    const double angle = 2 * std::atan2(turn.vec().norm(), turn.w());
    require(
        angle < most_degrees * degree,
        "at row {} (counted from 0), the orientation has turned over {} degrees from the middle "
        "of the movement; split the movement, or give the angle as a joint",
        i, most_degrees);
    Eigen::Map<Vector3d>(&target(i, first_column)) = angle * turn.vec().normalized();
  }
}

}  // namespace syncline::detail
