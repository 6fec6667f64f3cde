#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/objectives/steps.hpp"
#include "host/regression/expander.hpp"
#include "syncline/objectives.hpp"

namespace syncline::detail {

/// A cost's features with all their numbers, on the host.
struct FeaturePlan {
  /// Radial or polynomial. The caller's own features count as plain.
  ExpansionPlan expansion;
  /// Polynomials take the distances from here, in these units.
  std::vector<double> origin{};
  std::vector<double> units{};
  OwnFeatures own{};

  [[nodiscard]] Index axes() const { return expansion.inputs; }
  [[nodiscard]] Index count() const { return expansion.features; }
  [[nodiscard]] bool is_own() const { return expansion.kind == ExpansionPlan::Kind::plain; }
  [[nodiscard]] bool is_radial() const { return expansion.kind == ExpansionPlan::Kind::radial; }

  static FeaturePlan choose(Algebra& on_cpu, const Steps& steps, const CostFeatures& options);
  /// The features' values, times the weights.
  [[nodiscard]] Matrix weigh(Algebra& algebra, const std::shared_ptr<Backend>& backend,
                             Matrix points, const Matrix& weights) const;

  void write(io::NpzWriter& archive) const;
  static FeaturePlan read(const io::NpzReader& archive);
};

/// Differentiates the features on a back end. That and the plan must outlive it.
class FeatureSlopes {
 public:
  FeatureSlopes(Backend& backend, const FeaturePlan& plan);

  /// Each point is a position and a factor on its slopes. The target has a column for each point
  /// and axis, and a row for each feature, or more.
  void find(std::span<const double> points, const Block& target);

 private:
  Block stage(std::span<const double> values, Index rows, Buffer<double>& memory) const;

  Backend* backend_;
  const FeaturePlan* plan_;
  OwnedBlock table_;
  OwnedBlock frame_;
  Buffer<double> points_;
  Buffer<double> given_;
};

}  // namespace syncline::detail
