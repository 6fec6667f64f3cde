#pragma once

#include <span>

#include "host/network/layer.hpp"
#include "syncline/progress.hpp"

namespace syncline::detail {

/// Runs a U-Net with the layers of models/unet.py. The result has half the input's resolution.
OwnedMaps run_unet(Backend& backend, std::span<const LayerWeights> layers, const Maps& input,
                   const ProgressCallback& progress = {});

}  // namespace syncline::detail
