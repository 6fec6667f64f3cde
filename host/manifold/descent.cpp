#include "host/manifold/descent.hpp"

#include <cmath>
#include <limits>

namespace syncline::detail {
namespace {

// It has converged when so many steps gain less than this share.
constexpr int calm_steps = 50;
constexpr double least_gain = 2e-3;
constexpr double last_penalty = 1e-3;  // Of the first.

/// Resilient propagation of one number: it goes by the slope's sign, faster while that stays.
struct Stride {
  float length;
  float last_sign = 0;

  double next(double slope, float longest) {
    const auto sign = static_cast<float>((slope > 0 ? 1 : 0) - (slope < 0 ? 1 : 0));
    if (sign * last_sign < 0) {
      length = std::max(0.5F * length, 1e-5F * longest);
      return last_sign = 0;
    }
    if (sign * last_sign > 0) length = std::min(1.2F * length, longest);
    last_sign = sign;
    return -sign * length;
  }
};

/// In bandwidths. A Gaussian is as wide as a quartic that reaches 2.65.
float longest_stride(WeightRule rule) { return rule.is_quartic ? 0.4F : 1; }

double spread_of(const Layout& layout) {
  double sum = 0;
  for (Index a = 0; a < layout.chart.size(); ++a) {
    for (Index r = 0; r < layout.latent.rows && !layout.chart.axes[a].learns_scale(); ++r)
      sum += layout.latent(r, a) * layout.latent(r, a);
  }
  return sum;
}

class Rprop {
 public:
  Rprop(const Layout& layout, WeightRule rule)
      : longest_(longest_stride(rule)),
        points_(layout.latent.values.size(), {.length = 0.1F * longest_}),
        scales_(layout.chart.size(), {.length = 0.02F}) {}

  void step(Layout& layout, const Matrix& embedded, const Matrix& gradient, double penalty) {
    const Matrix slopes = layout.chart.pull_back(layout.latent, gradient);
    const std::vector<double> scale_slopes = layout.chart.scale_slopes(embedded, gradient);
    for (Index a = 0; a < layout.chart.size(); ++a) {
      const Chart::Axis axis = layout.chart.axes[a];
      const double pull = axis.learns_scale() ? 0 : 2 * penalty;
      for (Index r = 0; r < slopes.rows && !axis.is_fixed; ++r) {
        double& x = layout.latent(r, a);
        x += points_[(r * slopes.columns) + a].next(slopes(r, a) + (pull * x), longest_) /
             axis.scale;
      }
      if (axis.learns_scale()) layout.stretch(a, std::exp(scales_[a].next(scale_slopes[a], 0.1F)));
    }
  }

 private:
  float longest_;
  std::vector<Stride> points_;
  std::vector<Stride> scales_;
};

}  // namespace

double choose_scales(Algebra& algebra, Smoother& smoother, Layout& layout,
                     std::span<const Index> axes, double range) {
  smoother.place(layout.embed(), true);
  double least = smoother.error(algebra);
  const auto try_all = [&](std::span<const Index> some, std::span<const double> factors) {
    const Layout before = layout;
    for (const double factor : factors) {
      Layout trial = before;
      for (const Index a : some) trial.stretch(a, factor);
      smoother.place(trial.embed());
      // Beyond some scale only nearest neighbours count, and then all scales are alike.
      if (const double error = smoother.error(algebra); error < 0.99 * least) {
        least = error;
        layout = std::move(trial);
      }
    }
  };
  std::vector<double> factors;
  const auto doublings = static_cast<int>(std::log2(range));
  for (int k = -doublings; k <= doublings; ++k) factors.push_back(std::ldexp(1, k));
  try_all(axes, factors);
  for (Index k = 0; k < std::ssize(axes) && axes.size() > 1; ++k)
    try_all(axes.subspan(k, 1), std::array{0.125, 0.25, 0.5, 2.0, 4.0, 8.0});
  try_all(axes, std::array{0.7, 1.4});
  return least;
}

Descent descend(Algebra& algebra, Smoother& smoother, Layout& layout, int steps, int fading_steps) {
  Layout moving = layout;
  Rprop rprop(layout, smoother.rule());
  Descent result{.error = std::numeric_limits<double>::infinity(), .converged = false};
  double error_at_last_look = result.error;
  double first_penalty = 0;
  Matrix gradient;
  for (int step = 0;; ++step) {
    algebra.report("descent", step);
    const Matrix embedded = moving.embed();
    smoother.place(embedded, step == 0);
    const double error = smoother.error(algebra, step < steps ? &gradient : nullptr);
    result.steps = step;
    if (error < result.error) {
      result.error = error;
      layout = moving;
    }
    if (step >= fading_steps && step % calm_steps == 0) {
      result.converged = result.error >= (1 - least_gain) * error_at_last_look;
      error_at_last_look = result.error;
    }
    if (step == steps || result.converged) return result;
    if (step == 0) first_penalty = 0.5 * error / std::max(spread_of(moving), 1e-30);
    const double penalty =
        step < fading_steps
            ? first_penalty * std::pow(last_penalty, static_cast<double>(step) / fading_steps)
            : 0;
    rprop.step(moving, embedded, gradient, penalty);
  }
}

}  // namespace syncline::detail
