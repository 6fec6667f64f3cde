#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "host/objectives/fitting.hpp"

namespace syncline::detail {

/// A fitted dictionary, of which the flat learner's has one primitive. Its methods are those of
/// `ObjectiveDictionary`.
struct LearnedCosts {
  [[nodiscard]] InferredTask infer(const std::vector<Demonstration>& demonstrations,
                                   const ProgressCallback& progress) const;
  [[nodiscard]] Matrix imitate(std::span<const double> coefficients, std::span<const double> start,
                               std::span<const double> times,
                               const ProgressCallback& progress) const;
  [[nodiscard]] Matrix costs(const MatrixView& points, const ProgressCallback& progress) const;
  [[nodiscard]] Matrix gradients(const MatrixView& points, const ProgressCallback& progress) const;

  void set_features(OwnFeatures own);
  [[nodiscard]] std::string to_bytes(std::string_view kind) const;
  static LearnedCosts from_bytes(Context& context, std::string_view bytes, std::string_view kind);

  std::shared_ptr<Backend> backend;
  std::shared_ptr<Backend> cpu;  ///< A descent asks for one point after another.
  FeaturePlan features;
  FittedDictionary fit;
};

}  // namespace syncline::detail
