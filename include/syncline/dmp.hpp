#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "syncline/model.hpp"

namespace syncline {

namespace detail {
struct Primitive;
class Integrator;
}  // namespace detail

/// w, x, y, z.
using Quaternion = std::array<double, 4>;

/// A recorded movement. It needs positions, orientations or both.
struct Demonstration {
  std::vector<double> times;       ///< They may be uneven, and start anywhere.
  Matrix positions = Matrix();     ///< A row for each time, and a column for each joint.
  Matrix orientations = Matrix();  ///< A quaternion for each time, of either sign.
};

enum class DmpRegression : std::uint8_t {
  global,  ///< All weights at once, so that the path itself comes nearest.
  local,   ///< Each weight alone, by locally weighted regression on the force. It is less exact.
};

struct DmpOptions {
  int bases = 30;  ///< For each joint, from 4 to 1,000.
  DmpRegression regression = DmpRegression::global;
  double stiffness = 156.25;  ///< k, from 10 to 1,000,000. More undoes a perturbation sooner.
  bool rhythmic = false;
  /// Of a rhythmic movement. If unset, each demonstration is one cycle.
  std::optional<double> period{};
};

/// What to change in a movement. What is unset or empty stays.
struct DmpTarget {
  std::vector<double> start{};
  std::vector<double> goal{};  ///< Of a rhythmic movement, its centre.
  std::optional<Quaternion> start_orientation{};
  std::optional<Quaternion> goal_orientation{};
  std::optional<double> duration{};  ///< Of a rhythmic movement, its period.
  /// A factor on its excursions from the straight way to the goal, or from the centre.
  double amplitude = 1;
};

/// It has a coordinate for each joint.
struct Sphere {
  std::vector<double> centre;
  double radius = 0;
};

struct MovementState {
  double time;  ///< Since the start.
  std::span<const double> position;
  std::span<const double> velocity;
};

/// Gets the acceleration that a movement would have, and may change it. It is called several times
/// in a step, at trial states.
using Coupling = std::function<void(const MovementState&, std::span<double> acceleration)>;

struct MovementOptions {
  std::vector<double> start_velocity{};  ///< If empty, a discrete movement starts at rest.
  std::vector<Sphere> obstacles{};       ///< It steers around these.
  Coupling coupling{};
  /// The lag of the robot at which the movement goes at half speed. If unset, 3% of its extent.
  std::optional<double> lag_tolerance{};
};

/// A row for each time. The last two have no columns if the movement has no orientation.
struct Trajectory {
  std::vector<double> times;
  Matrix positions;
  Matrix velocities;
  Matrix accelerations;
  Matrix orientations;
  Matrix angular_velocities;  ///< In the frame that the orientations are given in.
};

/// A dynamic movement primitive: a damped spring on each joint, and a learned force that one phase
/// drives. A discrete one is at rest at its goal when its duration is over. It computes on the CPU,
/// in float64, and never changes, so threads may share it.
///
///     const syncline::DMP dmp(context, {{.times = times, .positions = positions}});
///     auto path = dmp.adapted({.goal = {0.4, 0.1}}).rollout(dmp.times(0.01));
class SYNCLINE_API DMP : public Stored<DMP> {
 public:
  /// Several demonstrations are averaged, each stretched to their mean duration.
  DMP(Context& context, const std::vector<Demonstration>& demonstrations,
      const DmpOptions& options = {});
  /// A straight movement with the least jerk, for an optimiser to begin from.
  static DMP reach(Context& context, const std::vector<double>& start,
                   const std::vector<double>& goal, double duration,
                   const DmpOptions& options = {});

  [[nodiscard]] DMP adapted(const DmpTarget& target) const;

  /// From 0, up to the first at which the duration is over.
  [[nodiscard]] std::vector<double> times(double time_step) const;
  /// The movement starts at the first of the times. A goal that moves has a row for each.
  [[nodiscard]] Trajectory rollout(std::span<const double> times,
                                   const MovementOptions& options = {},
                                   const Matrix& goals = Matrix()) const;

  [[nodiscard]] Index joints() const;
  [[nodiscard]] double duration() const;
  [[nodiscard]] bool is_rhythmic() const;
  [[nodiscard]] std::vector<double> start() const;
  [[nodiscard]] std::vector<double> goal() const;
  /// Nothing if the movement has no orientation.
  [[nodiscard]] std::optional<Quaternion> goal_orientation() const;
  /// A row for each basis. A column for each joint, and then three for an orientation.
  [[nodiscard]] const Matrix& weights() const;
  [[nodiscard]] DMP with_weights(const Matrix& weights) const;

  [[nodiscard]] std::string to_bytes() const;
  static DMP from_bytes(Context& context, std::string_view bytes);

  // For Syncline's own use.
  explicit DMP(detail::Primitive primitive);
  [[nodiscard]] const detail::Primitive& primitive() const { return *primitive_; }

 private:
  std::shared_ptr<const detail::Primitive> primitive_;
};

/// A DMP under way, for a control loop. After the constructor, nothing here allocates.
class SYNCLINE_API Movement {
 public:
  explicit Movement(const DMP& dmp, const MovementOptions& options = {});

  /// Goes on by a time step of any length. If it is told where the robot is, it waits for it.
  void step(double time_step, std::span<const double> actual_position = {});
  /// The goal then goes on at this velocity, which the movement matches.
  void set_goal(std::span<const double> goal, std::span<const double> velocity = {});
  void set_goal_orientation(const Quaternion& goal);

  // The spans stay valid, and change with each step.
  [[nodiscard]] std::span<const double> position() const;
  [[nodiscard]] std::span<const double> velocity() const;
  [[nodiscard]] std::span<const double> acceleration() const;
  // These throw if the movement has no orientation.
  [[nodiscard]] Quaternion orientation() const;
  [[nodiscard]] std::array<double, 3> angular_velocity() const;
  /// The durations that have passed, not counting the waiting: from 0 at the start to 1 at the end.
  [[nodiscard]] double progress() const;
  /// A rhythmic movement never is.
  [[nodiscard]] bool is_finished() const;

 private:
  detail::Hidden<detail::Integrator> integrator_;
};

}  // namespace syncline
