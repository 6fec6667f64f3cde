#include "host/learning/prototypes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/core/check.hpp"
#include "kernels/network/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr int quantization_rounds = 20;
constexpr Index rows_per_prototype = 200;

/// Rows that are drawn by their weights, so that as many lie within groups as across.
std::vector<float> draw_rows(const LabelledPairs& examples, Index count, Draws draws) {
  std::vector<double> totals;
  totals.reserve(examples.size());
  for (const auto& [yes, no] : examples.classes)
    totals.push_back((totals.empty() ? 0 : totals.back()) + yes + no);
  std::vector<float> rows;
  for (Index i = 0; i < count; ++i) {
    const Index row =
        std::ranges::lower_bound(totals, draws.uniform() * totals.back()) - totals.begin();
    const auto first = examples.distances.begin() + (row * examples.width);
    rows.insert(rows.end(), first, first + examples.width);
  }
  return rows;
}

std::vector<std::int32_t> quantize(Backend& backend, const Prototypes& prototypes,
                                   const Buffer<float>& rows) {
  const auto width = static_cast<int>(prototypes.scales.size());
  return find_nearest(
             backend, nearness_layer(backend, prototypes),
             {.data = rows.data(), .extent = batch_of(rows.size() / width), .channels = width})
      .download();
}

/// A prototype without rows stays where it is.
void move_to_means(Prototypes& prototypes, std::span<const float> rows,
                   std::span<const std::int32_t> nearest) {
  const Index width = std::ssize(prototypes.scales);
  std::vector<float> counts(prototypes.count());
  for (Index i = 0; i < std::ssize(nearest); ++i) {
    const float share = 1 / ++counts[nearest[i]];
    float* centre = &prototypes.centres[nearest[i] * width];
    for (Index k = 0; k < width; ++k) centre[k] += share * (rows[(i * width) + k] - centre[k]);
  }
}

}  // namespace

std::vector<std::int32_t> run_k_means(Backend& backend, Prototypes& prototypes,
                                      std::span<const float> rows, int rounds,
                                      const std::function<void(int)>& before_round) {
  const Buffer<float> on_device(backend, rows);
  std::vector<std::int32_t> nearest;
  for (int round = 0; round < rounds; ++round) {
    before_round(round);
    nearest = quantize(backend, prototypes, on_device);
    move_to_means(prototypes, rows, nearest);
  }
  return nearest;
}

Prototypes fit_prototypes(Backend& backend, const LabelledPairs& examples,
                          std::vector<float> scales, const LearningOptions& options) {
  const Index count = options.prototypes;
  const std::vector<float> rows = draw_rows(
      examples, std::min(count * rows_per_prototype, std::max(count, 2 * examples.size())),
      RandomStream{.seed = options.seed}.at(1));
  Prototypes prototypes{.scales = std::move(scales),
                        .centres = {rows.begin(), rows.begin() + (count * examples.width)}};
  run_k_means(backend, prototypes, rows, quantization_rounds,
              [&](int round) { report(options.progress, "vector quantisation", round); });

  const std::vector<std::int32_t> nearest =
      quantize(backend, prototypes, Buffer<float>(backend, examples.distances));
  prototypes.positive.resize(count);
  prototypes.negative.resize(count);
  const float unit = 2 / static_cast<float>(examples.size());
  for (Index i = 0; i < examples.size(); ++i) {
    prototypes.positive[nearest[i]] += unit * examples.classes[i].yes;
    prototypes.negative[nearest[i]] += unit * examples.classes[i].no;
  }
  // With this, a prototype attracts if most of its pairs lie within a group.
  prototypes.balance = static_cast<float>(1 / examples.odds);
  return prototypes;
}

Layer nearness_layer(Backend& backend, const Prototypes& prototypes) {
  LayerWeights layer{.inputs = static_cast<int>(prototypes.scales.size()),
                     .outputs = static_cast<int>(prototypes.count())};
  for (Index p = 0; p < layer.outputs; ++p) {
    for (Index k = 0; k < layer.inputs; ++k) {
      const float centre = prototypes.centres[(p * layer.inputs) + k];
      layer.weight(k, p) = prototypes.scales[k] * (prototypes.scales[k] * centre);
      layer.biases[p] -= layer.weight(k, p) * centre / 2;
    }
  }
  return {backend, layer, 0, never_largest};
}

Buffer<std::int32_t> find_nearest(Backend& backend, const Layer& nearness, const Maps& distances) {
  const Index count = distances.extent.area();
  const Index scores_at_once = backend.is_host() ? Index{1} << 18U : Index{1} << 25U;
  const Index rows = std::clamp<Index>(scores_at_once / nearness.outputs(), 1, count);
  Buffer<std::int32_t> nearest(backend, count);
  OwnedMaps scores(backend, batch_of(rows), nearness.outputs());
  for (Index first = 0; first < count; first += rows) {
    scores.view.extent = batch_of(std::min(rows, count - first));
    nearness.apply(
        {.data = distances.at(first), .extent = scores.view.extent, .channels = distances.channels},
        scores.view, Activation::linear);
    backend.run(FindLargest{.scores = scores.view, .largest = nearest.data() + first});
  }
  return nearest;
}

std::vector<float> interactions_of(const Prototypes& prototypes, double separation) {
  constexpr double typical_attraction = 4;
  constexpr double strongest = 1e9;
  double mean_share = 1e-9;
  for (const float share : prototypes.positive) mean_share += share * share;
  const double weight = prototypes.balance * std::exp(std::min(separation, 50.0));
  std::vector<float> interactions(round_up(prototypes.count(), slab_size));
  for (Index p = 0; p < prototypes.count(); ++p) {
    const double f = (prototypes.positive[p] - (weight * prototypes.negative[p])) *
                     typical_attraction / mean_share;
    interactions[p] = static_cast<float>(std::clamp(f, -strongest, strongest));
  }
  return interactions;
}

}  // namespace syncline::detail
