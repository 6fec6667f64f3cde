#pragma once

#include <variant>

#include "kernels/enumerate.hpp"
#include "kernels/grouping/layers.hpp"
#include "kernels/grouping/matrix.hpp"
#include "kernels/grouping/members.hpp"
#include "kernels/grouping/moves.hpp"
#include "kernels/grouping/normalize.hpp"
#include "kernels/grouping/oscillators.hpp"
#include "kernels/grouping/regrouping.hpp"
#include "kernels/grouping/thermal.hpp"
#include "kernels/read_rows.hpp"

namespace syncline::detail {

/// Any kernel of the grouping family.
struct GroupingKernel
    : std::variant<ReadRows<float>, ReadRows<double>, NormalizeRows, SummarizeRows, FindAsymmetry,
                   ConvertBlock, FindStarts, Enumerate, SweepOscillators, SeedOscillators,
                   AdoptPhases, ChooseLabels, AdvanceOscillators, LateralField, SeedLayers,
                   StepLayers, SettleColumns, PickLayers, AddRows, ProposeMoves, WeighRisks,
                   AcceptMoves, MeasureSupport, ContractGroups, RenameLabels, MarkUsedLabels,
                   SetLonersAside, HookParts, FindRoots, NumberParts, CutGroups, MeasureHeat,
                   AnnealChains> {
  using variant::variant;
};

}  // namespace syncline::detail
