#pragma once

// A Gaussian process with a fixed kernel, given some examples: exact, or through inducing points.

#include <memory>
#include <optional>
#include <vector>

#include "host/regression/kernel_function.hpp"
#include "syncline/gaussian_process.hpp"

namespace syncline::detail {

/// Rows on a back end. The targets are centred and scaled already.
struct Examples {
  OwnedBlock x;
  OwnedBlock y;
  std::vector<double> row_noise;  ///< May be empty.

  [[nodiscard]] Index size() const { return x.rows; }
  /// With the common noise.
  [[nodiscard]] std::vector<double> noise_of(Range rows, double common) const;
};

struct Hyperparameters {
  Kernel kernel;
  double noise;

  bool operator==(const Hyperparameters&) const = default;
};

/// The Cholesky factor of a kernel matrix plus noise and as much jitter as it takes.
struct KernelFactorization {
  /// `least_share` of the mean variance is always added.
  KernelFactorization(const Algebra& algebra, const KernelFunction& kernel, const Block& rows,
                      std::span<const double> noise, double least_share = 0);
  KernelFactorization() = default;

  /// Turns the derivatives by the matrix's entries, as its lower half, into those by the kernel's
  /// parameters. Overwrites them.
  void add_gradient(const Algebra& algebra, const KernelFunction& kernel, const Block& rows,
                    const Block& derivatives, std::vector<double>& gradient) const;

  OwnedBlock lower;
  double log_determinant = 0;
  double jitter = 0;
  double jitter_share = 0;
};

class Posterior {
 public:
  Posterior(const Posterior&) = delete;
  Posterior& operator=(const Posterior&) = delete;
  virtual ~Posterior() = default;

  [[nodiscard]] const KernelFunction& kernel() const { return kernel_; }
  [[nodiscard]] double noise() const { return noise_; }
  [[nodiscard]] double jitter() const { return factor_.jitter; }
  [[nodiscard]] double log_evidence() const { return log_evidence_; }
  /// The mean at a row is its kernel with these rows, times the weights.
  [[nodiscard]] const Block& support() const { return support_; }
  [[nodiscard]] const Block& weights() const { return weights_; }
  [[nodiscard]] virtual Index rows() const = 0;

  /// Replaces the kernel between the support and some rows by V, and may return a W, such that
  /// their covariance is the prior's - V'V + W'W.
  [[nodiscard]] virtual std::optional<OwnedBlock> explain(const Algebra& algebra,
                                                          const Block& cross) const = 0;

  /// Changes nothing if it throws.
  virtual void add(Algebra& algebra, const Examples& more) = 0;

  /// By the logarithms of the kernel's parameters and of the common noise. The examples must be its
  /// own. This uses the posterior up.
  [[nodiscard]] virtual std::vector<double> take_gradient(Algebra& algebra,
                                                          const Examples& examples) = 0;

  /// All but the kernel and the noise.
  virtual void write(const Algebra& algebra, io::NpzWriter& archive) const = 0;

 protected:
  Posterior(Backend& backend, const Hyperparameters& settings, Index inputs)
      : kernel_(backend, settings.kernel, inputs), noise_(settings.noise) {}

  KernelFunction kernel_;
  double noise_;
  OwnedBlock support_;
  KernelFactorization factor_;  ///< Of the support's matrix.
  OwnedBlock weights_;
  double log_evidence_ = 0;
};

std::unique_ptr<Posterior> exact_posterior(Algebra& algebra, const Hyperparameters& settings,
                                           const Examples& examples);
std::unique_ptr<Posterior> read_exact_posterior(const Algebra& algebra,
                                                const Hyperparameters& settings,
                                                const io::NpzReader& archive);

std::unique_ptr<Posterior> inducing_posterior(Algebra& algebra, const Hyperparameters& settings,
                                              const Examples& examples, const Matrix& points);
std::unique_ptr<Posterior> read_inducing_posterior(const Algebra& algebra,
                                                   const Hyperparameters& settings,
                                                   const io::NpzReader& archive);

/// Exact if there are no inducing points.
std::unique_ptr<Posterior> make_posterior(Algebra& algebra, const Hyperparameters& settings,
                                          const Examples& examples, const Matrix& points);

}  // namespace syncline::detail
