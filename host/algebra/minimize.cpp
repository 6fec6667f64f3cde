#include "host/algebra/minimize.hpp"

#include <LBFGSB.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

namespace syncline::detail {
namespace {

struct Stop : std::exception {};

Eigen::VectorXd to_vector(const std::vector<double>& values) {
  return Eigen::VectorXd::Map(values.data(), std::ssize(values));
}

/// Keeps the best point, since the solver loses it when its line search fails.
class Tracker {
 public:
  Tracker(const Objective& objective, Minimum& result, int max_evaluations)
      : objective_(&objective), result_(&result), max_evaluations_(max_evaluations) {}

  double operator()(const Eigen::VectorXd& point, Eigen::VectorXd& gradient) {
    if (!point.allFinite()) throw Stop();
    if (gradient_.size() > 0 && point == to_vector(result_->point)) {
      gradient = gradient_;
      return best;
    }
    result_->converged = result_->evaluations < max_evaluations_;
    if (!result_->converged) throw Stop();
    ++result_->evaluations;
    double value = 0;
    try {
      value = (*objective_)(std::span(point.data(), point.size()),
                            std::span(gradient.data(), gradient.size()));
    } catch (...) {
      failure = std::current_exception();  // Not to be taken for the solver's.
      throw Stop();
    }
    if (!std::isfinite(value) || !gradient.allFinite()) throw Stop();
    if (value < best) {
      result_->value = best = value;
      result_->point.assign(point.begin(), point.end());
      gradient_ = gradient;
    }
    return value;
  }

  double best = std::numeric_limits<double>::infinity();
  std::exception_ptr failure;

 private:
  const Objective* objective_;
  Minimum* result_;
  int max_evaluations_;
  Eigen::VectorXd gradient_;
};

}  // namespace

Minimum minimize(const Objective& objective, std::vector<double> start, const Box& box,
                 double tolerance, int max_evaluations) {
  Minimum result{.point = std::move(start)};
  if (result.point.empty()) return result;
  Tracker tracker(objective, result, max_evaluations);
  // The solver's tolerance is relative to the value. With this offset, it is absolute.
  constexpr double unit = 1e9;
  double offset = 0;
  const auto scaled = [&](const Eigen::VectorXd& point, Eigen::VectorXd& gradient) {
    const double value = tracker(point, gradient);
    if (offset == 0) offset = unit - value;
    return value + offset;
  };
  LBFGSpp::LBFGSBParam<double> settings;
  settings.m = 30;
  // It measures the gradient after clipping it to the box, so a large bound would always be met.
  settings.epsilon = std::min(tolerance, 1.0);
  settings.epsilon_rel = 0;
  settings.past = 3;
  settings.delta = tolerance / unit;
  settings.max_linesearch = 6;
  // A line search fails on rounding near the minimum, or on a bad memory, which a new start clears.
  for (double before = std::numeric_limits<double>::max(); result.converged;
       before = tracker.best) {
    try {
      Eigen::VectorXd point = to_vector(result.point);
      double value = 0;
      LBFGSpp::LBFGSBSolver<double>(settings).minimize(scaled, point, value, to_vector(box.low),
                                                       to_vector(box.high));
      break;
    } catch (const std::exception&) {
      if (tracker.failure) std::rethrow_exception(tracker.failure);
      if (!(tracker.best < before - tolerance)) break;
    }
  }
  return result;
}

double maximize_on_line(const std::function<double(double)>& function, double low, double high,
                        double spacing) {
  struct Sample {
    double at;
    double value = -std::numeric_limits<double>::infinity();
  };
  const auto sample = [&](double at) { return Sample{.at = at, .value = function(at)}; };
  std::vector<Sample> grid;
  for (int k = 0; high - (k * spacing) >= low; ++k) {
    grid.push_back(sample(high - (k * spacing)));
    if (std::isinf(grid.back().value)) break;
  }
  const auto top = std::ranges::max_element(grid, {}, &Sample::value);
  if (top == grid.begin() || top + 1 == grid.end()) return top->at;

  Sample above = top[-1];
  Sample best = *top;
  Sample below = top[1];
  // Golden sections, until a parabola fits.
  while (above.at - below.at > spacing / 40) {
    Sample& far = above.at - best.at > best.at - below.at ? above : below;
    Sample& near = &far == &above ? below : above;
    const Sample trial = sample(best.at + ((2 - std::numbers::phi) * (far.at - best.at)));
    if (trial.value > best.value) {
      near = std::exchange(best, trial);
    } else {
      far = trial;
    }
  }
  const double left = (best.at - below.at) * (best.value - above.value);
  const double right = (above.at - best.at) * (best.value - below.value);
  const double shift =
      (((above.at - best.at) * right) - ((best.at - below.at) * left)) / (2 * (left + right));
  return std::isfinite(shift) ? best.at + shift : best.at;
}

}  // namespace syncline::detail
