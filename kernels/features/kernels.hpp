#pragma once

#include <variant>

#include "kernels/features/moves.hpp"
#include "kernels/features/projection.hpp"
#include "kernels/features/rows.hpp"

namespace syncline::detail {

/// Any kernel on feature vectors.
struct FeatureKernel
    : std::variant<MeasureFeatures, ShareSupport, SumFeatures, Project<StoreProducts>,
                   Project<SummarizeProducts>, Project<StoreField>, Project<TallyProducts>,
                   Project<RankProducts>, LookUpFeatures, MarkGround, SpendMargins, ListMoves,
                   SetLabels, CutFeatures> {
  using variant::variant;
};

}  // namespace syncline::detail
