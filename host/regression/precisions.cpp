// At each ridge the best beta has a closed form, so the search is along one line.

#include "host/regression/precisions.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "host/algebra/minimize.hpp"
#include "host/core/check.hpp"

namespace syncline::detail {
namespace {

// The misfit is a difference of sums, and known to this share of them.
constexpr double misfit_resolution = 1e-14;

/// An output's targets that are left to measure its noise.
double freedom(const Ridge& sums) {
  return static_cast<double>(sums.rows() - (sums.is_centred() ? 1 : 0));
}

double misfit_of(const Ridge& sums, const RidgeSolution& solution, Index output) {
  return std::max(solution.misfits[output], misfit_resolution * sums.target_squares()[output]);
}

std::vector<double> choose_betas(const Ridge& sums, const Precisions& given, double ridge,
                                 const RidgeSolution& solution) {
  if (given.beta) return std::vector(sums.outputs(), *given.beta);
  if (given.alpha) return std::vector(sums.outputs(), *given.alpha / ridge);
  std::vector<double> betas = sums.target_means();
  betas.resize(sums.outputs());
  for (Index k = 0; k < sums.outputs(); ++k) {
    const double misfit = misfit_of(sums, solution, k);
    // Constant targets show that there is no noise, but a single one shows nothing.
    const double size = std::isnormal(betas[k] * betas[k]) ? betas[k] * betas[k] : 1;
    betas[k] = misfit > 0 ? freedom(sums) / misfit
                          : 1 / (size * (freedom(sums) > 0 ? misfit_resolution : 1));
  }
  return betas;
}

/// If the precisions are free, an output that never varies says nothing of the ridge, and does not
/// count.
double log_evidence(const Ridge& sums, const Precisions& given, double ridge,
                    const RidgeSolution& solution) {
  double volume =
      solution.log_determinant - (static_cast<double>(solution.factor.rows) * std::log(ridge));
  if (sums.is_centred()) volume += std::log(sums.rows());
  const std::vector<double> betas = choose_betas(sums, given, ridge, solution);
  double twice = 0;
  for (Index k = 0; k < sums.outputs(); ++k) {
    if (sums.target_squares()[k] == 0 && !given.alpha && !given.beta) continue;
    twice += (freedom(sums) * std::log(betas[k] / (2 * std::numbers::pi))) -
             (betas[k] * misfit_of(sums, solution, k)) - volume;
  }
  return twice / 2;
}

double choose_ridge(Algebra& algebra, const Ridge& sums, const Precisions& given) {
  if (given.ridge) return *given.ridge;
  if (given.alpha && given.beta) return *given.alpha / *given.beta;
  std::vector<double> diagonal = algebra.download(sums.products().diagonal()).values;
  std::erase(diagonal, 0);
  if (diagonal.empty()) return 1;
  const double least = std::ranges::min(diagonal);
  const double most = std::ranges::max(diagonal);
  require(std::isfinite(most), "the features overflow; scale the inputs down");
  if (std::ranges::max(sums.target_squares()) == 0) return most;

  Index step = 0;
  const auto evidence_at = [&](double exponent) {
    algebra.report("evidence", step++);
    const double ridge = std::pow(10, exponent);
    std::optional<RidgeSolution> solution = sums.try_solve(algebra, ridge);
    // Large features that repeat each other must not keep the ridge above the small ones.
    if (!solution && ridge > 1e-6 * least) solution = sums.solve(algebra, ridge);
    return solution ? log_evidence(sums, given, ridge, *solution)
                    : -std::numeric_limits<double>::infinity();
  };
  const double low = std::log10(least) - 14 - std::log10(sums.rows());
  const double high = std::log10(most) + 4;
  return std::pow(10, maximize_on_line(evidence_at, low, high, 2));
}

}  // namespace

void require_valid(const Precisions& given) {
  for (const auto& [name, value] : {std::pair{"alpha", given.alpha}, {"beta", given.beta}}) {
    require(value.value_or(1) > 0 && std::isfinite(value.value_or(1)),
            "{} is {}; it must be positive and finite", name, value.value_or(1));
  }
  const double ridge = given.ridge.value_or(0);
  require(ridge >= 0 && std::isfinite(ridge), "ridge is {}; it must be finite, and not negative",
          ridge);
  require(!given.ridge || !given.alpha, "the ridge is alpha / beta, so give either it or alpha");
}

LinearPosterior find_posterior(Algebra& algebra, const Ridge& sums, const Precisions& given) {
  const double ridge = choose_ridge(algebra, sums, given);
  RidgeSolution solution = sums.solve(algebra, ridge);
  std::vector<double> betas = choose_betas(sums, given, ridge, solution);
  const double evidence = log_evidence(sums, given, ridge, solution);
  return {.solution = std::move(solution),
          .ridge = ridge,
          .betas = std::move(betas),
          .log_evidence = evidence};
}

}  // namespace syncline::detail
