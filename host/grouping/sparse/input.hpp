#pragma once

#include <memory>

#include "host/core/backends.hpp"
#include "host/grouping/interaction.hpp"

namespace syncline::detail {

/// The most features of a sparse interaction. Labels must reach to three times as many.
inline constexpr Index max_sparse_features = 500'000'000;

/// Checks the caller's matrix and stores it on the device that suits the job. The CPU reads it in
/// place if it needs no conversion. The result is dense if the matrix nearly is, or if the options
/// need that.
std::unique_ptr<Interaction> load(Backends& backends, const SparseView& given,
                                  const GroupingOptions& options);

}  // namespace syncline::detail
