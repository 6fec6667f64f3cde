#pragma once

#include "host/reservoir/network.hpp"
#include "host/reservoir/series.hpp"

namespace syncline::detail {

/// Intrinsic plasticity: scales each unit's weights and moves its bias until its tanh has the mean
/// 0 and this deviation, on the series' first steps.
void adapt_units(Algebra& algebra, const std::shared_ptr<Backend>& backend, const Series& series,
                 double deviation, Wiring& wiring);

}  // namespace syncline::detail
