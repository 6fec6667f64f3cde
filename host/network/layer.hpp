#pragma once

#include <vector>

#include "host/core/raster.hpp"

namespace syncline::detail {

/// A convolution on the host. With a side of 1 it is a fully connected layer.
struct LayerWeights {
  int side = 1;
  int inputs = 0;
  int outputs = 0;
  /// side x side x inputs x outputs.
  std::vector<float> weights = std::vector<float>(Index{side} * side * inputs * outputs);
  std::vector<float> biases = std::vector<float>(outputs);

  [[nodiscard]] float& weight(Index input, Index output) {
    return weights[(input * outputs) + output];
  }
};

enum class Activation : std::uint8_t { linear, rectified };

/// A convolution on a back end. Its outputs are filled up to whole slabs.
class Layer {
 public:
  /// `filler` is the value of the added outputs. Inputs beyond the layer's own, up to `inputs`, are
  /// ignored.
  Layer(Backend& backend, const LayerWeights& layer, int inputs = 0, float filler = 0);

  [[nodiscard]] int inputs() const { return inputs_; }
  [[nodiscard]] int outputs() const { return outputs_; }
  /// The weights, with the biases as a last row.
  [[nodiscard]] const Buffer<float>& parameters() const { return parameters_; }
  /// Its first `inputs` x `outputs`.
  [[nodiscard]] LayerWeights download(int inputs, int outputs) const;

  void apply(const Maps& input, const Maps& output, Activation activation) const;
  [[nodiscard]] OwnedMaps apply(const Maps& input, Activation activation) const;

 private:
  Backend* backend_;
  int side_;
  int inputs_;
  int outputs_;
  Buffer<float> parameters_;
};

/// The value of added outputs that must never be the largest.
inline constexpr float never_largest = -1e30F;

}  // namespace syncline::detail
