#include "host/regression/guesses.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/core/quantile.hpp"
#include "host/regression/centres.hpp"
#include "host/regression/parameters.hpp"

namespace syncline::detail {
namespace {

constexpr Index sampled_rows = 250;
constexpr double step_in_length = 4;
constexpr int most_steps = 10;

/// Narrows each deviation to the range of the middle four fifths, which is much more unless there
/// are outliers.
void ignore_outliers(Moments& moments, const Matrix& sample) {
  for (Index k = 0; k < sample.columns; ++k) {
    std::vector<double> column(sample.rows);
    for (Index r = 0; r < sample.rows; ++r) column[r] = sample(r, k);
    const double range = quantile(column, 0.9) - quantile(column, 0.1);
    if (range > 1e-6 * std::sqrt(moments.squares[k] / static_cast<double>(moments.count)))
      moments.squares[k] =
          std::min(moments.squares[k], range * range * static_cast<double>(moments.count));
  }
}

bool is_local(KernelKind kind) {
  return kind == KernelKind::gaussian || kind == KernelKind::matern ||
         kind == KernelKind::rational_quadratic;
}

}  // namespace

Guesser::Guesser(Algebra& algebra, const Examples& examples, double variance,
                 const GaussianProcessOptions& options)
    : algebra_(&algebra),
      options_(&options),
      variance_(variance),
      sample_(algebra.pick_rows(examples.x, draw_subset(examples.size(), sampled_rows, 0))),
      inputs_(moments_of(algebra, examples.x)) {
  const Matrix rows = algebra.download(sample_);
  // Else the lengths are those that the same kernel has everywhere else.
  if (options.optimize) ignore_outliers(inputs_, rows);
  std::vector<double> gaps = gaps_between(rows, natural_lengths(KernelKind::gaussian, inputs_));
  spacing_ = quantile(gaps, 0.5);
}

bool Guesser::has_start() const {
  return with_lengths(options_->kernel, inputs_) == options_->kernel;
}

double Guesser::noise(double share) const {
  return tunes_noise(*options_) ? share * variance_ : options_->noise.value_or(0);
}

Kernel Guesser::given_kernel() const {
  const Kernel kernel = with_lengths(options_->kernel, inputs_);
  return options_->optimize ? with_constants(kernel, false) : kernel;
}

std::vector<Hyperparameters> Guesser::given_starts() const {
  std::vector<Hyperparameters> starts;
  add_noises(given_kernel(), {1e-1, 1e-2, 1e-3, 1e-4, 1e-5}, starts);
  return starts;
}

std::vector<Hyperparameters> Guesser::natural_starts(Index rows) const {
  const double thinning =
      std::min(1.0, static_cast<double>(sample_.rows) / static_cast<double>(rows));
  const double shortest =
      2 * spacing_ * std::pow(thinning, 1 / static_cast<double>(sample_.columns));
  const Kernel kernel = with_lengths(options_->kernel, inputs_);
  const std::vector<double> natural = natural_values(kernel);
  std::vector<Hyperparameters> starts;
  for (int k = 0; k < most_steps && (k < 2 || std::pow(step_in_length, -k) > shortest); ++k) {
    std::vector<double> values;
    for (const Parameter& parameter : list_parameters(kernel)) {
      const KernelKind kind = kernel.factors()[parameter.factor].kind;
      const double share =
          is_local(kind) && !parameter.is_shape() ? std::pow(step_in_length, -k) : 1;
      values.push_back(kind == KernelKind::periodic ? parameter.value
                                                    : share * natural[values.size()]);
    }
    add_noises(with_constants(kernel.with_parameters(values), true), {1e-1, 1e-3}, starts);
  }
  return starts;
}

std::vector<double> Guesser::natural_values(const Kernel& kernel) const {
  std::vector<double> values;
  std::vector<double> lengths;
  for (Index factor = -1; const Parameter& parameter : list_parameters(kernel)) {
    const KernelFactor& own = kernel.factors()[parameter.factor];
    if (std::exchange(factor, parameter.factor) != parameter.factor)
      lengths = natural_lengths(own.kind, inputs_);
    if (parameter.is_shape()) {
      values.push_back(parameter.value);
    } else {
      values.push_back(own.lengths.size() == 1 ? std::ranges::max(lengths)
                                               : lengths[parameter.length]);
    }
  }
  return values;
}

/// Gives each product without a constant one that makes it a share of the targets' variance. If it
/// `replaces`, free constants are set likewise.
Kernel Guesser::with_constants(const Kernel& kernel, bool replaces) const {
  std::vector<KernelFactor> factors = kernel.factors();
  std::vector<std::uint32_t> products = kernel.products();
  for (std::uint32_t& product : products) {
    const KernelFunction alone(algebra_->backend(), Kernel(factors, {product}), sample_.columns);
    const double own =
        algebra_->sums(alone.diagonal(sample_))[0] / static_cast<double>(sample_.rows);
    const double gain =
        variance_ / (std::isnormal(own) ? own : 1) / static_cast<double>(products.size());
    std::size_t f = 0;
    while (f < factors.size() &&
           ((product >> f & 1U) == 0 || factors[f].kind != KernelKind::constant))
      ++f;
    if (f == factors.size()) {
      if (f < Kernel::max_factors) product |= 1U << f;  // Else the kernel refuses it.
      factors.push_back({.shape = gain});
    } else if (replaces && !factors[f].fixed_shape) {
      factors[f].shape *= gain;
    }
  }
  return Kernel(std::move(factors), std::move(products));
}

void Guesser::add_noises(const Kernel& kernel, std::initializer_list<double> shares,
                         std::vector<Hyperparameters>& starts) const {
  for (const double share : shares) {
    Hyperparameters start{.kernel = kernel, .noise = noise(share)};
    if (std::ranges::find(starts, start) == starts.end()) starts.push_back(std::move(start));
  }
}

}  // namespace syncline::detail
