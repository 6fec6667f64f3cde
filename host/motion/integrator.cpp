#include "host/motion/integrator.hpp"

#include "host/algebra/table.hpp"
#include "host/core/check.hpp"
#include "host/motion/avoidance.hpp"
#include "host/motion/rotations.hpp"

namespace syncline::detail {
namespace {

// The sum of many time steps misses a duration by rounding.
constexpr double nearly_one = 1 - 1e-9;

/// The slope after a row, unless the one before differs much. So a goal that jumps has none.
double steady_slope(std::span<const double> times, const Matrix& goals, Index row, Index joint) {
  const auto slope = [&](Index from) {
    const double length = times[from + 1] - times[from];
    return length > 0 ? (goals(from + 1, joint) - goals(from, joint)) / length : 0;
  };
  if (goals.rows < 3) return 0;
  const Index first = std::clamp<Index>(row - 1, 0, goals.rows - 3);
  const double before = slope(first);
  const double after = slope(first + 1);
  return std::clamp(after, std::min(2 * before, 0.0), std::max(2 * before, 0.0));
}

}  // namespace

Integrator::Integrator(DMP dmp, MovementOptions options)
    : dmp_(std::move(dmp)),
      own_(dmp_.primitive()),
      options_(std::move(options)),
      channels_(own_.channels()),
      damping_(own_.spring.damping()),
      longest_step_(own_.spring.longest_step()),
      lag_tolerance_(options_.lag_tolerance.value_or(0.03 * own_.size())),
      is_coupled_(options_.coupling || !options_.obstacles.empty()),
      rate_(1 / own_.duration),
      state_(channels_ + 1),
      start_(own_.start),
      goal_(own_.goal),
      goal_velocity_(channels_),
      attractor_(channels_ + 1),
      velocity_(channels_),
      acceleration_(channels_) {
  require_positive(lag_tolerance_, "the lag tolerance");
  for (const Sphere& obstacle : options_.obstacles) {
    require_point(obstacle.centre, own_.joints, "an obstacle's centre");
    require_positive(obstacle.radius, "an obstacle's radius");
  }
  // An obstacle brakes harder than the spring pulls.
  if (is_coupled_) longest_step_ /= 2;
  std::ranges::copy(own_.start, state_.x.begin());
  std::ranges::copy(own_.start_velocity, state_.v.begin());
  state_.x[channels_] = own_.spring.rhythmic ? 1 : 0;
  if (!options_.start_velocity.empty()) {
    require_point(options_.start_velocity, own_.joints, "the start velocity");
    for (Index j = 0; j < own_.joints; ++j) state_.v[j] = options_.start_velocity[j] / rate_;
  }
  refresh();
}

void Integrator::aim(double progress, double seconds_later) {
  const ActiveBases active = is_forced_ ? own_.spring.active(progress) : ActiveBases{};
  const std::array<double, 4>& values = active.values;
  std::array<const double*, 4> rows{};
  double approach = 0;
  for (int i = 0; i < 4; ++i) {
    const int basis = own_.spring.wrapped(active.first + i);
    rows[i] = &own_.weights.values[basis * channels_];
    approach += values[i] * own_.approach[basis];
  }
#pragma omp simd
  for (Index c = 0; c < channels_; ++c) {
    const double goal = goal_[c] + (seconds_later * goal_velocity_[c]);
    attractor_[c] = goal + (approach * (goal - start_[c])) +
                    ((values[0] * rows[0][c]) + (values[1] * rows[1][c])) +
                    ((values[2] * rows[2][c]) + (values[3] * rows[3][c]));
  }
  attractor_[channels_] = 1 + approach;
}

inline void Integrator::accelerate(double time, const double* x, const double* v, double* a) {
  const double stiffness = own_.spring.stiffness;
  const double damping = damping_;
#pragma omp simd
  for (Index c = 0; c <= channels_; ++c)
    a[c] = (stiffness * (attractor_[c] - x[c])) - (damping * v[c]);
  if (goal_moves_) {
    const double following = own_.duration * ((damping * x[channels_]) + (2 * v[channels_]));
    for (Index j = 0; j < own_.joints; ++j) a[j] += following * goal_velocity_[j];
  }
  if (is_coupled_) couple(time, x, v, a);
}

void Integrator::couple(double time, const double* x, const double* v, double* a) {
  const std::span acceleration = std::span(acceleration_).first(own_.joints);
  for (Index j = 0; j < own_.joints; ++j) {
    velocity_[j] = v[j] * rate_;
    acceleration[j] = a[j] * rate_ * rate_;
  }
  const MovementState state{
      .time = time, .position = std::span(x, own_.joints), .velocity = velocity()};
  if (options_.coupling) {
    options_.coupling(state, acceleration);
    require_point(acceleration, own_.joints, "the coupling's acceleration");
  }
  // Dodging one obstacle may lead into another.
  const int passes = options_.obstacles.size() > 1 ? 4 : 1;
  for (int pass = 0; pass < passes; ++pass) {
    for (const Sphere& obstacle : options_.obstacles)
      avoid(obstacle, damping_ * rate_, state, acceleration);
  }
  for (Index j = 0; j < own_.joints; ++j) a[j] = acceleration[j] / (rate_ * rate_);
}

void Integrator::advance(double durations, double seconds) {
  const double count = durations <= longest_step_ ? 1 : std::ceil(durations / longest_step_);
  const double h = durations / count;
  const double each = seconds / count;
  for (auto left = static_cast<Index>(count); left > 0; --left) {
    double aimed_at = 0;
    state_.step(h, [&](double share, const double* x, const double* v, double* a) {
      if (share != std::exchange(aimed_at, share)) aim(progress_ + (share * h), share * each);
      accelerate(time_ + (share * each), x, v, a);
    });
    progress_ += h;
    time_ += each;
    for (Index j = 0; j < own_.joints && goal_moves_; ++j) goal_[j] += each * goal_velocity_[j];
  }
}

void Integrator::step(double time_step, std::span<const double> actual_position) {
  require(time_step >= 0 && time_step <= longest_time * own_.duration,
          "the time step is {}; use 0 to {} durations", time_step, longest_time);
  double slowness = 1;
  if (!actual_position.empty()) {
    require_point(actual_position, own_.joints, "the actual position");
    for (Index j = 0; j < own_.joints; ++j) {
      const double lag = (actual_position[j] - state_.x[j]) / lag_tolerance_;
      slowness += lag * lag;
    }
  }
  rate_ = 1 / (own_.duration * std::min(slowness, 1e12));
  double durations = time_step * rate_;
  // The force ends with the duration, and no step may straddle that.
  if (is_forced_ && !own_.spring.rhythmic && progress_ + durations >= nearly_one) {
    const double left = std::clamp(1 - progress_, 0.0, durations);
    advance(left, left / rate_);
    durations -= left;
    time_step = durations / rate_;
    is_forced_ = false;
    refresh();
  }
  advance(durations, time_step);
  publish();
}

void Integrator::refresh() {
  aim(progress_, 0);
  accelerate(time_, state_.x.data(), state_.v.data(), state_.a.data());
  publish();
}

void Integrator::publish() {
  for (Index c = 0; c < channels_; ++c) {
    velocity_[c] = state_.v[c] * rate_;
    acceleration_[c] = state_.a[c] * rate_ * rate_;
  }
}

void Integrator::set_goal(std::span<const double> goal, std::span<const double> velocity) {
  require_point(goal, own_.joints, "the goal");
  goal_moves_ = !velocity.empty();
  if (goal_moves_) require_point(velocity, own_.joints, "the goal's velocity");
  for (Index j = 0; j < own_.joints; ++j) {
    goal_[j] = goal[j];
    goal_velocity_[j] = goal_moves_ ? velocity[j] : 0;
  }
  refresh();
}

void Integrator::set_goal_orientation(const Quaternion& goal) {
  const Quaternion& chart = own_.require_chart();
  move_coordinates(chart, unit_quaternion(goal, "the goal orientation"),
                   std::span(goal_).last<3>());
  refresh();
}

Quaternion Integrator::orientation() const {
  const Quaternion& chart = own_.require_chart();
  return orientation_at(chart, ConstCoordinates(&state_.x[own_.joints], 3));
}

std::array<double, 3> Integrator::angular_velocity() const {
  const Quaternion& chart = own_.require_chart();
  return angular_velocity_at(chart, ConstCoordinates(&state_.x[own_.joints], 3),
                             std::span(velocity_).last<3>());
}

bool Integrator::is_finished() const { return !is_forced_; }

Trajectory roll_out(const DMP& dmp, std::span<const double> times, const MovementOptions& options,
                    const Matrix& goals) {
  const Index count = std::ssize(times);
  const Index joints = dmp.joints();
  const bool turns = dmp.primitive().chart.has_value();
  require(count > 0, "there are no times");
  require_times(times);
  require(times.back() - times.front() <= Integrator::longest_time * dmp.duration(),
          "the times span {}, which is over {} durations of {}", times.back() - times.front(),
          Integrator::longest_time, dmp.duration());
  if (goals.rows > 0) {
    require(goals.rows == count && goals.columns == joints,
            "the goals have {} rows and {} columns, but there are {} times and {} joints",
            goals.rows, goals.columns, count, joints);
    require_filled(goals, "the table of goals");
  }

  Trajectory path{.times = {times.begin(), times.end()},
                  .positions = make_matrix(count, joints),
                  .velocities = make_matrix(count, joints),
                  .accelerations = make_matrix(count, joints),
                  .orientations = make_matrix(count, turns ? 4 : 0),
                  .angular_velocities = make_matrix(count, turns ? 3 : 0)};
  Integrator movement(dmp, options);
  std::vector<double> slopes(joints);
  for (Index i = 0; i < count; ++i) {
    if (i > 0) movement.step(times[i] - times[i - 1], {});
    if (goals.rows > 0) {
      for (Index j = 0; j < joints; ++j) slopes[j] = steady_slope(times, goals, i, j);
      movement.set_goal(std::span(goals.values).subspan(i * joints, joints), slopes);
    }
    for (Index j = 0; j < joints; ++j) {
      path.positions(i, j) = movement.position()[j];
      path.velocities(i, j) = movement.velocity()[j];
      path.accelerations(i, j) = movement.acceleration()[j];
    }
    if (turns) {
      std::ranges::copy(movement.orientation(), &path.orientations(i, 0));
      std::ranges::copy(movement.angular_velocity(), &path.angular_velocities(i, 0));
    }
  }
  return path;
}

}  // namespace syncline::detail
