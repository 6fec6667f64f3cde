#include "host/network/mlp.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/core/check.hpp"
#include "kernels/network/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr int warming_steps = 100;
constexpr int steps_between_reports = 64;

/// What training keeps for a layer.
struct Optimizer {
  Optimizer(Backend& backend, Index size, int parts)
      : gradients(backend, size * parts), means(backend, size), squares(backend, size) {
    means.zero();
    squares.zero();
  }

  Buffer<float> gradients;
  Buffer<float> means;
  Buffer<float> squares;
};

/// Passes errors back through a layer, as a product that runs as fast as the one forward.
class BackwardPass {
 public:
  BackwardPass(Backend& backend, std::span<const Layer> layers, Index rows) : backend_(&backend) {
    Index widest = 0;
    Index largest = 0;
    for (const Layer& layer : layers.subspan(1)) {
      widest = std::max<Index>(widest, layer.inputs());
      largest = std::max(largest, layer.parameters().size());
    }
    weights_ = Buffer<float>(backend, largest);
    errors_ = Buffer<float>(backend, rows * widest);
    zeros_ = Buffer<float>(backend, std::vector<float>(widest + 1));
  }

  /// Replaces the layer's rectified inputs by their errors.
  void pass(const Layer& layer, const Maps& errors, const Maps& inputs, int units) const {
    backend_->run(TransposeWeights{.weights = layer.parameters().data(),
                                   .inputs = layer.inputs(),
                                   .outputs = layer.outputs(),
                                   .transposed = weights_.data()});
    backend_->run(Convolve{
        .input = errors,
        .output = {.data = errors_.data(), .extent = inputs.extent, .channels = inputs.channels},
        .weights = weights_.data(),
        .biases = zeros_.data(),
        .side = 1,
        .least = std::numeric_limits<float>::lowest()});
    backend_->run(GateErrors{.values = inputs, .errors = errors_.data(), .units = units});
  }

 private:
  Backend* backend_;
  Buffer<float> weights_;
  Buffer<float> errors_;
  Buffer<float> zeros_;
};

}  // namespace

std::vector<LayerWeights> random_layers(std::span<const int> widths, RandomSource& random) {
  std::vector<LayerWeights> layers;
  for (std::size_t k = 1; k < widths.size(); ++k) {
    LayerWeights layer{.inputs = widths[k - 1], .outputs = widths[k]};
    Draws draws = random.next().at(0);
    const float bound = std::sqrt(6 / static_cast<float>(layer.inputs));
    for (float& weight : layer.weights) weight = bound * ((2 * draws.uniform()) - 1);
    layers.push_back(std::move(layer));
  }
  return layers;
}

Mlp::Mlp(Backend& backend, std::span<const LayerWeights> layers)
    : backend_(&backend), outputs_(layers.size()) {
  for (const LayerWeights& layer : layers) {
    if (widths_.empty()) widths_.push_back(layer.inputs);
    widths_.push_back(layer.outputs);
    layers_.emplace_back(backend, layer, layers_.empty() ? 0 : layers_.back().outputs());
  }
}

Maps Mlp::forward(const Maps& batch) {
  Maps maps = batch;
  for (std::size_t k = 0; k < layers_.size(); ++k) {
    OwnedMaps& output = outputs_[k];
    if (output.buffer.size() < batch.extent.area() * layers_[k].outputs()) {
      output = OwnedMaps(*backend_, batch.extent, layers_[k].outputs());
    }
    output.view.extent = batch.extent;
    layers_[k].apply(maps, output.view,
                     k + 1 < layers_.size() ? Activation::rectified : Activation::linear);
    maps = output.view;
  }
  return maps;
}

void Mlp::train(const Maps& rows, const Loss& loss, const Schedule& schedule, RandomSource& random,
                const ProgressCallback& progress) {
  const int parts = schedule.batch_rows / SumGradients::part_rows;
  const OwnedMaps batch(*backend_, batch_of(schedule.batch_rows), rows.channels);
  const Buffer<std::int32_t> drawn(*backend_, schedule.batch_rows);
  const BackwardPass back(*backend_, layers_, schedule.batch_rows);
  std::vector<Optimizer> optimizers;
  optimizers.reserve(layers_.size());
  for (const Layer& layer : layers_)
    optimizers.emplace_back(*backend_, layer.parameters().size(), parts);

  for (int step = 0; step < schedule.steps; ++step) {
    if (step % steps_between_reports == 0) report(progress, "training", step);
    const double pace =
        std::min((step + 1.0) / warming_steps, 1 - (static_cast<double>(step) / schedule.steps));
    backend_->run(DrawBatch{
        .all = rows, .batch = batch.view, .random = random.next(), .drawn = drawn.data()});
    loss(forward(batch.view), drawn.data());
    for (std::size_t k = layers_.size(); k-- > 0;) {
      const Maps& inputs = k > 0 ? outputs_[k - 1].view : batch.view;
      const Maps& errors = outputs_[k].view;
      const Buffer<float>& parameters = layers_[k].parameters();
      const Optimizer& optimizer = optimizers[k];
      backend_->run(SumGradients{.inputs = inputs,
                                 .errors = errors,
                                 .gradients = reinterpret_cast<Slab*>(optimizer.gradients.data())});
      if (k > 0) back.pass(layers_[k], errors, inputs, widths_[k]);
      backend_->run(AdamStep{.size = parameters.size(),
                             .gradients = optimizer.gradients.data(),
                             .parts = parts,
                             .rate = static_cast<float>(schedule.rate * pace),
                             .shrinkage = schedule.weight_decay,
                             .means = optimizer.means.data(),
                             .squares = optimizer.squares.data(),
                             .parameters = parameters.data()});
    }
  }
}

std::vector<LayerWeights> Mlp::download() const {
  std::vector<LayerWeights> layers;
  layers.reserve(layers_.size());
  for (std::size_t k = 0; k < layers_.size(); ++k)
    layers.push_back(layers_[k].download(widths_[k], widths_[k + 1]));
  return layers;
}

}  // namespace syncline::detail
