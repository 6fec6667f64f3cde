#pragma once

#include "host/grouping/sparse/interaction.hpp"
#include "host/learning/model.hpp"
#include "host/pairs/pair_source.hpp"

namespace syncline::detail {

/// How pairs become an interaction.
struct Verdicts {
  const Model* model = nullptr;  ///< If null, the source's first distance holds the log-odds.
  double separation = 0;         ///< Subtracted from the log-odds.
  double repulsion = 0;          ///< Between all elements. Only a sparse source can have one.
};

/// Throws unless the separation can be subtracted from log-odds.
void require_valid_separation(double separation);

OwnedGraph judge_graph(const PairSource& source, const Verdicts& verdicts,
                       const ProgressCallback& progress);

/// The options' own separation plays no part.
Grouping group(const PairSource& source, const Verdicts& verdicts, const GroupingOptions& options);

}  // namespace syncline::detail
