// The search starts from the best of a few guesses, on a subset of the rows, and goes on to larger
// ones. So the costly evaluations on all rows are few.

#include "host/regression/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "host/algebra/minimize.hpp"
#include "host/regression/centres.hpp"
#include "host/regression/parameters.hpp"

namespace syncline::detail {
namespace {

// With more noise, as a share of the targets' variance, the subset may just have been too sparse to
// show the function.
constexpr double suspicious_noise = 0.25;
// How far a parameter may move from its first guess and its natural value.
constexpr double freedom = 1e5;
// Far beyond its natural value a length has no gradient, and more rows could not bring it back.
constexpr double longest_inherited = 100;
constexpr Index smallest_subset = 250;
// Gains in the log evidence that mean nothing.
constexpr double tolerance = 0.01;
constexpr double tolerance_per_row = 5e-5;
// Of a bound that lies much further than this below the evidence.
constexpr double tolerance_per_row_of_bound = 5e-4;

class Tuner {
 public:
  Tuner(Algebra& algebra, const Examples& examples, double variance,
        const GaussianProcessOptions& options)
      : algebra_(&algebra),
        options_(&options),
        guesser_(algebra, examples, variance, options),
        variance_(variance) {}

  [[nodiscard]] Tuning guess(const Examples& examples) const {
    Tuning result{
        .settings = {.kernel = guesser_.given_kernel(), .noise = guesser_.noise(least_noise)}};
    result.inducing_points = place_points(examples, result.settings.kernel);
    return result;
  }

  /// Small subsets are fitted exactly in any case, as the inducing points are placed by the
  /// lengths.
  [[nodiscard]] Tuning climb(const Examples& examples, bool is_subset) const {
    const Index size = examples.size();
    const Index points = std::max(options_->inducing, options_->inducing_points.rows);
    const bool is_exact =
        points == 0 || (is_subset && size <= std::max(points, 3 * smallest_subset));
    const Index fewer = size / (!is_exact && size > 8 * points ? 8 : 3);
    if (is_exact && fewer < smallest_subset) return begin(examples, is_subset);

    const Examples some = subset(examples, is_exact ? fewer : std::max(fewer, 2 * smallest_subset));
    std::vector starts{inherit(climb(some, true).settings)};
    // The subset may have led away from a good start.
    if (options_->optimize && guesser_.has_start())
      starts.push_back({.kernel = guesser_.given_kernel(), .noise = starts[0].noise});
    const bool is_small = points == 0 || size <= 64 * std::max(points, smallest_subset);
    if (options_->optimize && is_small && starts[0].noise > suspicious_noise * variance_)
      std::ranges::copy(guesser_.natural_starts(size), std::back_inserter(starts));

    const Matrix inducing = is_exact ? Matrix() : place_points(examples, starts[0].kernel);
    const Hyperparameters start =
        starts.size() == 1 ? starts[0] : best_of(starts, examples, inducing).settings;
    return descend(examples, inducing, start, is_subset);
  }

 private:
  /// The caller's start may know the function's structure and yet be far off, so it is always
  /// followed.
  [[nodiscard]] Tuning begin(const Examples& examples, bool is_subset) const {
    const auto follow = [&](const Tuning& start) {
      return descend(examples, {}, start.settings, is_subset);
    };
    const auto natural = [&] {
      return best_of(guesser_.natural_starts(examples.size()), examples, {});
    };
    if (options_->optimize && !guesser_.has_start()) return follow(natural());
    const Tuning given = best_of(guesser_.given_starts(), examples, {});
    Tuning best = follow(given);
    if (!options_->optimize) return best;
    if (const Tuning other = natural(); other.log_evidence > given.log_evidence) {
      if (Tuning rival = follow(other); rival.log_evidence > best.log_evidence) return rival;
    }
    return best;
  }

  [[nodiscard]] Examples subset(const Examples& all, Index size) const {
    const std::vector<std::int32_t> rows = draw_subset(all.size(), size, options_->seed);
    Examples some{.x = algebra_->pick_rows(all.x, rows),
                  .y = algebra_->pick_rows(all.y, rows),
                  .row_noise = {}};
    for (std::size_t i = 0; i < rows.size() && !all.row_noise.empty(); ++i)
      some.row_noise.push_back(all.row_noise[rows[i]]);
    return some;
  }

  /// The search goes by each parameter's logarithm times this, and the noise's last. A period is
  /// the stiffer the more cycles the rows span.
  [[nodiscard]] std::vector<double> stiffness_of(const Kernel& kernel) const {
    std::vector<double> all;
    for (const Parameter& parameter :
         options_->optimize ? list_parameters(kernel) : std::vector<Parameter>()) {
      const KernelFactor& factor = kernel.factors()[parameter.factor];
      double cycles = 0;
      const bool is_period = factor.kind == KernelKind::periodic && parameter.is_shape();
      for (std::size_t k = 0; is_period && k < guesser_.inputs().origin.size(); ++k) {
        if (std::isfinite(factor.lengths[k % factor.lengths.size()]))
          cycles = std::max(cycles, guesser_.inputs().deviations()[k] / factor.shape);
      }
      all.push_back(std::max(1.0, 20 * cycles));
    }
    all.push_back(1);
    return all;
  }

  [[nodiscard]] Hyperparameters inherit(Hyperparameters settings) const {
    if (!options_->optimize) return settings;
    std::vector<double> values = settings.kernel.parameters();
    const std::vector<double> natural = guesser_.natural_values(settings.kernel);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = std::min(values[i], longest_inherited * natural[i]);
    settings.kernel = settings.kernel.with_parameters(values);
    return settings;
  }

  [[nodiscard]] Tuning best_of(const std::vector<Hyperparameters>& starts, const Examples& examples,
                               const Matrix& inducing) const {
    std::vector<double> scores;
    for (const Hyperparameters& start : starts) {
      algebra_->report("first guesses", std::ssize(scores));
      scores.push_back(make_posterior(*algebra_, start, examples, inducing)->log_evidence());
    }
    const auto best = std::ranges::max_element(scores);
    return {.settings = starts[best - scores.begin()], .log_evidence = *best};
  }

  [[nodiscard]] Matrix place_points(const Examples& examples, const Kernel& kernel) const {
    if (options_->inducing_points.rows > 0 || options_->inducing == 0)
      return options_->inducing_points;
    // Along each input, as dense as the kernel that is shortest there needs.
    std::vector<double> lengths = natural_lengths(KernelKind::gaussian, guesser_.inputs());
    for (double& length : lengths) length *= longest_inherited;
    for (const KernelFactor& factor : kernel.factors()) {
      if (factor.kind == KernelKind::periodic || factor.kind == KernelKind::polynomial) continue;
      for (std::size_t k = 0; k < lengths.size() && !factor.lengths.empty(); ++k)
        lengths[k] = std::min(lengths[k], factor.lengths[k % factor.lengths.size()]);
    }
    const std::vector<std::int32_t> rows =
        draw_subset(examples.size(), rows_for_centres(options_->inducing), options_->seed);
    return find_centres(*algebra_, algebra_->download(algebra_->pick_rows(examples.x, rows)),
                        lengths, options_->inducing, options_->seed);
  }

  [[nodiscard]] Tuning descend(const Examples& examples, const Matrix& inducing,
                               const Hyperparameters& start, bool is_subset) const {
    std::vector<double> point =
        options_->optimize ? start.kernel.parameters() : std::vector<double>();
    const std::vector<double> natural = guesser_.natural_values(start.kernel);
    const Index kernel_count = std::ssize(point);
    Box box;
    for (Index i = 0; i < kernel_count; ++i) {
      box.low.push_back(std::log(std::max(std::min(point[i], natural[i]) / freedom, 1e-140)));
      box.high.push_back(std::log(std::max(point[i], natural[i]) * freedom));
    }
    if (tunes_noise(*options_)) {
      point.push_back(start.noise);
      box.low.push_back(std::log(guesser_.noise(least_noise)));
      box.high.push_back(std::log(guesser_.noise(10)));
    }
    const std::vector<double> stiffness = stiffness_of(start.kernel);
    for (std::size_t i = 0; i < point.size(); ++i) {
      point[i] = stiffness[i] * std::log(point[i]);
      box.low[i] *= stiffness[i];
      box.high[i] *= stiffness[i];
    }

    const auto settings_at = [&](std::span<const double> logarithms) {
      std::vector<double> values(logarithms.size());
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = std::exp(logarithms[i] / stiffness[i]);
      const double own_noise = tunes_noise(*options_) ? values.back() : start.noise;
      values.resize(kernel_count);
      return Hyperparameters{
          .kernel = kernel_count > 0 ? start.kernel.with_parameters(values) : start.kernel,
          .noise = own_noise};
    };
    Index step = 0;
    const Objective loss = [&](std::span<const double> at, std::span<double> gradient) {
      algebra_->report(is_subset ? "tuning on a subset" : "tuning", step++);
      const std::unique_ptr<Posterior> posterior =
          make_posterior(*algebra_, settings_at(at), examples, inducing);
      const std::vector<double> all = posterior->take_gradient(*algebra_, examples);
      for (Index i = 0; i < std::ssize(gradient); ++i)
        gradient[i] = -(i < kernel_count ? all[i] : all.back()) / stiffness[i];
      return -posterior->log_evidence();
    };
    const double per_row = inducing.rows > 0 ? tolerance_per_row_of_bound : tolerance_per_row;
    const double enough =
        std::max(tolerance, per_row * static_cast<double>(examples.size())) * (is_subset ? 10 : 1);
    const Minimum found = minimize(loss, std::move(point), box, enough, options_->max_iterations);
    return {.settings = settings_at(found.point),
            .inducing_points = inducing,
            .evaluations = found.evaluations,
            .converged = found.converged,
            .log_evidence = -found.value};
  }

  Algebra* algebra_;
  const GaussianProcessOptions* options_;
  Guesser guesser_;
  double variance_;
};

}  // namespace

Tuning tune(Algebra& algebra, const Examples& examples, double variance,
            const GaussianProcessOptions& options) {
  const Tuner tuner(algebra, examples, variance, options);
  if (!options.optimize && !tunes_noise(options)) return tuner.guess(examples);

  // An output that never differs from its mean says nothing about the kernel.
  std::vector<std::int32_t> varying;
  for (std::int32_t k = 0; const double squares : algebra.squares(examples.y)) {
    if (squares > 0) varying.push_back(k);
    ++k;
  }
  if (std::ssize(varying) == examples.y.columns) return tuner.climb(examples, false);
  if (!varying.empty()) {
    return tuner.climb(
        {.x = algebra.copy(examples.x),
         .y = algebra.copy(algebra.pick_rows(examples.y.transposed(), varying).transposed()),
         .row_noise = examples.row_noise},
        false);
  }
  Tuning blind = tuner.guess(examples);
  blind.is_blind = true;
  return blind;
}

}  // namespace syncline::detail
