#pragma once

// Where the tuning of a Gaussian process starts.

#include <vector>

#include "host/regression/posterior.hpp"

namespace syncline::detail {

/// The least noise that tuning gives, as a share of the targets' variance.
inline constexpr double least_noise = 1e-10;

/// Whether the noise comes from the evidence.
inline bool tunes_noise(const GaussianProcessOptions& options) {
  return !options.noise && options.row_noise.empty();
}

/// Knows the scales of a problem.
class Guesser {
 public:
  /// `variance` is the size that the targets' squares have, or would have if they were not all 0.
  Guesser(Algebra& algebra, const Examples& examples, double variance,
          const GaussianProcessOptions& options);

  [[nodiscard]] const Moments& inputs() const { return inputs_; }
  /// Whether the caller has said what the lengths are.
  [[nodiscard]] bool has_start() const;
  /// The caller's, or this share of the targets' variance.
  [[nodiscard]] double noise(double share) const;

  /// The caller's kernel, with what it leaves open filled in.
  [[nodiscard]] Kernel given_kernel() const;
  /// That, with several noises.
  [[nodiscard]] std::vector<Hyperparameters> given_starts() const;
  /// Starts from the data alone, with lengths down to the distance between this many rows.
  [[nodiscard]] std::vector<Hyperparameters> natural_starts(Index rows) const;

  /// The natural value of each length, and else the parameter's own.
  [[nodiscard]] std::vector<double> natural_values(const Kernel& kernel) const;

 private:
  [[nodiscard]] Kernel with_constants(const Kernel& kernel, bool replaces) const;
  void add_noises(const Kernel& kernel, std::initializer_list<double> shares,
                  std::vector<Hyperparameters>& starts) const;

  Algebra* algebra_;
  const GaussianProcessOptions* options_;
  double variance_;
  OwnedBlock sample_;
  Moments inputs_;  ///< With deviations that outliers do not widen.
  double spacing_;  ///< Of the sample's rows, in natural lengths.
};

}  // namespace syncline::detail
