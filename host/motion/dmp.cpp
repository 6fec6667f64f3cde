#include "syncline/dmp.hpp"

#include "host/algebra/table.hpp"
#include "host/core/backends.hpp"
#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/motion/fitting.hpp"
#include "host/motion/integrator.hpp"
#include "host/motion/rotations.hpp"

namespace syncline {

using namespace detail;

namespace {

constexpr std::string_view dmp_kind = "dmp";

}  // namespace

DMP::DMP(Primitive primitive) : primitive_(std::make_shared<Primitive>(std::move(primitive))) {}

DMP::DMP(Context& context, const std::vector<Demonstration>& demonstrations,
         const DmpOptions& options)
    : DMP(fit_primitive(Algebra(context.backends().cpu()), demonstrations, options)) {}

DMP DMP::reach(Context& context, const std::vector<double>& start, const std::vector<double>& goal,
               double duration, const DmpOptions& options) {
  const Index joints = std::ssize(start);
  require(joints > 0, "the start has no numbers");
  require_point(start, joints, "the start");
  require_point(goal, joints, "the goal");
  require_positive(duration, "the duration");
  require(!options.rhythmic, "a reach cannot be rhythmic");
  const Index steps = Index{8} * std::clamp(options.bases, 4, 1000);
  Demonstration shown{.times = std::vector<double>(steps + 1),
                      .positions = make_matrix(steps + 1, joints)};
  for (Index i = 0; i <= steps; ++i) {
    const double u = static_cast<double>(i) / static_cast<double>(steps);
    shown.times[i] = u * duration;
    for (Index j = 0; j < joints; ++j)
      shown.positions(i, j) = std::lerp(start[j], goal[j], least_jerk(u));
  }
  return {context, {shown}, options};
}

DMP DMP::adapted(const DmpTarget& target) const {
  Primitive changed = primitive();
  changed.adapt(target);
  return DMP(std::move(changed));
}

std::vector<double> DMP::times(double time_step) const {
  require_positive(time_step, "the time step");
  // A duration from large time stamps is not exact.
  const double steps = std::max(1.0, std::ceil((duration() / time_step) - 0.01));
  require(steps <= 1e9, "a time step of {} gives over a billion samples", time_step);
  std::vector<double> all = make_matrix(static_cast<Index>(steps) + 1, 1).values;
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<double>(i) * time_step;
  return all;
}

Trajectory DMP::rollout(std::span<const double> times, const MovementOptions& options,
                        const Matrix& goals) const {
  return roll_out(*this, times, options, goals);
}

Index DMP::joints() const { return primitive_->joints; }
double DMP::duration() const { return primitive_->duration; }
bool DMP::is_rhythmic() const { return primitive_->spring.rhythmic; }
const Matrix& DMP::weights() const { return primitive_->weights; }

std::vector<double> DMP::start() const {
  return {primitive_->start.begin(), primitive_->start.begin() + joints()};
}

std::vector<double> DMP::goal() const {
  return {primitive_->goal.begin(), primitive_->goal.begin() + joints()};
}

std::optional<Quaternion> DMP::goal_orientation() const {
  const Primitive& own = primitive();
  if (!own.chart) return std::nullopt;
  return orientation_at(*own.chart, std::span(own.goal).last<3>());
}

DMP DMP::with_weights(const Matrix& weights) const {
  Primitive changed = primitive();
  require_filled(weights, "the table of weights");
  require(weights.rows == changed.spring.bases && weights.columns == changed.channels(),
          "the weights have {} rows and {} columns, but need {} and {}", weights.rows,
          weights.columns, changed.spring.bases, changed.channels());
  changed.weights = weights;
  return DMP(std::move(changed));
}

std::string DMP::to_bytes() const {
  io::NpzWriter archive = start_model(dmp_kind);
  primitive_->write(archive);
  return archive.pack();
}

DMP DMP::from_bytes(Context& /*context*/, std::string_view bytes) {
  return DMP(Primitive::read(open_model(bytes, dmp_kind)));
}

Movement::Movement(const DMP& dmp, const MovementOptions& options)
    : integrator_(hide<Integrator>(dmp, options)) {}

void Movement::step(double time_step, std::span<const double> actual_position) {
  integrator_->step(time_step, actual_position);
}

void Movement::set_goal(std::span<const double> goal, std::span<const double> velocity) {
  integrator_->set_goal(goal, velocity);
}

void Movement::set_goal_orientation(const Quaternion& goal) {
  integrator_->set_goal_orientation(goal);
}

std::span<const double> Movement::position() const { return integrator_->position(); }
std::span<const double> Movement::velocity() const { return integrator_->velocity(); }
std::span<const double> Movement::acceleration() const { return integrator_->acceleration(); }
Quaternion Movement::orientation() const { return integrator_->orientation(); }
std::array<double, 3> Movement::angular_velocity() const { return integrator_->angular_velocity(); }
double Movement::progress() const { return integrator_->progress(); }
bool Movement::is_finished() const { return integrator_->is_finished(); }

}  // namespace syncline
