#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "syncline/expansion.hpp"
#include "syncline/model.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
class LinearModel;
}

struct LinearRegressionOptions {
  ExpansionOptions expansion{};
  /// The precisions of the weights' prior and of the noise. What is unset comes from the evidence.
  std::optional<double> alpha{};
  std::optional<double> beta{};
  /// Or their ratio, which is the penalty of ridge regression.
  std::optional<double> ridge{};
  /// Whether there is a constant term, which has no prior.
  bool intercept = true;
  ProgressCallback progress{};
};

/// The posterior of a linear model's weights.
struct LinearFit {
  Matrix weights;  ///< The most probable ones: a row for each feature, a column for each output.
  std::vector<double> intercepts;
  double ridge = 0;           ///< alpha / beta, which the outputs share.
  std::vector<double> betas;  ///< For each output.
  double jitter = 0;          ///< The share by which the diagonal had to be raised.
  double log_evidence = 0;
};

/// Linear regression with a Gaussian prior on the weights. It goes through the rows in batches and
/// keeps only sums, so its memory does not grow with their number.
///
///     syncline::BayesianLinearRegression model(context, x, y,
///                                              {.expansion = syncline::RadialBases{.count = 20}});
class SYNCLINE_API BayesianLinearRegression : public Stored<BayesianLinearRegression> {
 public:
  BayesianLinearRegression(Context& context, const MatrixView& x, const MatrixView& y,
                           const LinearRegressionOptions& options = {});

  /// Takes in more rows. The expansion stays as it is. A temporal one learns only from rows whose
  /// whole past is in the call, so repeat that past to continue a sequence. Changes nothing if it
  /// throws.
  void add(const MatrixView& x, const MatrixView& y, const ProgressCallback& progress = {});

  /// After `add`, the first call that needs the posterior finds it.
  [[nodiscard]] const LinearFit& fit(const ProgressCallback& progress = {}) const;
  /// The same without the prior. If several fit equally well, the least, with each feature measured
  /// by its spread.
  [[nodiscard]] Matrix maximum_likelihood_weights() const;
  /// The covariance of an output's weights is this over its beta.
  [[nodiscard]] Matrix scaled_covariance() const;
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;

  [[nodiscard]] Matrix predict(const MatrixView& x, const ProgressCallback& progress = {}) const;
  /// A measurement has 1 / beta more variance.
  [[nodiscard]] Prediction predict_with_variance(const MatrixView& x,
                                                 const ProgressCallback& progress = {}) const;
  /// The weight that a target at each row of `b` has in the prediction at each row of `a`.
  [[nodiscard]] Matrix equivalent_kernel(const MatrixView& a, const MatrixView& b) const;

  [[nodiscard]] std::string to_bytes() const;
  static BayesianLinearRegression from_bytes(Context& context, std::string_view bytes);

 private:
  explicit BayesianLinearRegression(detail::Hidden<detail::LinearModel> model)
      : model_(std::move(model)) {}

  detail::Hidden<detail::LinearModel> model_;
};

struct ExtremeLearningOptions {
  Index units = 500;
  double gain = 1;
  std::optional<double> ridge{};  ///< If unset, it comes from the evidence.
  std::uint64_t seed = 0;
  ProgressCallback progress{};
};

/// A network whose hidden layer is random and fixed: linear regression on `RandomUnits`. `load`
/// gives it back as that.
class ExtremeLearningMachine : public BayesianLinearRegression {
 public:
  ExtremeLearningMachine(Context& context, const MatrixView& x, const MatrixView& y,
                         const ExtremeLearningOptions& options = {})
      : BayesianLinearRegression(
            context, x, y,
            {.expansion =
                 RandomUnits{.count = options.units, .gain = options.gain, .seed = options.seed},
             .ridge = options.ridge,
             .progress = options.progress}) {}
};

}  // namespace syncline
