#include "host/network/layer.hpp"

#include <algorithm>
#include <limits>

#include "kernels/network/kernels.hpp"

namespace syncline::detail {

Layer::Layer(Backend& backend, const LayerWeights& layer, int inputs, float filler)
    : backend_(&backend),
      side_(layer.side),
      inputs_(std::max(inputs, layer.inputs)),
      outputs_(static_cast<int>(round_up(layer.outputs, slab_size))) {
  const Index rows = Index{side_} * side_ * inputs_;
  std::vector<float> padded(rows * outputs_);
  for (Index row = 0; row < Index{side_} * side_ * layer.inputs; ++row) {
    const Index target = (row / layer.inputs * inputs_) + (row % layer.inputs);
    std::copy_n(&layer.weights[row * layer.outputs], layer.outputs, &padded[target * outputs_]);
  }
  padded.insert(padded.end(), layer.biases.begin(), layer.biases.end());
  padded.resize((rows + 1) * outputs_, filler);
  parameters_ = Buffer<float>(backend, padded);
}

LayerWeights Layer::download(int inputs, int outputs) const {
  const std::vector<float> padded = parameters_.download();
  LayerWeights layer{.inputs = inputs, .outputs = outputs};
  for (Index row = 0; row < inputs; ++row)
    std::copy_n(&padded[row * outputs_], outputs, &layer.weight(row, 0));
  std::copy_n(padded.end() - outputs_, outputs, layer.biases.begin());
  return layer;
}

void Layer::apply(const Maps& input, const Maps& output, Activation activation) const {
  backend_->run(Convolve{
      .input = input,
      .output = output,
      .weights = parameters_.data(),
      .biases = parameters_.data() + parameters_.size() - outputs_,
      .side = side_,
      .least = activation == Activation::rectified ? 0 : std::numeric_limits<float>::lowest()});
}

OwnedMaps Layer::apply(const Maps& input, Activation activation) const {
  OwnedMaps output(*backend_, input.extent.reduced(Convolve::stride(side_)), outputs_);
  apply(input, output.view, activation);
  return output;
}

}  // namespace syncline::detail
