#include "host/objectives/descent.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "host/algebra/table.hpp"
#include "host/core/check.hpp"
#include "host/motion/primitive.hpp"
#include "kernels/random.hpp"

namespace syncline {
namespace detail {
namespace {

// The method of Dormand and Prince (1980). Its last stage is at the new position.
constexpr int stages = 7;
constexpr std::array<std::array<double, stages - 1>, stages - 1> tableau{{
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
}};
constexpr std::array<double, stages> error_weights{
    71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40};

constexpr double tolerance = 1e-8;  // Of the distance from the start.
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Index max_extra_steps = 1'000'000;

class GradientFlow {
 public:
  GradientFlow(const CostGradient& gradient, std::span<const double> start, double rate,
               const ProgressCallback& progress)
      : gradient_(&gradient),
        progress_(&progress),
        rate_(rate),
        start_(start),
        trial_(start.size()),
        slopes_{.rows = stages, .columns = std::ssize(start)} {}

  /// Moves the position on by this much time. `row` names where that ends.
  void advance(std::span<double> position, double left, Index row) {
    (*gradient_)(position, stage(0));
    require(std::ranges::all_of(stage(0), [](double slope) { return std::isfinite(slope); }),
            "the gradient is not finite at row {} (counted from 0)", row - 1);
    for (--extra_steps_; left > 0;) {
      const double step = std::min(step_, left);
      require(left - step < left, "the descent runs away before row {} (counted from 0)", row);
      require(++extra_steps_ <= max_extra_steps,
              "the descent takes over {} steps by row {} (counted from 0): the cost is not smooth, "
              "or too steep for so long a time",
              max_extra_steps, row);
      if (tries_++ % 1024 == 0) report(*progress_, "descent", static_cast<int>(row));
      const double error = attempt(position, step);
      const double suggested = step * std::clamp(0.9 * std::pow(error, -0.2), 0.2, 5.0);
      // A step that was cut short says little about longer ones.
      step_ = error <= 1 && step < step_ ? std::max(step_, suggested) : suggested;
      if (error > 1) continue;
      left -= step;
      std::ranges::copy(trial_, position.begin());
      std::ranges::copy(stage(stages - 1), stage(0).begin());
    }
  }

 private:
  std::span<double> stage(Index s) { return {&slopes_(s, 0), trial_.size()}; }

  [[nodiscard]] double weighed(std::span<const double> weights, Index axis) const {
    double sum = 0;
    for (Index s = 0; s < std::ssize(weights); ++s) sum += weights[s] * slopes_(s, axis);
    return sum;
  }

  /// Leaves the new position as the trial. Returns its error, in tolerances.
  double attempt(std::span<const double> position, double step) {
    for (Index s = 1; s < stages; ++s) {
      for (Index c = 0; c < slopes_.columns; ++c) {
        trial_[c] = position[c] - (step * rate_ * weighed(std::span(tableau[s - 1]).first(s), c));
        if (!(std::abs(trial_[c]) < ReadBlock::largest)) return infinity;
      }
      (*gradient_)(trial_, stage(s));
    }
    double error = 0;
    double allowed = std::numeric_limits<double>::min();
    for (Index c = 0; c < slopes_.columns; ++c) {
      error += std::abs(step * rate_ * weighed(error_weights, c));
      allowed += (tolerance * std::abs(trial_[c] - start_[c])) + (1e-15 * std::abs(position[c]));
    }
    return std::isnan(error) ? infinity : error / allowed;
  }

  const CostGradient* gradient_;
  const ProgressCallback* progress_;
  double rate_;
  std::span<const double> start_;
  std::vector<double> trial_;
  Matrix slopes_;
  double step_ = infinity;
  Index extra_steps_ = 0;
  Index tries_ = 0;
};

}  // namespace

Matrix follow_gradient(const CostGradient& gradient, std::span<const double> start,
                       std::span<const double> times, const DescentOptions& options,
                       const ProgressCallback& progress) {
  require(gradient != nullptr, "there is no gradient");
  require(!start.empty(), "the start is empty");
  require_point(start, std::ssize(start), "the start");
  require_times(times);
  require_positive(options.rate, "the rate");
  require(options.noise >= 0 && std::isfinite(options.noise),
          "the noise is {}; it must be finite and not negative", options.noise);

  Matrix path = make_matrix(std::ssize(times), std::ssize(start));
  std::vector<double> position(std::from_range, start);
  GradientFlow flow(gradient, start, options.rate, progress);
  for (Index row = 0; row < path.rows; ++row) {
    const double elapsed = row > 0 ? times[row] - times[row - 1] : 0;
    if (elapsed > 0) flow.advance(position, elapsed, row);
    if (options.noise > 0) {
      Draws draws = RandomStream{.seed = options.seed}.at(row);
      for (double& value : position) value += options.noise * std::sqrt(elapsed) * draws.normal();
    }
    std::ranges::copy(position, &path(row, 0));
  }
  return path;
}

}  // namespace detail

Matrix descend(const CostGradient& gradient, std::span<const double> start,
               std::span<const double> times, const DescentOptions& options) {
  return detail::follow_gradient(gradient, start, times, options, {});
}

}  // namespace syncline
