#pragma once

// The models of the folder models/, which are compiled in. Each is unpacked on first use.

#include <span>

#include "host/learning/model.hpp"

namespace syncline::detail {

std::span<const LayerWeights> cells_net();
std::span<const LayerWeights> color_net();
const Model& color_pairs();

}  // namespace syncline::detail
