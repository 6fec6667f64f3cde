// A block of rows is taken at once, by matrix products: Andrews' form of the Kalman update. The
// Cholesky factor of the block's covariance gives each row's prediction from the rows before it.

#include "host/reservoir/rls.hpp"

#include <cmath>

#include "host/core/check.hpp"

namespace syncline::detail {
namespace {

/// Forgetting inflates the covariance without end where no feature varies. So a variance that has
/// grown to this many times the prior's is drawn back to that.
constexpr double most_inflation = 16;

/// Observes the rows with these variances, and replaces their errors by the innovations. Returns
/// false, with nothing changed, if rounding cannot tell the rows apart.
bool observe(const Algebra& algebra, const RecursiveLeastSquares& state, const Block& features,
             std::span<const double> variances, const Block* errors) {
  const OwnedBlock seen = algebra.product(state.root, features.transposed());
  const OwnedBlock factor = algebra.filled(features.rows, features.rows, 0);
  algebra.combine({.target = factor.diagonal(), .source = algebra.upload(variances)});
  algebra.multiply_self({.left = seen.transposed(), .result = factor, .kept = 1});
  // Asks for about eight digits in each pivot.
  constexpr Index strictness = 100'000'000;
  if (!algebra.factorize(factor, algebra.download(factor.diagonal()).values, strictness))
    return false;

  const OwnedBlock gains = algebra.product(state.root.transposed(), seen);
  algebra.solve(factor, gains.transposed());
  if (errors != nullptr) {
    algebra.solve(factor, *errors);
    algebra.multiply({.left = gains, .right = *errors, .result = state.weights, .kept = 1});
    algebra.rescale(*errors, factor.diagonal().repeated(errors->columns));
  }
  std::vector<double> deviations(variances.begin(), variances.end());
  for (double& value : deviations) value = std::sqrt(value);
  algebra.combine({.target = factor.diagonal(), .kept = 1, .source = algebra.upload(deviations)});
  algebra.solve(factor.transposed(), gains.transposed());
  algebra.multiply(
      {.left = seen, .right = gains.transposed(), .result = state.root, .factor = -1, .kept = 1});
  return true;
}

/// Observes that the inflated weights are what they are believed to be.
void deflate(const Algebra& algebra, const RecursiveLeastSquares& state, Index block) {
  const std::vector<double> variances = algebra.squares(state.root);
  std::vector<Index> inflated;
  for (Index j = 0; j < std::ssize(variances); ++j) {
    if (variances[j] * state.ridge > most_inflation) inflated.push_back(j);
  }
  for (Index first = 0; first < std::ssize(inflated); first += block) {
    Matrix rows{.rows = std::min(block, std::ssize(inflated) - first), .columns = state.root.rows};
    for (Index r = 0; r < rows.rows; ++r) rows(r, inflated[first + r]) = 1;
    observe(algebra, state, algebra.upload(rows), std::vector(rows.rows, 1 / state.ridge), nullptr);
  }
}

void add_block(const Algebra& algebra, const RecursiveLeastSquares& state, const Block& features,
               const Block& targets) {
  const OwnedBlock errors = algebra.copy(targets);
  algebra.multiply(
      {.left = features, .right = state.weights, .result = errors, .factor = -1, .kept = 1});
  std::vector<double> variances;
  for (Index r = 1; r <= features.rows; ++r) variances.push_back(std::pow(state.forgetting, r));
  if (observe(algebra, state, features, variances, &errors)) {
    algebra.combine({.target = targets, .kept = 1, .source = errors, .factor = -1});
    if (state.forgetting < 1)
      algebra.combine({.target = state.root, .kept = 1 / std::sqrt(variances.back())});
    return;
  }
  require(features.rows > 1, "the features overflow; scale the inputs down");
  const Index half = features.rows / 2;
  for (const Range rows :
       {Range{.begin = 0, .end = half}, Range{.begin = half, .end = features.rows}})
    add_block(algebra, state, features.some_rows(rows), targets.some_rows(rows));
}

}  // namespace

OwnedBlock root_of_prior(const Algebra& algebra, Index width, double ridge) {
  OwnedBlock root = algebra.filled(width, width, 0);
  algebra.combine({.target = root.diagonal(), .constant = 1 / std::sqrt(ridge)});
  return root;
}

OwnedBlock root_after(const Algebra& algebra, const Ridge& sums, const Block& factor) {
  const Range features{.begin = 0, .end = factor.rows};
  const Range one{.begin = factor.rows, .end = factor.rows + 1};
  OwnedBlock root = algebra.filled(one.end, one.end, 0);
  const Block inverse = root.part(features, features);
  algebra.combine({.target = inverse, .source = factor, .lower = true});
  algebra.invert_triangle(inverse);
  algebra.multiply({.left = inverse,
                    .right = algebra.upload(sums.feature_means()),
                    .result = root.part(features, one),
                    .factor = -1});
  algebra.combine({.target = root.part(one, one), .constant = 1 / std::sqrt(sums.rows())});
  return root;
}

void RecursiveLeastSquares::add(const Algebra& algebra, const Block& features,
                                const Block& targets) const {
  const Index widest = algebra.backend().is_host() ? 64 : 512;
  // Within a block, the covariance grows at most four times.
  const double halving = forgetting < 1 ? std::log(0.5) / std::log(forgetting) : 1e9;
  const auto block = static_cast<Index>(std::clamp(2 * halving, 1.0, static_cast<double>(widest)));
  for (Index first = 0; first < features.rows; first += block) {
    algebra.pulse();
    const Range rows{.begin = first, .end = std::min(first + block, features.rows)};
    add_block(algebra, *this, features.some_rows(rows), targets.some_rows(rows));
    if (forgetting < 1) deflate(algebra, *this, widest);
  }
}

}  // namespace syncline::detail
