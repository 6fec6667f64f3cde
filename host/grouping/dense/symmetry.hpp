#pragma once

#include "host/grouping/dense/interaction.hpp"

namespace syncline::detail {

/// Throws an error that names an entry of the source, unless the stored matrix is symmetric but for
/// rounding. For this, ranks show each other half of their entries, once.
void require_symmetric(const DenseInteraction& f, const RowSummary* rows,
                       const MatrixSource& source);

}  // namespace syncline::detail
