// The regularisation, and the dictionary for known coefficients.

#include "host/objectives/fitting.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace syncline::detail {

Regularizer::Regularizer(const Algebra& algebra, const TaskSet& tasks, const Steps& steps,
                         const FeaturePlan& features, std::optional<double> fixed_share)
    : motion_(steps.motion), fixed_share_(fixed_share), prices_(features.count()) {
  // One feature alone is expected to make a third of a demonstration's motion.
  constexpr double firmness = 3;
  const double share = firmness / (motion_ * static_cast<double>(steps.shown.size()));
  const std::vector<double> half =
      algebra.download(tasks.weigh(algebra, algebra.filled(tasks.count(), 1, 1))).values;
  for (Index f = 0; f < features.count(); ++f)
    prices_[f] = share * tasks.layout.entry(half.data(), f, f);
  // Else a basis that the paths hardly touch could take any weight.
  if (features.is_radial()) {
    std::ranges::fill(prices_, std::reduce(prices_.begin(), prices_.end()) /
                                   static_cast<double>(features.count()));
  }
  // Any price keeps a feature without slopes at 0.
  std::ranges::replace(prices_, 0.0, 1.0);
}

std::vector<double> Regularizer::penalties(double ridge) const {
  return {std::from_range, prices_ | std::views::transform([&](double p) { return ridge * p; })};
}

double Regularizer::price(const Matrix& dictionary) const {
  double sum = 0;
  for (Index f = 0; f < dictionary.rows; ++f) {
    for (Index k = 0; k < dictionary.columns; ++k)
      sum += prices_[f] * dictionary(f, k) * dictionary(f, k);
  }
  return sum;
}

double Regularizer::ridge_for(double misfit) const {
  if (fixed_share_) return *fixed_share_ * motion_;
  // Noise in the samples makes a large misfit, but cancels along a path. So it counts only so far.
  return std::clamp(std::isnan(misfit) ? 0 : misfit, 1e-10 * motion_, 1e-3 * motion_);
}

FittedDictionary fit_to_coefficients(Algebra& algebra, const TaskSet& tasks,
                                     const Regularizer& regularizer, const Matrix& coefficients) {
  const Index primitives = coefficients.columns;
  FittedDictionary fit{
      .weights = {.rows = tasks.layout.order, .columns = primitives},
      .prior = {.ridge = regularizer.ridge_for(std::numeric_limits<double>::infinity())},
      .training = {.coefficients = coefficients}};
  const OwnedBlock scaled = Table(algebra.backend(), coefficients, "the coefficients").read();
  for (const auto [scale, squares] : std::views::zip(fit.scales, algebra.squares(scaled)))
    scale = squares > 0 ? std::sqrt(squares / static_cast<double>(coefficients.rows)) : 1;
  algebra.standardize(scaled, std::vector<double>(primitives), reciprocals(fit.scales));
  Matrix moments = make_matrix(coefficients.rows, pair_count(primitives));
  for (Index i = 0; i < moments.rows; ++i) {
    for (Index k = 0; k < primitives; ++k) {
      for (Index l = 0; l <= k; ++l) {
        moments(i, pair_place(k, l)) =
            coefficients(i, k) / fit.scales[k] * (coefficients(i, l) / fit.scales[l]);
      }
    }
  }

  const DictionaryEquations equations(algebra, tasks, scaled, algebra.upload(moments));
  for (double& ridge = fit.prior.ridge;;) {
    algebra.report("dictionary", std::ssize(fit.training.losses));
    fit.weights = equations.solve(regularizer.penalties(ridge), fit.weights);
    const double loss =
        tasks.squares - std::inner_product(fit.weights.values.begin(), fit.weights.values.end(),
                                           equations.pulls().values.begin(), 0.0);
    fit.training.losses.push_back(loss / static_cast<double>(tasks.count()));
    const double next =
        regularizer.ridge_for((loss - (ridge * regularizer.price(fit.weights))) / tasks.equations);
    if (next > ridge / 2) break;
    ridge = next;
  }
  for (Index f = 0; f < fit.weights.rows; ++f) {
    for (Index k = 0; k < primitives; ++k) fit.weights(f, k) /= fit.scales[k];
  }
  return fit;
}

}  // namespace syncline::detail
