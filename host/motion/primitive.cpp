#include "host/motion/primitive.hpp"

#include "host/core/check.hpp"
#include "host/motion/rotations.hpp"

namespace syncline::detail {
namespace {

void scale_excursions(Primitive& own, double factor) {
  require(std::isfinite(factor), "the amplitude is {}", factor);
  for (double& weight : own.weights.values) weight *= factor;
  if (!own.spring.rhythmic) return;
  own.extent *= std::abs(factor);
  for (Index c = 0; c < own.channels(); ++c) {
    own.start[c] = std::lerp(own.goal[c], own.start[c], factor);
    own.start_velocity[c] *= factor;
  }
}

void move_positions(Primitive& own, const DmpTarget& target) {
  if (!target.goal.empty()) {
    require_point(target.goal, own.joints, "the goal");
    for (Index j = 0; j < own.joints; ++j) {
      if (own.spring.rhythmic) own.start[j] += target.goal[j] - own.goal[j];
      own.goal[j] = target.goal[j];
    }
  }
  if (!target.start.empty()) {
    require_point(target.start, own.joints, "the start");
    std::ranges::copy(target.start, own.start.begin());
    std::fill_n(own.start_velocity.begin(), own.joints, 0);
  }
}

/// The chart turns with the start of a discrete movement, and with the centre of a rhythmic one.
/// So turning both start and goal turns the whole movement.
void move_orientations(Primitive& own, const DmpTarget& target) {
  const Coordinates start = std::span(own.start).last<3>();
  const Coordinates goal = std::span(own.goal).last<3>();
  Quaternion chart = own.require_chart();
  const Quaternion wanted_start = unit_quaternion(
      target.start_orientation.value_or(orientation_at(chart, start)), "the start orientation");
  const Quaternion wanted_goal = unit_quaternion(
      target.goal_orientation.value_or(orientation_at(chart, goal)), "the goal orientation");
  if (own.spring.rhythmic) {
    chart = chart_through(wanted_goal, goal);
    if (target.start_orientation) {
      move_coordinates(chart, wanted_start, start);
      std::fill_n(own.start_velocity.rbegin(), 3, 0);
    }
  } else {
    chart = chart_through(wanted_start, start);
    move_coordinates(chart, wanted_goal, goal);
  }
  own.chart = chart;
}

}  // namespace

double Primitive::size() const {
  double largest = extent;
  for (Index j = 0; j < joints; ++j) largest = std::max(largest, std::abs(goal[j] - start[j]));
  return largest > 0 ? largest : 1;
}

const Quaternion& Primitive::require_chart() const {
  if (!chart) reject("the movement has no orientation; fit it to demonstrations with one");
  return *chart;
}

void Primitive::adapt(const DmpTarget& target) {
  if (target.duration) {
    require_positive(*target.duration, "the duration");
    duration = *target.duration;
  }
  scale_excursions(*this, target.amplitude);
  move_positions(*this, target);
  if (target.start_orientation || target.goal_orientation) {
    std::ignore = require_chart();
    move_orientations(*this, target);
  }
}

void Primitive::write(io::NpzWriter& archive) const {
  archive.add("rhythmic", static_cast<std::int32_t>(spring.rhythmic));
  archive.add_number("stiffness", spring.stiffness);
  archive.add_number("duration", duration);
  archive.add_number("extent", extent);
  archive.add("start", start);
  archive.add("start_velocity", start_velocity);
  archive.add("goal", goal);
  archive.add("weights", weights);
  archive.add("approach", approach);
  if (chart) archive.add("chart", std::span<const double>(*chart));
}

Primitive Primitive::read(const io::NpzReader& archive) {
  Matrix weights = archive.matrix("weights");
  const Index bases = weights.rows;
  const Index channels = weights.columns;
  Primitive own{.spring = {.bases = static_cast<int>(bases),
                           .rhythmic = archive.count("rhythmic") != 0,
                           .stiffness = archive.number("stiffness")},
                .joints = channels,
                .duration = archive.number("duration"),
                .extent = archive.number("extent"),
                .start = archive.vector("start", channels),
                .start_velocity = archive.vector("start_velocity", channels),
                .goal = archive.vector("goal", channels),
                .weights = std::move(weights),
                .approach = archive.vector("approach", bases)};
  own.spring.check();
  require_positive(own.duration, "the duration");
  if (archive.has("chart")) {
    require(channels >= 3, "it has an orientation, but weights for {} channels", channels);
    own.joints -= 3;
    std::ranges::copy(archive.vector("chart", 4), own.chart.emplace().begin());
    std::ignore = unit_quaternion(*own.chart, "its chart");
  }
  return own;
}

void require_point(std::span<const double> values, Index joints, std::string_view name) {
  require(std::ssize(values) == joints, "{} has {} numbers, but needs {}", name, values.size(),
          joints);
  for (const double value : values) require(std::isfinite(value), "{} holds {}", name, value);
}

void require_times(std::span<const double> times) {
  for (std::size_t i = 0; i < times.size(); ++i) {
    require(std::isfinite(times[i]), "the time is {} at row {} (counted from 0)", times[i], i);
    if (i > 0 && times[i] < times[i - 1]) {
      reject("the time runs backwards at row {} (counted from 0), from {} to {}", i, times[i - 1],
             times[i]);
    }
  }
}

void require_positive(double value, std::string_view name) {
  require(value > 0 && std::isfinite(value), "{} is {}; it must be positive", name, value);
}

}  // namespace syncline::detail
