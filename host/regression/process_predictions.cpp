// What a fitted Gaussian process says of new rows.

#include <cmath>

#include "host/core/check.hpp"
#include "host/regression/process.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {
namespace {

/// A covariance is singular where rows repeat or the function is known, and rounding makes it
/// indefinite.
OwnedBlock root_of(const Algebra& algebra, const Block& covariance,
                   const std::vector<double>& prior) {
  for (const double share : {1e-12, 1e-10, 1e-8, 1e-6, 1e-4}) {
    const OwnedBlock factor = algebra.copy(covariance);
    const double largest = std::ranges::max(prior);
    algebra.combine({.target = factor.diagonal(),
                     .kept = 1,
                     .constant = share * (largest > 0 ? largest : 1e-200)});
    if (!algebra.factorize(factor, prior)) continue;
    OwnedBlock root = algebra.block(factor.rows, factor.rows);
    algebra.combine({.target = root, .source = factor, .lower = true});
    return root;
  }
  reject("the covariance of these rows is not positive definite");
}

}  // namespace

void OutputUnits::write_mean(const Algebra& algebra, const Block& cross, const Block& weights,
                             double* host_target) const {
  algebra.download(algebra.product(cross.transposed(), weights), host_target);
  for (Index r = 0; r < cross.columns; ++r) {
    for (std::size_t k = 0; k < scales.size(); ++k, ++host_target)
      *host_target = offsets[k] + (scales[k] * *host_target);
  }
}

Prediction Process::predict(const MatrixView& x, bool with_variance,
                            const ProgressCallback& progress) const {
  Algebra algebra(*backend, progress);
  const Table queries(*backend, x, "x", fit.inputs);
  const Index outputs = std::ssize(units.scales);
  Prediction result{.mean = make_matrix(x.rows, outputs),
                    .variance = make_matrix(with_variance ? x.rows : 0, outputs)};
  for_each_batch(
      algebra, "prediction", x.rows, posterior->support().rows,
      [&](Range some) {
        const OwnedBlock rows = queries.read(some);
        const OwnedBlock cross = posterior->kernel().between(posterior->support(), rows);
        units.write_mean(algebra, cross, posterior->weights(), &result.mean(some.begin, 0));
        if (!with_variance) return;
        const std::optional<OwnedBlock> doubt = posterior->explain(algebra, cross);
        const std::vector<double> prior =
            algebra.download(posterior->kernel().diagonal(rows)).values;
        const std::vector<double> explained = algebra.squares(cross);
        const std::vector<double> added =
            doubt ? algebra.squares(*doubt) : std::vector<double>(some.size());
        for (Index i = 0; i < some.size(); ++i) {
          const double variance = std::max(prior[i] - explained[i], 0.0) + added[i];
          for (Index k = 0; k < outputs; ++k)
            result.variance(some.begin + i, k) = variance * units.scales[k] * units.scales[k];
        }
      },
      with_variance);
  return result;
}

OwnedBlock Process::covariance(const Algebra& algebra, const Block& rows) const {
  OwnedBlock result = algebra.filled(rows.rows, rows.rows, 0);
  posterior->kernel().fill(rows, rows, result, Pairs::lower);
  const OwnedBlock cross = posterior->kernel().between(posterior->support(), rows);
  const std::optional<OwnedBlock> doubt = posterior->explain(algebra, cross);
  algebra.multiply_self({.left = cross.transposed(), .result = result, .factor = -1, .kept = 1});
  if (doubt) algebra.multiply_self({.left = doubt->transposed(), .result = result, .kept = 1});
  std::vector<double> variances = algebra.download(result.diagonal()).values;
  for (double& variance : variances) variance = std::max(variance, 0.0);
  algebra.combine({.target = result.diagonal(), .source = algebra.upload(variances)});
  return result;
}

Matrix Process::sample(const MatrixView& x, Index count, std::uint64_t seed,
                       const ProgressCallback& progress) const {
  constexpr Index max_count = 1'000'000'000;
  require(count > 0 && count <= max_count, "the number of samples is {}; use 1 to {}", count,
          max_count);
  const Matrix mean = predict(x, false, progress).mean;
  Matrix samples = make_matrix(x.rows, mean.columns * count);
  if (x.rows == 0) return samples;
  const Algebra algebra(*backend, progress);
  const OwnedBlock rows = Table(*backend, x, "x").read();
  const OwnedBlock root = root_of(algebra, covariance(algebra, rows),
                                  algebra.download(posterior->kernel().diagonal(rows)).values);
  for (Index r = 0; r < samples.rows; ++r) {
    Draws draws = RandomStream{.seed = seed}.at(r);
    for (Index c = 0; c < samples.columns; ++c) samples(r, c) = draws.normal();
  }
  algebra.download(algebra.product(root, algebra.upload(samples)), samples.values.data());
  for (Index r = 0; r < samples.rows; ++r) {
    for (Index c = 0; c < samples.columns; ++c)
      samples(r, c) = mean(r, c / count) + (units.scales[c / count] * samples(r, c));
  }
  return samples;
}

}  // namespace syncline::detail
