#pragma once

#include <functional>
#include <span>
#include <vector>

#include "host/network/layer.hpp"
#include "kernels/random.hpp"
#include "syncline/progress.hpp"

namespace syncline::detail {

/// Replaces a batch's outputs by the loss's derivatives. `drawn` has the row that each came from.
using Loss = std::function<void(const Maps& outputs, const std::int32_t* drawn)>;

struct Schedule {
  int steps;
  int batch_rows = 256;  ///< A multiple of 64.
  float rate = 0.01F;    ///< At its peak. It falls to 0.
  float weight_decay = 0.01F;
};

/// Random weights for layers of these widths, from the inputs to the outputs, at which rectified
/// units keep the size of their inputs.
std::vector<LayerWeights> random_layers(std::span<const int> widths, RandomSource& random);

/// A multilayer perceptron on a back end, with rectified hidden units and linear outputs.
class Mlp {
 public:
  /// With no layers, it hands its inputs on.
  Mlp(Backend& backend, std::span<const LayerWeights> layers);

  /// The outputs for a batch, filled up to whole slabs. They last until the next call.
  Maps forward(const Maps& batch);

  /// Backpropagation with Adam, on random batches of the rows.
  void train(const Maps& rows, const Loss& loss, const Schedule& schedule, RandomSource& random,
             const ProgressCallback& progress);

  [[nodiscard]] int widest() const { return std::ranges::max(widths_); }
  [[nodiscard]] std::vector<LayerWeights> download() const;

 private:
  Backend* backend_;
  std::vector<int> widths_;
  std::vector<Layer> layers_;
  std::vector<OwnedMaps> outputs_;
};

}  // namespace syncline::detail
