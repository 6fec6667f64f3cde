// The exact posterior. It holds one N x N matrix, which the gradient then inverts in place.

#include <cmath>
#include <numbers>
#include <utility>

#include "host/regression/posterior.hpp"

namespace syncline::detail {
namespace {

class Exact final : public Posterior {
 public:
  /// `noise` is all of each row's.
  Exact(const Algebra& algebra, const Hyperparameters& settings, OwnedBlock x, OwnedBlock y,
        std::vector<double> noise)
      : Posterior(algebra.backend(), settings, x.columns) {
    KernelFactorization factor(algebra, kernel_, x, noise);
    adopt(algebra, std::move(x), std::move(y), std::move(noise), std::move(factor));
  }

  [[nodiscard]] Index rows() const override { return support_.rows; }

  [[nodiscard]] std::optional<OwnedBlock> explain(const Algebra& algebra,
                                                  const Block& cross) const override {
    algebra.solve(factor_.lower, cross);
    return std::nullopt;
  }

  void add(Algebra& algebra, const Examples& more) override {
    OwnedBlock x = algebra.stack(support_, more.x);
    std::vector<double> noise = row_noise_;
    for (const double own : more.noise_of({.begin = 0, .end = more.size()}, noise_))
      noise.push_back(own);
    std::optional<KernelFactorization> factor =
        extend(algebra, more.x, std::span(noise).subspan(rows()));
    // The new rows need more jitter, and all rows get the same.
    if (!factor) factor.emplace(algebra, kernel_, x, noise, factor_.jitter_share);
    adopt(algebra, std::move(x), algebra.stack(targets_, more.y), std::move(noise),
          std::move(*factor));
  }

  [[nodiscard]] std::vector<double> take_gradient(Algebra& algebra,
                                                  const Examples& /*examples*/) override {
    const Block& derivatives = factor_.lower;
    algebra.invert(derivatives);
    algebra.multiply_self({.left = weights_,
                           .result = derivatives,
                           .factor = 0.5,
                           .kept = -0.5 * static_cast<double>(weights_.columns)});
    const double by_noise = noise_ * algebra.trace(derivatives);
    std::vector<double> gradient(kernel_.kernel().parameters().size());
    factor_.add_gradient(algebra, kernel_, support_, derivatives, gradient);
    gradient.push_back(by_noise);
    return gradient;
  }

  void write(const Algebra& algebra, io::NpzWriter& archive) const override {
    archive.add("x", algebra.download(support_));
    archive.add("y", algebra.download(targets_));
    archive.add("row_noise", row_noise_);
    archive.add_number("jitter", factor_.jitter);
  }

  /// Of what a file's noise holds already.
  void restore_jitter(double jitter) {
    factor_.jitter += jitter;
    for (double& noise : row_noise_) noise -= jitter;
  }

 private:
  void adopt(const Algebra& algebra, OwnedBlock x, OwnedBlock y, std::vector<double> noise,
             KernelFactorization factor) {
    OwnedBlock weights = algebra.copy(y);
    algebra.solve(factor.lower, weights);
    const double misfit = algebra.sum_of_squares(weights);
    algebra.solve(factor.lower.transposed(), weights);
    const double volume =
        factor.log_determinant + (static_cast<double>(x.rows) * std::log(2 * std::numbers::pi));
    log_evidence_ = -(misfit + (static_cast<double>(y.columns) * volume)) / 2;
    support_ = std::move(x);
    targets_ = std::move(y);
    row_noise_ = std::move(noise);
    factor_ = std::move(factor);
    weights_ = std::move(weights);
  }

  /// The factor with more rows, if the present jitter will do.
  [[nodiscard]] std::optional<KernelFactorization> extend(const Algebra& algebra, const Block& x,
                                                          std::span<const double> noise) const {
    const Range before{.begin = 0, .end = rows()};
    const Range added{.begin = rows(), .end = rows() + x.rows};
    KernelFactorization factor;
    factor.lower = algebra.block(added.end, added.end);
    const OwnedBlock border = kernel_.between(support_, x);
    algebra.solve(factor_.lower, border);
    const Block corner = factor.lower.part(added, added);
    kernel_.fill(x, x, corner, Pairs::lower);
    std::vector<double> diagonal = algebra.download(corner.diagonal()).values;
    for (std::size_t i = 0; i < diagonal.size(); ++i) diagonal[i] += noise[i] + factor_.jitter;
    algebra.combine({.target = corner.diagonal(), .source = algebra.upload(diagonal)});
    algebra.multiply_self({.left = border.transposed(), .result = corner, .factor = -1, .kept = 1});
    const std::optional<double> log_determinant = algebra.factorize(corner, diagonal, added.end);
    if (!log_determinant) return std::nullopt;

    algebra.combine(
        {.target = factor.lower.part(before, before), .source = factor_.lower, .lower = true});
    algebra.combine({.target = factor.lower.part(added, before), .source = border.transposed()});
    factor.log_determinant = factor_.log_determinant + *log_determinant;
    factor.jitter = factor_.jitter;
    factor.jitter_share = factor_.jitter_share;
    return factor;
  }

  OwnedBlock targets_;
  std::vector<double> row_noise_;
};

}  // namespace

std::unique_ptr<Posterior> exact_posterior(Algebra& algebra, const Hyperparameters& settings,
                                           const Examples& examples) {
  return std::make_unique<Exact>(
      algebra, settings, algebra.copy(examples.x), algebra.copy(examples.y),
      examples.noise_of({.begin = 0, .end = examples.size()}, settings.noise));
}

std::unique_ptr<Posterior> read_exact_posterior(const Algebra& algebra,
                                                const Hyperparameters& settings,
                                                const io::NpzReader& archive) {
  OwnedBlock x = algebra.upload(archive.matrix("x"));
  OwnedBlock y = algebra.upload(archive.matrix("y", x.rows));
  std::vector<double> noise = archive.vector("row_noise", x.rows);
  const double jitter = archive.number("jitter");
  for (double& own : noise) own += jitter;
  auto posterior =
      std::make_unique<Exact>(algebra, settings, std::move(x), std::move(y), std::move(noise));
  posterior->restore_jitter(jitter);
  return posterior;
}

}  // namespace syncline::detail
