#pragma once

// A network's layers as the arrays weights_0, biases_0, weights_1, ... of an archive.

#include <span>
#include <vector>

#include "host/io/npz.hpp"
#include "host/network/layer.hpp"

namespace syncline::detail {

/// Weights are inputs x outputs, or for a convolution side x side x inputs x outputs.
std::vector<LayerWeights> read_layers(const io::NpzReader& archive);

/// Throws unless they are fully connected, and fit these inputs and each other.
std::vector<LayerWeights> read_dense_layers(const io::NpzReader& archive, Index inputs);

/// For fully connected layers.
void write_layers(io::NpzWriter& archive, std::span<const LayerWeights> layers);

}  // namespace syncline::detail
