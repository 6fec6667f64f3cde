#pragma once

// The precisions of a linear model's prior and noise, from the evidence.

#include <optional>

#include "host/regression/ridge.hpp"

namespace syncline::detail {

struct Precisions {
  std::optional<double> alpha;
  std::optional<double> beta;
  std::optional<double> ridge;  ///< alpha / beta.
};

void require_valid(const Precisions& given);

struct LinearPosterior {
  RidgeSolution solution;
  double ridge;
  std::vector<double> betas;  ///< For each output.
  double log_evidence;
};

/// Takes what is not given from the evidence.
LinearPosterior find_posterior(Algebra& algebra, const Ridge& sums, const Precisions& given);

}  // namespace syncline::detail
