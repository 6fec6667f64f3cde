#include "host/regression/mlp_training.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/core/check.hpp"
#include "kernels/network/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr double least_decay = 0.01;
constexpr int decays = 5;
constexpr double step_in_decay = 5;
// With fewer passes a network does not learn its rows by heart, and fewer rows leave none to spare.
constexpr Index risky_passes = 30;
constexpr Index least_rows = 20;
constexpr Index most_checked_rows = 20'000;
constexpr int least_trial_steps = 3000;

struct Trainer {
  Backend* backend;
  std::span<const int> widths;
  Maps rows;
  Maps targets;
  const MlpOptions* options;

  [[nodiscard]] Mlp train(int steps, double decay, bool holds_out) const {
    RandomSource random(options->seed);
    std::vector<LayerWeights> layers = random_layers(widths, random);
    // So that the first layer's kinks lie all over the data, and the output starts at the mean.
    Draws draws = random.next().at(0);
    for (float& bias : layers.front().biases)
      bias = layers.size() == 1 ? 0 : (2 * draws.uniform()) - 1;
    std::ranges::fill(layers.back().weights, 0);

    Mlp network(*backend, layers);
    const Loss loss = [&](const Maps& outputs, const std::int32_t* drawn) {
      backend->run(SquaredErrors{
          .outputs = outputs, .drawn = drawn, .targets = targets, .holds_out = holds_out});
    };
    network.train(rows, loss,
                  {.steps = steps,
                   .batch_rows = options->batch_size,
                   .rate = static_cast<float>(options->learning_rate),
                   .weight_decay = static_cast<float>(decay)},
                  random, options->progress);
    return network;
  }

  [[nodiscard]] double held_out_error(Mlp network) const {
    const Index count = std::min(rows.extent.area(), most_checked_rows);
    const Maps outputs =
        network.forward({.data = rows.data, .extent = batch_of(count), .channels = rows.channels});
    const auto fetch = [&](const Maps& maps) {
      std::vector<float> values(count * maps.channels);
      backend->download(values.data(), maps.data, std::span(values).size_bytes());
      return values;
    };
    const std::vector<float> found = fetch(outputs);
    const std::vector<float> wanted = fetch(targets);
    double error = 0;
    for (Index r = 0; r < count; ++r) {
      for (Index k = 0; k < targets.channels && SquaredErrors::is_held_out(r); ++k)
        error +=
            std::pow(found[(r * outputs.channels) + k] - wanted[(r * targets.channels) + k], 2);
    }
    return error;
  }

  /// Raises it while that helps on rows that are held out.
  [[nodiscard]] double choose_decay(int steps) const {
    const Index size = rows.extent.area();
    if (size < least_rows || Index{steps} * options->batch_size < risky_passes * size)
      return least_decay;
    const int trial_steps = std::max(std::min(steps, least_trial_steps), steps / 4);
    double best = least_decay;
    double least_error = std::numeric_limits<double>::infinity();
    for (int k = 0; k < decays; ++k) {
      const double decay = least_decay * std::pow(step_in_decay, k);
      if (decay * options->learning_rate >= 0.5) break;
      const double error = held_out_error(train(trial_steps, decay, true));
      // Weak decays differ by chance alone.
      if (error > 1.5 * least_error) break;
      if (error < least_error) best = decay;
      least_error = std::min(least_error, error);
    }
    return best;
  }
};

}  // namespace

std::vector<LayerWeights> train_regressor(Backend& backend, std::span<const int> widths,
                                          const Maps& rows, const Maps& targets,
                                          const MlpOptions& options) {
  const Trainer trainer{
      .backend = &backend, .widths = widths, .rows = rows, .targets = targets, .options = &options};
  const int steps = options.steps.value_or(1);
  const double decay = options.weight_decay ? *options.weight_decay : trainer.choose_decay(steps);
  std::vector<LayerWeights> layers = trainer.train(steps, decay, false).download();
  for (const LayerWeights& layer : layers) {
    require(std::ranges::all_of(layer.weights, [](float weight) { return std::isfinite(weight); }),
            "the training diverged; use a lower learning_rate");
  }
  return layers;
}

}  // namespace syncline::detail
