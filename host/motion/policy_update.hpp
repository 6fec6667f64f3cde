#pragma once

#include <array>
#include <vector>

#include "host/motion/policy_space.hpp"
#include "syncline/policy_search.hpp"

namespace syncline::detail {

/// An optimiser's state. An update launches kernels, and never waits for them.
class PolicyUpdater {
 public:
  /// `deviations` has the noise's for each joint.
  PolicyUpdater(Backend& backend, const PolicySpace& space, const Policies& batch,
                const std::vector<float>& deviations, const PolicySearchOptions& options);

  /// For the next batch.
  [[nodiscard]] PolicyNoise noise() const;
  /// From the batch, once it has its costs-to-go.
  void update();

  [[nodiscard]] std::vector<float> mean() const { return mean_.download(); }
  /// The best comes first.
  [[nodiscard]] Policies elites() const { return elites_at(updates_); }
  [[nodiscard]] LearningCurve curve() const;

 private:
  [[nodiscard]] Policies elites_at(Index update) const;
  [[nodiscard]] double* next_record();
  [[nodiscard]] WeightedPolicies weigh(const Shortlist& shortlist) const;
  void adapt_covariances(const WeightedPolicies& weighted) const;
  void credit_bases(const WeightedPolicies& weighted) const;

  Backend& backend_;
  const PolicySpace& space_;
  Policies batch_;
  PolicySearchOptions options_;
  int depth_;
  Index entries_;
  Index updates_ = 0;

  Buffer<float> deviations_;
  Buffer<float> mean_;
  Buffer<Ranked> shortlist_;
  Buffer<float> weights_;
  Buffer<double> totals_;
  Buffer<float> noise_sums_;
  Buffer<double> records_;
  // There are two halves, which take turns.
  Buffer<float> elite_values_;
  Buffer<double> elite_costs_;
  // For full PI².
  Buffer<SampleBases> samples_;
  Buffer<float> force_sums_;
  Buffer<float> credited_steps_;
  // For the covariances.
  Buffer<float> product_sums_;
  Buffer<double> covariances_;
  Buffer<double> triangles_;
  Buffer<float> factors_;
};

}  // namespace syncline::detail
