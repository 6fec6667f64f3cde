#include "host/gestalt/contour_pairs.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/check.hpp"
#include "host/core/quantile.hpp"
#include "host/gestalt/edges.hpp"
#include "host/gestalt/loops.hpp"
#include "kernels/pairs/kernels.hpp"
#include "syncline/contours.hpp"

namespace syncline::detail {
namespace {

constexpr int noise_rounds = 3;

/// The usual distance to the third nearest element in another place.
double guess_spacing(std::span<const Edgel> edgels, std::span<const std::int32_t> neighbours) {
  std::vector<double> distances;
  for (Index r = 0; r < std::ssize(edgels); ++r) {
    double distance = 0;
    for (int k = 1, found = 0; k < neighbour_count && found < 3; ++k) {
      const std::int32_t s = neighbours[(r * neighbour_count) + k];
      if (s < 0) break;
      distance = std::hypot(edgels[s].x - edgels[r].x, edgels[s].y - edgels[r].y);
      found += distance > 0 ? 1 : 0;
    }
    if (distance > 0) distances.push_back(distance);
  }
  return distances.empty() ? 1 : quantile(distances, 0.5);
}

/// A step of expectation maximisation, on the elements that are likeliest to lie on a contour.
ContourNoise revise(const ContourNoise& noise, std::span<const ArcFit> fits) {
  constexpr double trusted_share = 0.08;
  constexpr double least_noise = 0.02;
  constexpr double most_noise = 0.25;
  std::vector<double> evidences;
  evidences.reserve(fits.size());
  for (const ArcFit& fit : fits) evidences.push_back(fit.evidence);
  const double trusted = quantile(evidences, 1 - trusted_share);
  const auto mean = [&](float ArcFit::* field) {
    double sum = 0;
    double total = 0;
    for (const ArcFit& fit : fits) {
      const double trust = fit.evidence >= trusted ? 1 : salience(fit.evidence);
      sum += trust * fit.*field;
      total += trust;
    }
    return sum / total;
  };
  const double weight = mean(&ArcFit::weight);
  if (!(weight > 0.1)) return noise;
  // An arc is nearer to its members than their contour is.
  const double freedom = 1 + (1.5 / std::max(mean(&ArcFit::members) - 1, 1.0));
  const double expected_crowd = (2.5 * Expectation::window_size) - 0.7;
  const double stretch = std::clamp(expected_crowd / mean(&ArcFit::crowd), 0.5, 1.5);
  const auto deviation = [&](float ArcFit::* squares, double unit) {
    return static_cast<float>(
        std::clamp(std::sqrt(freedom * mean(squares) / weight) / unit, least_noise, most_noise));
  };
  return {.spacing = noise.spacing * stretch,
          .position = deviation(&ArcFit::position_squares, stretch),
          .angle = deviation(&ArcFit::angle_squares, 1)};
}

}  // namespace

ContourPairs::ContourPairs(std::shared_ptr<Backend> backend, const Threads& threads,
                           std::span<const Edgel> edgels, bool for_model,
                           const ProgressCallback& progress)
    : PairSource(std::move(backend)) {
  if (edgels.empty()) return;
  Backend& device = this->backend();
  const std::vector<std::int32_t> neighbours =
      find_nearest(threads, positions_of(edgels), neighbour_count);
  edgels_ = Buffer<Edgel>(device, edgels);
  neighbours_ = Buffer<std::int32_t>(device, neighbours);
  fits_ = Buffer<ArcFit>(device, edgels_.size());
  loops_ = Buffer<Label>(device, std::vector(edgels.size(), ground_label));
  noise_ = {.spacing = guess_spacing(edgels, neighbours), .position = 0.1F, .angle = 0.1F};

  std::vector<ArcFit> fits;
  for (int round = 0; round <= noise_rounds; ++round) {
    report(progress, "arcs", round);
    if (round > 0) noise_ = revise(noise_, fits);
    device.run(FitArcs{.size = edgels_.size(),
                       .edgels = edgels_.data(),
                       .neighbours = neighbours_.data(),
                       .noise = noise_,
                       .fits = fits_.data()});
    fits = fits_.download();
  }
  const Grouping pieces =
      group(*this, {}, {.effort = Effort::fast, .ground = contour_ground, .progress = progress});
  loops_.upload(find_loops(edgels, fits, noise_, pieces));
  for_model_ = for_model;
}

void ContourPairs::measure(const PairBatch& batch) const {
  backend().run(MeasurePairs<ContourMeasure>{.measure = {.edgels = edgels_.data(),
                                                         .neighbours = neighbours_.data(),
                                                         .fits = fits_.data(),
                                                         .loops = loops_.data(),
                                                         .noise = noise_,
                                                         .for_model = for_model_},
                                             .batch = batch});
}

Verdicts contour_verdicts(const Model* model, double separation) {
  // At the strongest, the pieces still have enough support to stay out of the ground.
  constexpr double strongest = 0.7;
  if (separation <= 0) return {.model = model, .separation = separation};
  return {.model = model, .repulsion = std::min(strongest, 0.003 * std::expm1(2 * separation))};
}

}  // namespace syncline::detail
