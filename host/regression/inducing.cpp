// The variational posterior of Titsias (2009). With L L' the inducing points' matrix, it is ridge
// regression with a ridge of 1 on the features L^-1 k(x), each row divided by its noise's
// deviation.

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "host/core/check.hpp"
#include "host/regression/posterior.hpp"
#include "host/regression/ridge.hpp"

namespace syncline::detail {
namespace {

// The inducing points have no noise that would keep their matrix definite.
constexpr double least_jitter_share = 1e-8;

double misfit_of(const RidgeSolution& solution) {
  return std::reduce(solution.misfits.begin(), solution.misfits.end());
}

/// All that is kept of the rows.
struct Sums {
  Ridge ridge;
  double log_noise = 0;
  double prior_variance = 0;  ///< Each row's, over its noise.
};

class Inducing final : public Posterior {
 public:
  Inducing(const Algebra& algebra, const Hyperparameters& settings, const Matrix& points, Sums sums)
      : Posterior(algebra.backend(), settings, points.columns), sums_(std::move(sums)) {
    support_ = algebra.upload(points);
    factor_ = KernelFactorization(algebra, kernel_, support_, {}, least_jitter_share);
    if (rows() > 0) adopt(algebra, std::move(sums_));
  }

  [[nodiscard]] Index rows() const override { return sums_.ridge.rows(); }

  [[nodiscard]] std::optional<OwnedBlock> explain(const Algebra& algebra,
                                                  const Block& cross) const override {
    algebra.solve(factor_.lower, cross);
    OwnedBlock doubt = algebra.copy(cross);
    algebra.solve(solution_.factor, doubt);
    return doubt;
  }

  void add(Algebra& algebra, const Examples& more) override {
    Sums sums{.ridge = sums_.ridge.clone(algebra),
              .log_noise = sums_.log_noise,
              .prior_variance = sums_.prior_variance};
    for_each_part(algebra, more, [&](const Batch& batch) {
      const OwnedBlock variances = kernel_.diagonal(batch.x);
      algebra.rescale(variances, batch.factors);
      algebra.rescale(variances, batch.factors);
      sums.prior_variance += algebra.sums(variances)[0];
      sums.log_noise += batch.log_noise;
      sums.ridge.add(algebra, batch.features.transposed(), batch.targets);
    });
    adopt(algebra, std::move(sums));
  }

  [[nodiscard]] std::vector<double> take_gradient(Algebra& algebra,
                                                  const Examples& examples) override {
    const auto outputs = static_cast<double>(weights_.columns);
    const Block& w = solution_.weights;
    // With A the features' products, B = A + I and C = I - B^-1, the derivative by the features V
    // is w r' + m C V, for the residuals r and m outputs.
    const Block& c = solution_.factor;
    algebra.invert(c);
    algebra.mirror(c);
    algebra.combine({.target = c, .kept = -1});
    algebra.combine({.target = c.diagonal(), .kept = 1, .constant = 1});

    // Times V', that is w w' + m (A - C).
    const OwnedBlock by_points = algebra.copy(sums_.ridge.products());
    algebra.combine({.target = by_points, .kept = outputs, .source = c, .factor = -outputs});
    algebra.multiply_self({.left = w, .result = by_points, .kept = 1});
    algebra.mirror(by_points);
    const double by_noise = (misfit_of(solution_) - algebra.trace(by_points) +
                             (outputs * (sums_.prior_variance - static_cast<double>(rows())))) /
                            2;
    const Block upper = factor_.lower.transposed();
    algebra.solve(upper, by_points);
    algebra.solve(upper, by_points.transposed());
    algebra.combine({.target = by_points, .kept = -0.5});
    std::vector<double> gradient(kernel_.kernel().parameters().size());
    factor_.add_gradient(algebra, kernel_, support_, by_points, gradient);

    algebra.solve(upper, c);
    for_each_part(algebra, examples, [&](const Batch& batch) {
      algebra.multiply({.left = batch.features.transposed(),
                        .right = w,
                        .result = batch.targets,
                        .factor = -1,
                        .kept = 1});
      const OwnedBlock by_pairs = algebra.product(weights_, batch.targets.transposed());
      algebra.multiply(
          {.left = c, .right = batch.features, .result = by_pairs, .factor = outputs, .kept = 1});
      algebra.rescale(by_pairs, batch.factors.repeated(support_.rows).transposed());
      kernel_.add_gradient(support_, batch.x, by_pairs, Pairs::all, gradient);
      algebra.rescale(batch.factors, batch.factors);
      algebra.combine({.target = batch.factors, .kept = -outputs / 2});
      kernel_.add_gradient(batch.x, batch.x, batch.factors, Pairs::diagonal, gradient);
    });
    gradient.push_back(examples.row_noise.empty() ? by_noise : 0);
    return gradient;
  }

  void write(const Algebra& algebra, io::NpzWriter& archive) const override {
    archive.add("inducing_points", algebra.download(support_));
    sums_.ridge.write(algebra, archive);
    archive.add_number("log_noise", sums_.log_noise);
    archive.add_number("prior_variance", sums_.prior_variance);
  }

 private:
  struct Batch {
    Block x;
    OwnedBlock factors;   ///< 1 over the noise's deviation.
    OwnedBlock features;  ///< A column for each row.
    OwnedBlock targets;
    double log_noise;
  };

  template <class Use>
  void for_each_part(Algebra& algebra, const Examples& examples, const Use& use) const {
    const Index size = algebra.batch_rows(support_.rows, true);
    for (Index first = 0; first < examples.size(); first += size) {
      algebra.pulse();
      const Range some{.begin = first, .end = std::min(first + size, examples.size())};
      std::vector<double> factors = examples.noise_of(some, noise_);
      double log_noise = 0;
      for (double& factor : factors) {
        require(factor > 0, "with inducing points, every row's noise must be positive");
        log_noise += std::log(factor);
        factor = 1 / std::sqrt(factor);
      }
      const Batch batch{.x = examples.x.some_rows(some),
                        .factors = algebra.upload(factors),
                        .features = kernel_.between(support_, examples.x.some_rows(some)),
                        .targets = algebra.copy(examples.y.some_rows(some)),
                        .log_noise = log_noise};
      algebra.solve(factor_.lower, batch.features);
      algebra.rescale(batch.features, batch.factors.repeated(support_.rows).transposed());
      algebra.rescale(batch.targets, batch.factors.repeated(batch.targets.columns));
      use(batch);
    }
  }

  void adopt(const Algebra& algebra, Sums sums) {
    RidgeSolution solution = sums.ridge.solve(algebra, 1);
    OwnedBlock weights = algebra.copy(solution.weights);
    algebra.solve(factor_.lower.transposed(), weights);
    const double unexplained = sums.prior_variance - algebra.trace(sums.ridge.products());
    const double volume = solution.log_determinant + sums.log_noise + unexplained +
                          (static_cast<double>(sums.ridge.rows()) * std::log(2 * std::numbers::pi));
    log_evidence_ = -(misfit_of(solution) + (static_cast<double>(weights.columns) * volume)) / 2;
    sums_ = std::move(sums);
    solution_ = std::move(solution);
    weights_ = std::move(weights);
  }

  Sums sums_;
  RidgeSolution solution_;
};

}  // namespace

std::unique_ptr<Posterior> inducing_posterior(Algebra& algebra, const Hyperparameters& settings,
                                              const Examples& examples, const Matrix& points) {
  auto posterior = std::make_unique<Inducing>(
      algebra, settings, points,
      Sums{.ridge = Ridge(algebra, points.rows, examples.y.columns, false)});
  posterior->add(algebra, examples);
  return posterior;
}

std::unique_ptr<Posterior> read_inducing_posterior(const Algebra& algebra,
                                                   const Hyperparameters& settings,
                                                   const io::NpzReader& archive) {
  const Matrix points = archive.matrix("inducing_points");
  return std::make_unique<Inducing>(algebra, settings, points,
                                    Sums{.ridge = Ridge(algebra, archive, points.rows),
                                         .log_noise = archive.number("log_noise"),
                                         .prior_variance = archive.number("prior_variance")});
}

}  // namespace syncline::detail
