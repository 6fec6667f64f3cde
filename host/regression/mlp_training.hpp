#pragma once

#include <span>
#include <vector>

#include "host/network/mlp.hpp"
#include "syncline/mlp.hpp"

namespace syncline::detail {

/// Trains layers of these widths on standardised rows. The options' `steps` must be set.
std::vector<LayerWeights> train_regressor(Backend& backend, std::span<const int> widths,
                                          const Maps& rows, const Maps& targets,
                                          const MlpOptions& options);

}  // namespace syncline::detail
