#pragma once

#include <variant>

#include "kernels/reservoir/decorrelation.hpp"
#include "kernels/reservoir/drive.hpp"
#include "kernels/reservoir/rows.hpp"

namespace syncline::detail {

/// Any kernel of the reservoir family.
struct ReservoirKernel
    : std::variant<Drive<TanhCell>, Drive<SpikingCell>, StandardizeRows, AddNoise, WidenRows,
                   CompareStates, PoolRows, FindNearest, Decorrelate> {
  using variant::variant;
};

}  // namespace syncline::detail
