#pragma once

// The sums of groups of feature vectors. They are few, and the host works on them. Each
// takes in the features of all ranks.

#include <Eigen/Core>
#include <span>
#include <vector>

#include "host/grouping/features/interaction.hpp"

namespace syncline::detail {

/// A row of terms for each group.
using TermSums = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A weight for feature r at `r * stride`. If null, features count by their masses.
struct Weights {
  const float* data = nullptr;
  Index stride = 1;
};

/// The sums of `wholes`: positions in `order`, or if that is null in the list itself.
TermSums sum_segments(const FeatureInteraction& f, FeatureList features, const std::int32_t* order,
                      std::span<const Segment> wholes, Weights weights = {});

/// The sums by label of listed features that `members` has sorted.
TermSums sum_members(const FeatureInteraction& f, FeatureList features, const Members& members,
                     Weights weights = {});

/// The same from one label for each listed feature.
TermSums sum_by_label(const FeatureInteraction& f, FeatureList features, const Label* labels,
                      Label label_count);

/// The terms of each feature that any rank lists.
TermSums terms_of(const FeatureInteraction& f, FeatureList features, const Split& whole);

inline auto vector_sums(const TermSums& sums) { return sums.leftCols(sums.cols() - 3); }
inline auto bias_sums(const TermSums& sums) { return sums.col(sums.cols() - 3); }
inline auto masses_of(const TermSums& sums) { return sums.col(sums.cols() - 2); }

/// The support within all groups.
double support_of(const TermSums& sums);
/// What adding `change` to the sums adds to that, without the rounding of a difference.
double gain_of(const TermSums& sums, const TermSums& change);

/// The factors whose product with a feature's terms is its sum of f over each group, less
/// `discount` for each member.
Buffer<float> factors_of(Backend& backend, const TermSums& sums, double discount = 0);

}  // namespace syncline::detail
