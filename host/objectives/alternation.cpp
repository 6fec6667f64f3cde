// The dictionary and the coefficients together, by expectation maximisation.

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/manifold/rows.hpp"
#include "host/objectives/fitting.hpp"
#include "host/objectives/mixing.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {
namespace {

constexpr int trial_iterations = 40;
constexpr Index trial_tasks = 1000;
// A ridge that falls slowly from here leads past most poor minima.
constexpr double first_share = 0.3;
constexpr double cooling = 0.7;

class Alternation {
 public:
  Alternation(Algebra& algebra, const TaskSet& tasks, const Regularizer& regularizer,
              const DictionaryOptions& options)
      : algebra_(&algebra),
        tasks_(tasks),
        regularizer_(&regularizer),
        tolerance_(options.tolerance),
        fits_(algebra, tasks.count(), options.primitives) {}

  /// Each primitive is a smoothed sum of the tasks' own costs, with random signs and sizes.
  [[nodiscard]] FittedDictionary draw_start(Draws draws) const {
    const Index primitives = fits_.coefficients.columns;
    Matrix mixture = make_matrix(tasks_.count(), primitives);
    for (double& entry : mixture.values) entry = draws.normal();
    Matrix unit_moments = make_matrix(tasks_.count(), pair_count(primitives));
    for (Index i = 0; i < tasks_.count(); ++i) {
      for (Index k = 0; k < primitives; ++k) unit_moments(i, pair_place(k, k)) = 1;
    }
    const DictionaryEquations equations(*algebra_, tasks_, algebra_->upload(mixture),
                                        algebra_->upload(unit_moments));
    const double motion = regularizer_->motion();
    FittedDictionary start{
        .weights = equations.solve(regularizer_->penalties(0.03 * motion * count()),
                                   {.rows = tasks_.layout.order, .columns = primitives}),
        .prior = {.ridge = std::max(first_share * motion, regularizer_->ridge_for(0))}};

    fits_.solve(*algebra_, tasks_, start.weights, start.prior);
    const double size = trace_of(algebra_->sums(fits_.products)) / count();
    for (double& weight : start.weights.values) weight *= size > 0 ? std::sqrt(motion / size) : 0;
    return start;
  }

  /// Adds to the fit's losses, and returns the last.
  double run(FittedDictionary& fit, int iterations, std::string_view stage) const {
    Standing now = evaluate(fit.weights, fit.prior);
    Matrix last_plain = fit.weights;
    fit.training.converged = false;
    for (int i = 0, streak = 0; i < iterations && !fit.training.converged; ++i, ++streak) {
      algebra_->report(stage, i);
      Matrix plain = improve(fit, now);
      CoefficientPrior prior = fit.prior;
      prior.ridge = std::clamp(regularizer_->ridge_for(now.misfit / tasks_.equations),
                               cooling * prior.ridge, prior.ridge);

      // Nesterov's momentum, for as long as it lowers the loss.
      Matrix ahead = plain;
      for (const auto [weight, before] : std::views::zip(ahead.values, last_plain.values))
        weight += (weight - before) * streak / (streak + 3);
      Standing next = evaluate(ahead, prior);
      if (streak > 0 && !(next.loss <= now.loss)) {
        streak = 0;
        next = evaluate(ahead = plain, prior);
      }

      const double fall = now.loss - next.loss;
      fit.training.converged = !(fall > tolerance_ * prior.ridge * count());
      if (!(fall >= 0)) break;
      fit.weights = std::move(ahead);
      fit.prior = prior;
      fit.training.losses.push_back(next.loss / count());
      last_plain = std::move(plain);
      now = std::move(next);
    }
    return now.loss;
  }

  [[nodiscard]] Matrix coefficients(const FittedDictionary& fit,
                                    std::span<const std::uint8_t> least_norm = {}) const {
    fits_.solve(*algebra_, tasks_, fit.weights, fit.prior, least_norm);
    return algebra_->download(fits_.coefficients);
  }

 private:
  /// Each is a sum over the tasks.
  struct Standing {
    double loss;
    double misfit;  ///< As it is expected, with what the tasks leave open.
    std::vector<double> moments;
  };

  [[nodiscard]] double count() const { return static_cast<double>(tasks_.count()); }

  [[nodiscard]] double trace_of(std::span<const double> symmetric) const {
    double sum = 0;
    for (Index k = 0; k < fits_.coefficients.columns; ++k) sum += symmetric[pair_place(k, k)];
    return sum;
  }

  [[nodiscard]] Standing evaluate(const Matrix& dictionary, const CoefficientPrior& prior) const {
    const Algebra& algebra = *algebra_;
    fits_.solve(algebra, tasks_, dictionary, prior);
    std::vector<double> moments = algebra.sums(fits_.moments);
    const double explained =
        algebra.trace(algebra.product(fits_.coefficients.transposed(), fits_.pulls));
    const double unknowns = count() * static_cast<double>(dictionary.columns);
    return {.loss = tasks_.squares + algebra.sums(fits_.losses)[0] +
                    (prior.ridge * regularizer_->price(dictionary)),
            .misfit = tasks_.squares - explained + (prior.ridge * (unknowns - trace_of(moments))),
            .moments = std::move(moments)};
  }

  /// For the coefficients of the last evaluation.
  [[nodiscard]] Matrix improve(const FittedDictionary& fit, const Standing& standing) const {
    Matrix better = DictionaryEquations(*algebra_, tasks_, fits_.coefficients, fits_.moments)
                        .solve(regularizer_->penalties(fit.prior.ridge), fit.weights);
    if (!fit.prior.sparse)
      balance_primitives(better, standing.moments, tasks_.count(), regularizer_->penalties(1));
    return better;
  }

  Algebra* algebra_;
  TaskSet tasks_;
  const Regularizer* regularizer_;
  double tolerance_;
  TaskFits fits_;
};

FittedDictionary choose_start(const Alternation& trial, const DictionaryOptions& options) {
  const RandomStream random{.seed = options.seed};
  FittedDictionary best = trial.draw_start(random.at(0));
  if (options.restarts == 1) return best;
  double least = trial.run(best, trial_iterations, "restarts");
  for (int start = 1; start < options.restarts; ++start) {
    FittedDictionary other = trial.draw_start(random.at(start));
    if (const double loss = trial.run(other, trial_iterations, "restarts"); loss < least) {
      least = loss;
      best = std::move(other);
    }
  }
  return best;
}

}  // namespace

FittedDictionary alternate(Algebra& algebra, const ReducedTasks& tasks,
                           const Regularizer& regularizer, const DictionaryOptions& options) {
  const TaskSet all = tasks.view();
  const Index stride = ceil_div(all.count(), trial_tasks);
  FittedDictionary fit =
      choose_start(Alternation(algebra, tasks.view(stride), regularizer, options), options);
  // Losses of other tasks, or of another prior, do not compare.
  if (stride > 1) fit.training.losses.clear();
  const Alternation alternation(algebra, all, regularizer, options);
  alternation.run(fit, options.max_iterations, "alternation");
  if (options.sparse) {
    const Matrix mixed = alternation.coefficients(fit);
    unmix_primitives(fit.weights, select_rows(mixed, sample_rows(mixed.rows, 2 * trial_tasks)),
                     options.seed);
    fit.prior = {.ridge = fit.prior.ridge, .sparse = true, .sparsity = options.sparsity};
    fit.training.losses.clear();
    alternation.run(fit, options.max_iterations, "sparse alternation");
  }
  fit.training.coefficients =
      alternation.coefficients(fit, tasks.underdetermined(options.primitives));
  return fit;
}

}  // namespace syncline::detail
