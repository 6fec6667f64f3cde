#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "syncline/kernel.hpp"
#include "syncline/model.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
class Process;
}

/// The defaults suit raw data, in any units.
struct GaussianProcessOptions {
  Kernel kernel = kernels::matern();
  /// The variance of the targets' noise. If unset, it comes from the evidence, or is 0 if there is
  /// `row_noise`.
  std::optional<double> noise{};
  /// A variance for each row, which is added to `noise`.
  std::vector<double> row_noise{};
  /// Whether the kernel's parameters come from the evidence. The given ones are then a start, and
  /// each product without a constant gets one.
  bool optimize = true;
  /// Whether the prior's mean is that of the targets, and not 0.
  bool center = true;
  /// If not 0, the process is approximated through this many inducing points (Titsias 2009).
  Index inducing = 0;
  /// Or through these.
  Matrix inducing_points = Matrix();
  int max_iterations = 200;
  std::uint64_t seed = 0;  ///< For the inducing points, and the subsets that the tuning starts on.
  ProgressCallback progress{};
};

/// What a fit has found.
struct GaussianProcessFit {
  Kernel kernel = 1;
  double noise = 0;
  /// What had to be added to the diagonal: of the rows' matrix, or of the inducing points'.
  double jitter = 0;
  double log_evidence = 0;  ///< With inducing points, its lower bound.
  /// If kernel and noise are both tuned, each output has them times the square of its own scale.
  std::vector<double> output_scales{};
  Index rows = 0;
  Index inputs = 0;
  int iterations = 0;     ///< Of the tuning on all rows.
  bool converged = true;  ///< False if `max_iterations` cut it short.
  std::string device{};
};

/// Gaussian process regression in float64. It is exact unless the options ask for inducing points.
///
///     syncline::GaussianProcess process(context, x, y);
///     auto [mean, variance] = process.predict_with_variance(queries);
class SYNCLINE_API GaussianProcess : public Stored<GaussianProcess> {
 public:
  /// `x` has a row for each example, and `y` a column for each output.
  GaussianProcess(Context& context, const MatrixView& x, const MatrixView& y,
                  const GaussianProcessOptions& options = {});

  [[nodiscard]] const GaussianProcessFit& fit() const;
  [[nodiscard]] Index inputs() const { return fit().inputs; }
  [[nodiscard]] std::string device() const { return fit().device; }
  /// No rows if it is exact.
  [[nodiscard]] Matrix inducing_points() const;

  [[nodiscard]] Matrix predict(const MatrixView& x, const ProgressCallback& progress = {}) const;
  [[nodiscard]] Prediction predict_with_variance(const MatrixView& x,
                                                 const ProgressCallback& progress = {}) const;
  /// Of the function between the rows. Multiply it by the square of an output's scale.
  [[nodiscard]] Matrix covariance(const MatrixView& x, const ProgressCallback& progress = {}) const;
  /// Functions from the posterior at the rows: `count` columns for each output in turn.
  [[nodiscard]] Matrix sample(const MatrixView& x, Index count, std::uint64_t seed = 0,
                              const ProgressCallback& progress = {}) const;

  /// Takes in more rows, each in O(N^2). The kernel, the noise and the prior's mean stay. Changes
  /// nothing if it throws.
  void add(const MatrixView& x, const MatrixView& y, const std::vector<double>& row_noise = {},
           const ProgressCallback& progress = {});

  [[nodiscard]] std::string to_bytes() const;
  /// An exact process is factorised anew.
  static GaussianProcess from_bytes(Context& context, std::string_view bytes);

 private:
  explicit GaussianProcess(detail::Hidden<detail::Process> process)
      : process_(std::move(process)) {}

  detail::Hidden<detail::Process> process_;
};

struct Evidence {
  double value = 0;
  /// By the logarithms of the kernel's `parameters()`, and last of the noise.
  std::vector<double> gradient{};
  double jitter = 0;
};

/// The log evidence for the kernel and the noise as the options give them.
SYNCLINE_API Evidence log_evidence(Context& context, const MatrixView& x, const MatrixView& y,
                                   const GaussianProcessOptions& options);

}  // namespace syncline
