#pragma once

#include "host/grouping/dense/owned_matrix.hpp"
#include "host/grouping/features/interaction.hpp"

namespace syncline::detail {

/// A few features, spread evenly over a list: so few that their matrix can be formed.
class Sample {
 public:
  static constexpr Index usual_size = 1024;

  /// Takes all of a list that is no longer. `from` is this rank's stretch of the list.
  Sample(Backend& backend, FeatureList from, const Split& whole, RandomStream random);

  [[nodiscard]] const Split& split() const { return split_; }
  /// This rank's stretch.
  [[nodiscard]] FeatureList list() const {
    return {.indices = indices_.data(), .size = indices_.size()};
  }

 private:
  Buffer<std::int32_t> indices_;
  Split split_{0};
};

/// The interaction of the features that all ranks list, in float32.
OwnedMatrix form_matrix(const FeatureInteraction& f, FeatureList features, const Split& whole);

}  // namespace syncline::detail
