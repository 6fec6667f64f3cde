#include "host/image/built_in.hpp"

#include <string_view>

#include "host/network/layer_file.hpp"

#pragma GCC diagnostic ignored "-Woverlength-strings"

namespace syncline::detail {

using namespace std::string_view_literals;

std::span<const LayerWeights> cells_net() {
  static const std::vector<LayerWeights> layers = read_layers(io::NpzReader(
#include "cells_net.inc"
      ));
  return layers;
}

std::span<const LayerWeights> color_net() {
  static const std::vector<LayerWeights> layers = read_layers(io::NpzReader(
#include "color_net.inc"
      ));
  return layers;
}

const Model& color_pairs() {
  static const Model model = parse_model(
#include "color_pairs.inc"
  );
  return model;
}

}  // namespace syncline::detail
