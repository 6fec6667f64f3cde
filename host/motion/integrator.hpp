#pragma once

#include "host/motion/primitive.hpp"

namespace syncline::detail {

/// The state of a `Movement`. Beside the primitive's channels it has one more, which goes from 0
/// to 1 by the approach alone. That tells how much of the goal's velocity to match.
class Integrator {
 public:
  /// In durations, for a step or a rollout.
  static constexpr double longest_time = 100'000;

  Integrator(DMP dmp, MovementOptions options);

  void step(double time_step, std::span<const double> actual_position);
  void set_goal(std::span<const double> goal, std::span<const double> velocity);
  void set_goal_orientation(const Quaternion& goal);

  [[nodiscard]] std::span<const double> position() const { return joints_of(state_.x); }
  [[nodiscard]] std::span<const double> velocity() const { return joints_of(velocity_); }
  [[nodiscard]] std::span<const double> acceleration() const { return joints_of(acceleration_); }
  [[nodiscard]] Quaternion orientation() const;
  [[nodiscard]] std::array<double, 3> angular_velocity() const;
  [[nodiscard]] double progress() const { return progress_; }
  [[nodiscard]] bool is_finished() const;

 private:
  [[nodiscard]] std::span<const double> joints_of(const std::vector<double>& channels) const {
    return std::span(channels).first(own_.joints);
  }
  /// Sets what pulls the channels at a later time than the present one.
  void aim(double progress, double seconds_later);
  void accelerate(double time, const double* x, const double* v, double* a);
  void couple(double time, const double* x, const double* v, double* a);
  void advance(double durations, double seconds);
  /// After a change of the goal or of the force.
  void refresh();
  void publish();

  DMP dmp_;
  const Primitive& own_;
  MovementOptions options_;
  Index channels_;
  double damping_;
  double longest_step_;
  double lag_tolerance_;
  bool is_coupled_;

  double time_ = 0;
  double progress_ = 0;
  double rate_;  ///< Of the progress, per second.
  bool is_forced_ = true;
  bool goal_moves_ = false;
  RungeKutta state_;  ///< Its velocities are per duration.
  std::vector<double> start_;
  std::vector<double> goal_;
  std::vector<double> goal_velocity_;
  std::vector<double> attractor_;
  // Per second.
  std::vector<double> velocity_;
  std::vector<double> acceleration_;
};

Trajectory roll_out(const DMP& dmp, std::span<const double> times, const MovementOptions& options,
                    const Matrix& goals);

}  // namespace syncline::detail
