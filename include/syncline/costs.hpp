#pragma once

// What a policy search lowers. Costs add, and multiply by numbers.
//
//     using namespace syncline::costs;
//     syncline::Cost cost = via_point(0.4, {0.5, 0.7}) + 1e-6 * acceleration();
//
// A position has a coordinate for each joint. With an arm it is that of the arm's end point, and
// has x, y and perhaps z. A coordinate that is NaN does not count. A mean is over the duration.

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "syncline/dmp.hpp"

namespace syncline {

namespace detail {
struct CostTerm;
struct InlineCost;
}  // namespace detail

/// A revolute joint and its link, by the standard convention of Denavit and Hartenberg.
struct ArmLink {
  double length = 0;  ///< a.
  double twist = 0;   ///< alpha.
  double offset = 0;  ///< d.
  double angle = 0;   ///< Is added to the joint's.

  bool operator==(const ArmLink&) const = default;
};

/// A serial arm that the first joints of a movement turn. So a part of an arm gives its elbow.
struct SYNCLINE_API Arm {
  std::vector<ArmLink> links{};

  static Arm planar(const std::vector<double>& lengths);
  [[nodiscard]] std::array<double, 3> end_point(std::span<const double> joints) const;
};

/// A batch of rollouts in float32. The rollouts of a joint at a time lie side by side.
struct Trajectories {
  std::vector<double> times;
  Index rollouts = 0;
  Index joints = 0;
  Index pitch = 0;  ///< The rollouts, with padding.
  /// Positions, then velocities, then accelerations, each as [time][joint][pitch].
  std::shared_ptr<const float> values;

  [[nodiscard]] const float* positions(Index time, Index joint) const {
    return row(0, time, joint);
  }
  [[nodiscard]] const float* velocities(Index time, Index joint) const {
    return row(1, time, joint);
  }
  /// Their means over the integrator's last step, and 0 at the start.
  [[nodiscard]] const float* accelerations(Index time, Index joint) const {
    return row(2, time, joint);
  }
  /// Of the positions for the kind 0, of the velocities for 1 and of the accelerations for 2.
  [[nodiscard]] const float* row(Index kind, Index time, Index joint) const {
    return values.get() + (((((kind * std::ssize(times)) + time) * joints) + joint) * pitch);
  }
};

/// Returns a row for each rollout, with its cost in one column or with a column for each time.
using BatchCost = std::function<Matrix(const Trajectories&)>;

class SYNCLINE_API Cost {
 public:
  /// It is 0.
  Cost() = default;

  Cost& operator+=(const Cost& other);
  /// The factor must be finite and not negative.
  Cost& operator*=(double factor);

  // For Syncline's own use.
  struct Weighted {
    double weight;
    std::shared_ptr<const detail::CostTerm> term;
  };
  explicit Cost(detail::CostTerm term);
  explicit Cost(detail::InlineCost cost);
  [[nodiscard]] const std::vector<Weighted>& terms() const { return terms_; }

 private:
  std::vector<Weighted> terms_;
};

inline Cost operator+(Cost a, const Cost& b) { return a += b; }
inline Cost operator*(double factor, Cost cost) { return cost *= factor; }
inline Cost operator*(Cost cost, double factor) { return cost *= factor; }

namespace costs {

/// The squared distance from a position, at a time since the start.
SYNCLINE_API Cost via_point(double time, std::vector<double> position, const Arm& arm = {});
/// The same at the end. With it, the search also moves the DMP's goal.
SYNCLINE_API Cost goal(std::vector<double> position, const Arm& arm = {});
/// The mean depth inside the sphere.
SYNCLINE_API Cost obstacle(const Sphere& sphere, const Arm& arm = {});
/// The mean of the squared accelerations, summed over the joints.
SYNCLINE_API Cost acceleration();
/// The mean excess over the limits, summed over the joints. A limit may be infinite.
SYNCLINE_API Cost joint_limits(std::vector<double> lower, std::vector<double> upper);
/// The mean squared distance from where the DMP was at the same time before the search.
SYNCLINE_API Cost deviation();
/// Runs on the calling thread, once for each update. See inline_cost.hpp for a faster way.
SYNCLINE_API Cost of_batches(BatchCost function);

}  // namespace costs
}  // namespace syncline
