#include "host/regression/posterior.hpp"

#include <cmath>
#include <numeric>

#include "host/core/check.hpp"

namespace syncline::detail {

std::vector<double> Examples::noise_of(Range rows, double common) const {
  std::vector<double> noise(rows.size(), common);
  for (Index r = rows.begin; r < rows.end && !row_noise.empty(); ++r)
    noise[r - rows.begin] += row_noise[r];
  return noise;
}

KernelFactorization::KernelFactorization(const Algebra& algebra, const KernelFunction& kernel,
                                         const Block& rows, std::span<const double> noise,
                                         double least_share)
    : lower(algebra.block(rows.rows, rows.rows)), jitter_share(least_share) {
  // With less, the weights of repeated rows would cancel away the precision of the mean.
  constexpr double first_share = 1e-10;
  constexpr double last_share = 1e-3;
  while (jitter_share < last_share) {
    kernel.fill(rows, rows, lower, Pairs::lower);
    std::vector<double> diagonal = algebra.download(lower.diagonal()).values;
    const double variance =
        std::reduce(diagonal.begin(), diagonal.end()) / static_cast<double>(rows.rows);
    require(std::isfinite(variance),
            "the kernel overflows on these inputs; scale them down, or give it longer lengths");
    jitter = jitter_share * (variance > 0 ? variance : 1);
    for (std::size_t i = 0; i < diagonal.size(); ++i)
      diagonal[i] += jitter + (noise.empty() ? 0 : noise[i]);
    algebra.combine({.target = lower.diagonal(), .source = algebra.upload(diagonal)});
    if (const std::optional<double> found = algebra.factorize(lower, diagonal)) {
      log_determinant = *found;
      return;
    }
    jitter_share = std::max(first_share, 100 * jitter_share);
  }
  reject("the kernel matrix is not positive definite, even with a jitter of {:g}", jitter);
}

void KernelFactorization::add_gradient(const Algebra& algebra, const KernelFunction& kernel,
                                       const Block& rows, const Block& derivatives,
                                       std::vector<double>& gradient) const {
  // Each pair off the diagonal stands for two, and the jitter follows the diagonal.
  const double by_jitter =
      jitter_share * algebra.trace(derivatives) / static_cast<double>(rows.rows);
  algebra.combine({.target = derivatives.diagonal(), .kept = 0.5, .constant = by_jitter / 2});
  std::vector<double> half(gradient.size());
  kernel.add_gradient(rows, rows, derivatives, Pairs::lower, half);
  for (std::size_t i = 0; i < half.size(); ++i) gradient[i] += 2 * half[i];
}

std::unique_ptr<Posterior> make_posterior(Algebra& algebra, const Hyperparameters& settings,
                                          const Examples& examples, const Matrix& points) {
  return points.rows > 0 ? inducing_posterior(algebra, settings, examples, points)
                         : exact_posterior(algebra, settings, examples);
}

}  // namespace syncline::detail
