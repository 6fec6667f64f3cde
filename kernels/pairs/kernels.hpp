#pragma once

#include <variant>

#include "kernels/pairs/arcs.hpp"
#include "kernels/pairs/batch.hpp"
#include "kernels/pairs/contours.hpp"
#include "kernels/pairs/laws.hpp"
#include "kernels/pairs/links.hpp"
#include "kernels/pairs/vectors.hpp"

namespace syncline::detail {

/// Any kernel of the family that builds interactions from pairs.
struct PairKernel
    : std::variant<MeasurePairs<VectorMeasure>, MeasurePairs<ContourMeasure>, FitArcs, WeighByScore,
                   WeighByPrototype, FillMatrix, StoreLinks, WriteRows, MultiplyByNearness,
                   MultiplyByContinuation, CombineValues, FillValues> {
  using variant::variant;
};

}  // namespace syncline::detail
