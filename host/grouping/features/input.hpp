#pragma once

#include <memory>

#include "host/core/backends.hpp"
#include "host/grouping/interaction.hpp"

namespace syncline::detail {

inline constexpr Index max_feature_vectors = 1'000'000'000;
inline constexpr Index max_dimensions = 65'536;

/// Checks the caller's vectors, chooses the separation if the options do not, and stores them on
/// the device that suits the job. If they lie there, cosines are taken in place.
std::unique_ptr<Interaction> load(Backends& backends, const FeatureView& f,
                                  const GroupingOptions& options,
                                  const std::shared_ptr<const Ranks>& ranks);

}  // namespace syncline::detail
