#include "host/motion/avoidance.hpp"

#include <cmath>

namespace syncline::detail {

void avoid(const Sphere& obstacle, double frequency, const MovementState& state,
           std::span<double> acceleration) {
  const std::size_t joints = acceleration.size();
  const auto dot = [&](const auto& a, const auto& b) {
    double sum = 0;
    for (std::size_t j = 0; j < joints; ++j) sum += a(j) * b(j);
    return sum;
  };
  const auto offset = [&](std::size_t j) { return state.position[j] - obstacle.centre[j]; };
  const double distance = std::sqrt(dot(offset, offset));
  if (distance == 0) return;
  const auto normal = [&](std::size_t j) { return offset(j) / distance; };
  const auto velocity = [&](std::size_t j) { return state.velocity[j]; };
  const double leaving = dot(normal, velocity);
  const double speed = std::sqrt(dot(velocity, velocity));
  const double gap_acceleration = dot(normal, [&](std::size_t j) { return acceleration[j]; }) +
                                  (((speed * speed) - (leaving * leaving)) / distance);
  const double push = -(frequency * ((2 * leaving) + (frequency * (distance - obstacle.radius)))) -
                      gap_acceleration;
  if (push <= 0) return;

  // A push to the side as well, or it would stall in front. Head-on, any side will do.
  std::size_t across = 0;
  for (std::size_t j = 1; j < joints; ++j) {
    if (std::abs(offset(j)) < std::abs(offset(across))) across = j;
  }
  const auto side = [&](std::size_t j) {
    return velocity(j) - (leaving * normal(j)) +
           (1e-6 * speed * ((j == across ? 1 : 0) - (normal(across) * normal(j))));
  };
  const double width = std::sqrt(dot(side, side));
  const double sideways = leaving < 0 && joints > 1 ? -leaving / (speed * width) : 0;
  for (std::size_t j = 0; j < joints; ++j)
    acceleration[j] += push * (normal(j) + (sideways * side(j)));
}

}  // namespace syncline::detail
