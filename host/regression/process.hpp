#pragma once

#include <memory>
#include <vector>

#include "host/core/backends.hpp"
#include "host/regression/posterior.hpp"

namespace syncline::detail {

/// Each output is its offset plus its scale times what the kernel method gives.
struct OutputUnits {
  std::vector<double> offsets;
  std::vector<double> scales;

  /// The mean at some rows, whose kernel with the support is `cross`. Row by row.
  void write_mean(const Algebra& algebra, const Block& cross, const Block& weights,
                  double* host_target) const;

  void write(io::NpzWriter& archive) const;
  static OutputUnits read(const io::NpzReader& archive, Index outputs);
};

/// A fitted Gaussian process.
class Process {
 public:
  Process(Backends& backends, const MatrixView& x, const MatrixView& y,
          const GaussianProcessOptions& options);
  Process(Backends& backends, const io::NpzReader& archive);
  void write(io::NpzWriter& archive) const;

  void add(const MatrixView& x, const MatrixView& y, const std::vector<double>& row_noise,
           const ProgressCallback& progress);

  [[nodiscard]] Prediction predict(const MatrixView& x, bool with_variance,
                                   const ProgressCallback& progress) const;
  /// Its lower half.
  [[nodiscard]] OwnedBlock covariance(const Algebra& algebra, const Block& rows) const;
  [[nodiscard]] Matrix sample(const MatrixView& x, Index count, std::uint64_t seed,
                              const ProgressCallback& progress) const;

  std::shared_ptr<Backend> backend;
  OutputUnits units;
  std::unique_ptr<Posterior> posterior;
  GaussianProcessFit fit;
  bool is_exact = true;
  bool has_row_noise = false;
  bool is_blind = false;  ///< Whether it has had nothing to tune on.

 private:
  void summarize();
};

Evidence find_evidence(Backends& backends, const MatrixView& x, const MatrixView& y,
                       const GaussianProcessOptions& options);

}  // namespace syncline::detail
