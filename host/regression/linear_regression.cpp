#include "syncline/linear_regression.hpp"

#include <cmath>
#include <utility>

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/regression/expander.hpp"
#include "host/regression/precisions.hpp"

namespace syncline {
namespace detail {
namespace {

constexpr std::string_view linear_regression_kind = "linear_regression";

Workload estimate(double rows, double features) {
  return {.core_seconds = 3e-11 * features * features * (rows + (8 * features)),
          .device_bytes = 32 * features * features};
}

/// The powers of an input that lies far from 0 differ by less than their products can hold.
void require_distinct_powers(Algebra& algebra, const Table& x, int degree) {
  constexpr double resolution = 3e6;
  const Moments moments = x.measure(algebra);
  const std::vector<double> means = moments.means();
  const std::vector<double> deviations = moments.deviations();
  for (Index k = 0; k < x.columns(); ++k) {
    require(deviations[k] == 0 ||
                std::pow(std::fabs(means[k]) / deviations[k], degree - 1) < resolution,
            "column {} of x has the mean {:g} and the deviation {:g}, so its powers up to {} "
            "cannot be told apart; subtract the mean",
            k, means[k], deviations[k], degree);
  }
}

}  // namespace

class LinearModel {
 public:
  struct Solved {
    LinearPosterior posterior;
    LinearFit fit;
  };

  LinearModel(Expander own_expander, Ridge own_sums, const Precisions& own_given)
      : expander(std::move(own_expander)), sums(std::move(own_sums)), given(own_given) {}

  void add(Algebra& algebra, const MatrixView& x, const MatrixView& y) {
    const Table inputs = table(x, "x");
    const Table targets(algebra.backend(), y, "y", sums.outputs());
    inputs.require_pairs_with(targets);
    const Index past = expander.past();
    require(x.rows > past,
            "x has {} rows, but the expansion looks back {}; to continue a sequence, repeat that "
            "many of its last rows",
            x.rows, past);
    Ridge more = sums.clone(algebra);
    const auto add_rows = [&](Range later) {
      const Range rows{.begin = past + later.begin, .end = past + later.end};
      more.add(algebra, expander(inputs, rows), targets.read(rows));
    };
    for_each_batch(algebra, "sums", x.rows - past, features(), add_rows, true);
    sums = std::move(more);
    solved_.reset();
  }

  const Solved& solved(Algebra& algebra) const {
    return solved_ ? *solved_ : solve(algebra, given);
  }

  const Solved& solve(Algebra& algebra, const Precisions& precisions) const {
    LinearPosterior posterior = find_posterior(algebra, sums, precisions);
    const Block& weights = posterior.solution.weights;
    LinearFit fit{.weights = algebra.download(weights),
                  .intercepts = std::vector<double>(sums.outputs()),
                  .ridge = posterior.ridge,
                  .betas = posterior.betas,
                  .jitter = posterior.solution.jitter,
                  .log_evidence = posterior.log_evidence};
    if (sums.is_centred())
      fit.intercepts = algebra.download(sums.intercepts(algebra, weights)).values;
    return solved_.emplace(Solved{.posterior = std::move(posterior), .fit = std::move(fit)});
  }

  [[nodiscard]] Index features() const { return expander.plan().features; }

  [[nodiscard]] Table table(const MatrixView& x, std::string_view name) const {
    return {expander.backend(), x, name, expander.plan().inputs};
  }

  /// The features less their means.
  [[nodiscard]] OwnedBlock centred(const Algebra& algebra, const Table& x, Range rows) const {
    OwnedBlock values = expander(x, rows);
    algebra.standardize(values, sums.feature_means());
    return values;
  }

  /// A column for each row, such that their dot products are the equivalent kernel's main part.
  [[nodiscard]] OwnedBlock whiten(Algebra& algebra, const Block& centred_features) const {
    OwnedBlock columns = algebra.copy(centred_features.transposed());
    algebra.solve(solved(algebra).posterior.solution.factor, columns);
    return columns;
  }

  /// The other part.
  [[nodiscard]] double share_of_intercept() const {
    return sums.is_centred() ? 1 / static_cast<double>(sums.rows()) : 0;
  }

  /// Without an expansion, copying the rows would take longer than the product. Gives nothing if
  /// they cannot be read in place, or if the result points to a bad entry.
  [[nodiscard]] std::optional<Matrix> predict_in_place(Algebra& algebra, const Table& x) const {
    const std::optional<Block> rows = x.in_place();
    if (!rows || x.rows() == 0 || expander.plan().kind != ExpansionPlan::Kind::plain)
      return std::nullopt;
    const Solved& known = solved(algebra);
    // BLAS may skip the entries that meet a weight of 0, and with them a NaN.
    if (std::ranges::contains(known.fit.weights.values, 0.0)) return std::nullopt;
    Matrix mean = algebra.download(algebra.product(*rows, known.posterior.solution.weights));
    for (Index r = 0; r < mean.rows; ++r) {
      for (Index k = 0; k < mean.columns; ++k) mean(r, k) += known.fit.intercepts[k];
    }
    const auto is_usual = [](double value) { return std::fabs(value) < 1e50; };
    return std::ranges::all_of(mean.values, is_usual) ? std::optional(std::move(mean))
                                                      : std::nullopt;
  }

  [[nodiscard]] Prediction predict(const MatrixView& x, bool with_variance,
                                   const ProgressCallback& progress) const {
    Algebra algebra(expander.backend(), progress);
    const Table inputs = table(x, "x");
    if (auto mean = with_variance ? std::nullopt : predict_in_place(algebra, inputs))
      return {.mean = *std::move(mean), .variance = {}};
    const LinearPosterior& posterior = solved(algebra).posterior;
    const std::vector<double> means = sums.target_means();
    Prediction result{.mean = make_matrix(x.rows, sums.outputs()),
                      .variance = make_matrix(with_variance ? x.rows : 0, sums.outputs())};
    for_each_batch(
        algebra, "prediction", x.rows, features(),
        [&](Range rows) {
          const OwnedBlock values = centred(algebra, inputs, rows);
          algebra.download(algebra.product(values, posterior.solution.weights),
                           &result.mean(rows.begin, 0));
          const std::vector<double> squares =
              with_variance ? algebra.squares(whiten(algebra, values)) : std::vector<double>();
          for (Index r = rows.begin; r < rows.end; ++r) {
            for (Index k = 0; k < sums.outputs(); ++k) {
              if (!means.empty()) result.mean(r, k) += means[k];
              if (with_variance)
                result.variance(r, k) =
                    (squares[r - rows.begin] + share_of_intercept()) / posterior.betas[k];
            }
          }
        },
        with_variance);
    return result;
  }

  Expander expander;  ///< First, as it keeps the back end alive.
  Ridge sums;
  Precisions given;

 private:
  mutable std::optional<Solved> solved_;
};

}  // namespace detail

using detail::Algebra;

BayesianLinearRegression::BayesianLinearRegression(Context& context, const MatrixView& x,
                                                   const MatrixView& y,
                                                   const LinearRegressionOptions& options)
    : model_(nullptr, nullptr) {
  using namespace detail;
  const Precisions given{.alpha = options.alpha, .beta = options.beta, .ridge = options.ridge};
  require_valid(given);
  Workload job = estimate(static_cast<double>(x.rows),
                          static_cast<double>(count_features(options.expansion, x.columns)));
  job.input_gpu = std::max(x.gpu, y.gpu);
  const std::shared_ptr<Backend> backend = context.backends().choose(job);
  Algebra algebra(*backend, options.progress);
  const Table inputs(*backend, x, "x");
  inputs.require_pairs_with(Table(*backend, y, "y"));
  if (const auto* terms = std::get_if<PolynomialTerms>(&options.expansion);
      terms != nullptr && terms->degree > 1)
    require_distinct_powers(algebra, inputs, terms->degree);
  Expander expander(backend, plan_expansion(algebra, inputs, options.expansion));
  Ridge sums(algebra, expander.plan().features, y.columns, options.intercept);
  model_ = hide<LinearModel>(std::move(expander), std::move(sums), given);
  model_->add(algebra, x, y);
  model_->solve(algebra, given);
}

void BayesianLinearRegression::add(const MatrixView& x, const MatrixView& y,
                                   const ProgressCallback& progress) {
  Algebra algebra(model_->expander.backend(), progress);
  model_->add(algebra, x, y);
}

const LinearFit& BayesianLinearRegression::fit(const ProgressCallback& progress) const {
  Algebra algebra(model_->expander.backend(), progress);
  return model_->solved(algebra).fit;
}

Matrix BayesianLinearRegression::maximum_likelihood_weights() const {
  const Algebra algebra(model_->expander.backend());
  return algebra.download(model_->sums.solve(algebra, 0).weights);
}

Matrix BayesianLinearRegression::scaled_covariance() const {
  Algebra algebra(model_->expander.backend());
  const detail::LinearPosterior& posterior = model_->solved(algebra).posterior;
  const detail::OwnedBlock inverse = algebra.copy(posterior.solution.factor);
  algebra.invert(inverse);
  algebra.mirror(inverse);
  return algebra.download(inverse);
}

Index BayesianLinearRegression::inputs() const { return model_->expander.plan().inputs; }
std::string BayesianLinearRegression::device() const { return model_->expander.backend().name(); }

Matrix BayesianLinearRegression::predict(const MatrixView& x,
                                         const ProgressCallback& progress) const {
  return model_->predict(x, false, progress).mean;
}

Prediction BayesianLinearRegression::predict_with_variance(const MatrixView& x,
                                                           const ProgressCallback& progress) const {
  return model_->predict(x, true, progress);
}

Matrix BayesianLinearRegression::equivalent_kernel(const MatrixView& a, const MatrixView& b) const {
  Algebra algebra(model_->expander.backend());
  const auto whitened = [&](const MatrixView& x, std::string_view name) {
    const detail::Table rows = model_->table(x, name);
    rows.require_rows();
    return model_->whiten(algebra, model_->centred(algebra, rows, {.begin = 0, .end = x.rows}));
  };
  const detail::OwnedBlock weights =
      algebra.product(whitened(a, "a").transposed(), whitened(b, "b"));
  algebra.combine({.target = weights, .kept = 1, .constant = model_->share_of_intercept()});
  return algebra.download(weights);
}

std::string BayesianLinearRegression::to_bytes() const {
  Algebra algebra(model_->expander.backend());
  io::NpzWriter archive = detail::start_model(detail::linear_regression_kind);
  write_plan(archive, model_->expander.plan());
  model_->sums.write(algebra, archive);
  const auto& [posterior, found] = model_->solved(algebra);
  archive.add_number("ridge", posterior.ridge);
  archive.add("betas", posterior.betas);
  archive.add("weights", found.weights);
  archive.add("intercepts", found.intercepts);
  const auto& [alpha, beta, ridge] = model_->given;
  for (const auto& [name, value] :
       {std::pair{"given_alpha", alpha}, {"given_beta", beta}, {"given_ridge", ridge}}) {
    if (value) archive.add_number(name, *value);
  }
  return archive.pack();
}

BayesianLinearRegression BayesianLinearRegression::from_bytes(Context& context,
                                                              std::string_view bytes) {
  using namespace detail;
  const io::NpzReader archive = open_model(bytes, linear_regression_kind);
  const auto optional = [&](const std::string& name) {
    return archive.has(name) ? std::optional(archive.number(name)) : std::nullopt;
  };
  const Precisions given{.alpha = optional("given_alpha"),
                         .beta = optional("given_beta"),
                         .ridge = optional("given_ridge")};
  const Precisions found{
      .alpha = given.alpha, .beta = given.beta, .ridge = archive.number("ridge")};
  require_valid(given);
  require_valid({.alpha = std::nullopt, .beta = std::nullopt, .ridge = found.ridge});
  ExpansionPlan plan = read_plan(archive);
  const Index features = plan.features;
  Expander expander(context.backends().choose(estimate(0, static_cast<double>(features) / 2)),
                    std::move(plan));
  Algebra algebra(expander.backend());
  Ridge sums(algebra, archive, features);
  BayesianLinearRegression model(hide<LinearModel>(std::move(expander), std::move(sums), given));
  model.model_->solve(algebra, found);
  return model;
}

}  // namespace syncline
