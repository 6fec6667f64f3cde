#include "host/network/layer_file.hpp"

#include <string>

#include "host/core/check.hpp"

namespace syncline::detail {
namespace {

std::string weights_name(std::size_t layer) { return fmt::format("weights_{}", layer); }
std::string biases_name(std::size_t layer) { return fmt::format("biases_{}", layer); }

}  // namespace

std::vector<LayerWeights> read_layers(const io::NpzReader& archive) {
  std::vector<LayerWeights> layers;
  for (std::size_t k = 0; k == 0 || archive.has(weights_name(k)); ++k) {
    auto [shape, weights] = archive.floats(weights_name(k));
    require(shape.size() == 2 || (shape.size() == 4 && shape[0] == shape[1]),
            "its array {} has the wrong shape", weights_name(k));
    layers.push_back({.side = shape.size() == 4 ? static_cast<int>(shape[0]) : 1,
                      .inputs = static_cast<int>(shape.end()[-2]),
                      .outputs = static_cast<int>(shape.back()),
                      .weights = std::move(weights),
                      .biases = archive.floats(biases_name(k), {shape.back()})});
  }
  return layers;
}

std::vector<LayerWeights> read_dense_layers(const io::NpzReader& archive, Index inputs) {
  std::vector<LayerWeights> layers = read_layers(archive);
  for (const LayerWeights& layer : layers) {
    require(layer.side == 1 && layer.inputs == inputs,
            "a layer of its network has {} inputs, but gets {}", layer.inputs, inputs);
    inputs = layer.outputs;
  }
  return layers;
}

void write_layers(io::NpzWriter& archive, std::span<const LayerWeights> layers) {
  for (std::size_t k = 0; k < layers.size(); ++k) {
    archive.add(weights_name(k), layers[k].weights, {layers[k].inputs, layers[k].outputs});
    archive.add(biases_name(k), layers[k].biases, {layers[k].outputs});
  }
}

}  // namespace syncline::detail
