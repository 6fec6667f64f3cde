#pragma once

// A Gaussian process's kernel, noise and inducing points, from the data.

#include "host/regression/guesses.hpp"

namespace syncline::detail {

struct Tuning {
  Hyperparameters settings;
  Matrix inducing_points = Matrix();
  int evaluations = 0;
  bool converged = true;
  double log_evidence = 0;
  bool is_blind = false;  ///< Whether it was to tune, but the targets never varied.
};

/// `variance` is the size that the targets' squares have, or would have if they were not all 0.
Tuning tune(Algebra& algebra, const Examples& examples, double variance,
            const GaussianProcessOptions& options);

}  // namespace syncline::detail
