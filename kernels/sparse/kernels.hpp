#pragma once

#include <variant>

#include "kernels/sparse/contraction.hpp"
#include "kernels/sparse/dynamics.hpp"
#include "kernels/sparse/graph.hpp"
#include "kernels/sparse/moves.hpp"
#include "kernels/sparse/parts.hpp"

namespace syncline::detail {

/// Any kernel on a sparse interaction.
struct SparseKernel
    : std::variant<FindSparseAsymmetry, SummarizeGraph, WeighLabels, MeasureGraphSupport,
                   SumPhasors, SweepGraph, WeighLayers, GraphField, ProposeGraphMoves,
                   ThinGraphMoves, AcceptGraphMoves, ClearTraffic, FlattenForest, UniteAttracted,
                   FindClosest, UniteClosest, LabelGround, LabelClusters, CountPieces, CutPieces,
                   MeasurePieces, MergeRows> {
  using variant::variant;
};

}  // namespace syncline::detail
