#include <algorithm>

#include "host/core/backends.hpp"
#include "host/network/mlp.hpp"
#include "kernels/network/kernels.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/noise.hpp"

namespace syncline::test {
namespace {

using namespace detail;

std::vector<float> noise(Index size, unsigned seed) {
  std::vector<float> values(size);
  for (Index i = 0; i < size; ++i) values[i] = bell_noise(seed, i);
  return values;
}

double convolve_at(const LayerWeights& layer, const Maps& input, int y, int x, int output) {
  const int stride = layer.side % 2 == 0 ? 2 : 1;
  const int margin = (layer.side - 1) / 2;
  double sum = layer.biases[output];
  for (int tap = 0; tap < layer.side * layer.side; ++tap) {
    const int row =
        std::clamp((stride * y) + (tap / layer.side) - margin, 0, input.extent.height - 1);
    const int column =
        std::clamp((stride * x) + (tap % layer.side) - margin, 0, input.extent.width - 1);
    for (int c = 0; c < layer.inputs; ++c) {
      sum += double{layer.weights[(((tap * layer.inputs) + c) * layer.outputs) + output]} *
             input.data[(((row * input.extent.width) + column) * layer.inputs) + c];
    }
  }
  return sum;
}

SYNCLINE_TEST_SUITE(Network, all_devices_and_instruction_sets);

TEST_P(Network, AConvolutionMatchesItsLoops) {
  const auto backend = context().backends().choose({});
  for (const auto& [side, inputs, outputs, height, width] : {std::array{1, 5, 33, 1, 201},
                                                             {2, 3, 16, 5, 7},
                                                             {3, 7, 80, 3, 19},
                                                             {4, 4, 20, 7, 33},
                                                             {9, 1, 3, 2, 1}}) {
    LayerWeights layer{.side = side, .inputs = inputs, .outputs = outputs};
    layer.weights = noise(std::ssize(layer.weights), 1);
    layer.biases = noise(outputs, 2);
    std::vector<float> values = noise(Index{height} * width * inputs, 3);
    OwnedMaps input(*backend, {.height = height, .width = width}, inputs);
    input.buffer.upload(values);
    const OwnedMaps output =
        Layer(*backend, layer)
            .apply(input.view, side == 3 ? Activation::rectified : Activation::linear);

    std::vector<float> found = output.buffer.download();
    const Maps result{
        .data = found.data(), .extent = output.view.extent, .channels = output.view.channels};
    ASSERT_EQ(result.extent.width, side % 2 == 0 ? (width + 1) / 2 : width);
    for (int i = 0; i < result.extent.area() * outputs; ++i) {
      const int pixel = i / outputs;
      const double sum =
          convolve_at(layer, {.data = values.data(), .extent = input.view.extent},
                      pixel / result.extent.width, pixel % result.extent.width, i % outputs);
      ASSERT_NEAR(result.at(pixel)[i % outputs], side == 3 ? std::max(sum, 0.0) : sum, 1e-4)
          << side << ", " << i;
    }
  }
}

TEST_P(Network, BackpropagationLearnsExclusiveOr) {
  const auto backend = context().backends().choose({});
  const Buffer<float> corners(*backend, std::vector<float>{-1, -1, -1, 1, 1, -1, 1, 1});
  // The first corner is a yes one time in ten.
  const Buffer<ClassWeights> classes(
      *backend,
      std::vector<ClassWeights>{{.yes = 0.1F, .no = 0.9F}, {.yes = 1}, {.yes = 1}, {.no = 1}});
  const Maps rows{.data = corners.data(), .extent = batch_of(4), .channels = 2};
  RandomSource random(1);
  Mlp network(*backend, random_layers(std::array{2, 7, 9, 1}, random));
  const Loss loss = [&](const Maps& outputs, const std::int32_t* drawn) {
    backend->run(LogisticErrors{.outputs = outputs, .drawn = drawn, .classes = classes.data()});
  };
  network.train(rows, loss, {.steps = 400, .batch_rows = 128, .rate = 0.04F}, random, {});

  std::vector<float> odds(Index{4} * slab_size);
  Mlp copy(*backend, network.download());
  backend->download(odds.data(), copy.forward(rows).data, odds.size() * sizeof(float));
  EXPECT_NEAR(odds[0], std::log(0.1 / 0.9), 0.2);
  EXPECT_GT(std::min(odds[16], odds[32]), 3);
  EXPECT_LT(odds[48], -3);
}

}  // namespace
}  // namespace syncline::test
