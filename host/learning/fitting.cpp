#include "host/learning/fitting.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "host/core/check.hpp"
#include "host/learning/prototypes.hpp"
#include "host/network/mlp.hpp"
#include "kernels/network/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr int max_hidden_units = 1024;
constexpr int max_prototypes = 10'000;

/// Of one distance.
struct Spread {
  double mean = 0;
  double scale = 0;     ///< One over the deviation, or 0 if it is constant.
  double contrast = 0;  ///< Half the difference of the two classes' means, in deviations.
};

std::vector<Spread> measure_spreads(const LabelledPairs& examples) {
  std::vector<std::array<double, 3>> sums(examples.width);
  for (Index i = 0; i < examples.size(); ++i) {
    const auto [yes, no] = examples.classes[i];
    for (int k = 0; k < examples.width; ++k) {
      const double value = examples.distances[(i * examples.width) + k];
      sums[k][0] += yes * value;
      sums[k][1] += no * value;
      sums[k][2] += (double{yes} + no) * value * value;
    }
  }
  const auto count = static_cast<double>(examples.size());
  std::vector<Spread> spreads;
  for (const auto& [within, across, squares] : sums) {
    const double mean = (within + across) / count;
    const double variance = (squares / count) - (mean * mean);
    const double scale = variance > (1e-5 * mean * mean) + 1e-8 ? 1 / std::sqrt(variance) : 0;
    spreads.push_back(
        {.mean = mean, .scale = scale, .contrast = scale * std::fabs(within - across) / count});
  }
  return spreads;
}

std::vector<LayerWeights> fit_network(Backend& backend, LabelledPairs examples,
                                      std::span<const Spread> spreads,
                                      const LearningOptions& options) {
  for (Index i = 0; i < std::ssize(examples.distances); ++i) {
    const Spread& spread = spreads[i % examples.width];
    examples.distances[i] =
        static_cast<float>((examples.distances[i] - spread.mean) * spread.scale);
  }
  const Buffer<float> rows(backend, examples.distances);
  const Buffer<ClassWeights> classes(backend, examples.classes);
  const Loss loss = [&](const Maps& outputs, const std::int32_t* drawn) {
    backend.run(LogisticErrors{.outputs = outputs, .drawn = drawn, .classes = classes.data()});
  };
  RandomSource random(options.seed);
  Mlp network(backend, random_layers(std::array{examples.width, options.hidden_units, 1}, random));
  // About six passes. More would learn the few images that the many pairs come from.
  const int steps = static_cast<int>(std::max<Index>(600, examples.size() / 40));
  network.train(
      {.data = rows.data(), .extent = batch_of(examples.size()), .channels = examples.width}, loss,
      {.steps = steps, .weight_decay = 0.1F}, random, options.progress);

  // The model takes the distances as they are, and knows how rare each class is.
  std::vector<LayerWeights> layers = network.download();
  LayerWeights& first = layers.front();
  for (int k = 0; k < first.inputs; ++k) {
    for (int unit = 0; unit < first.outputs; ++unit) {
      first.weight(k, unit) *= static_cast<float>(spreads[k].scale);
      first.biases[unit] -= static_cast<float>(first.weight(k, unit) * spreads[k].mean);
    }
  }
  layers.back().biases[0] += static_cast<float>(std::log(examples.odds));
  return layers;
}

}  // namespace

void require_valid(const LearningOptions& options) {
  require(options.hidden_units >= 1 && options.hidden_units <= max_hidden_units,
          "hidden_units is {}; use 1 to {}", options.hidden_units, max_hidden_units);
  require(options.prototypes >= 2 && options.prototypes <= max_prototypes,
          "prototypes is {}; use 2 to {}", options.prototypes, max_prototypes);
}

Model fit_model(Backends& backends, LabelledPairs examples, const LearningOptions& options) {
  const auto numbers = static_cast<double>(examples.distances.size());
  const std::shared_ptr<Backend> backend =
      backends.choose({.core_seconds = 3e-8 * numbers, .device_bytes = 8 * numbers});
  const std::vector<Spread> spreads = measure_spreads(examples);
  if (options.learner == Learner::network)
    return {.layers = fit_network(*backend, std::move(examples), spreads, options)};

  // Prototypes are few, and a distance that says nothing must not use them up.
  std::vector<float> scales;
  scales.reserve(spreads.size());
  for (const Spread& spread : spreads)
    scales.push_back(
        static_cast<float>(spread.scale * (0.01 + (spread.contrast * spread.contrast))));
  return {.prototypes = fit_prototypes(*backend, examples, std::move(scales), options)};
}

}  // namespace syncline::detail
