// The online rule descends the divergence from a Gaussian, over many thousands of steps. Matching
// that Gaussian's two moments in batches takes a few dozen runs.

#include "host/reservoir/plasticity.hpp"

#include <cmath>

#include "host/core/check.hpp"
#include "host/reservoir/runner.hpp"
#include "host/reservoir/sparse_rows.hpp"
#include "kernels/cpu/host_memory.hpp"

namespace syncline::detail {
namespace {

constexpr Index most_steps = 4096;
constexpr int most_passes = 40;
constexpr double accuracy = 0.03;  // Of the deviation.
// Each unit's change also moves those that hear it.
constexpr double damping = 0.6;

struct Activity {
  std::vector<double> means;
  std::vector<double> deviations;
};

/// Of the tanh, which two states in a row give away.
Activity measure_activity(Algebra& algebra, const Network& network, const Series& series) {
  const Index units = network.shape().units;
  std::vector<float> x(series.steps() * units);
  run(algebra, network, series, {.host_features = x.data(), .stage = "plasticity"});
  const double leak = network.wiring().leak;
  std::vector<double> sums(units);
  std::vector<double> squares(units);
  double count = 0;
  Index first = 0;
  for (const Range sequence : series.sequences) {
    for (Index t = 1 + (sequence.size() / 16); t < sequence.size(); ++t, ++count) {
      const float* now = &x[(first + t) * units];
      for (Index i = 0; i < units; ++i) {
        const double activity = (now[i] - ((1 - leak) * now[i - units])) / leak;
        sums[i] += activity;
        squares[i] += activity * activity;
      }
    }
    first += sequence.size();
  }
  require(count >= 10, "plasticity needs at least 10 steps after the first of a sequence");
  for (Index i = 0; i < units; ++i) {
    sums[i] /= count;
    squares[i] = std::sqrt(std::max(0.0, (squares[i] / count) - (sums[i] * sums[i])));
  }
  return {.means = std::move(sums), .deviations = std::move(squares)};
}

/// A unit's gain so far. Above 1 it is on the input alone: on the recurrent weights too, it would
/// drive the reservoir into chaos.
struct Gain {
  double total = 1;
  double boldness = 1;  ///< Grows while steps on a weak input bring little.
};

/// Returns how far the unit was off, as a share of the deviation.
double adjust(Wiring& wiring, Index unit, const Activity& activity, double deviation, Gain& gain) {
  const double mean = activity.means[unit];
  const double own = activity.deviations[unit];
  const bool is_saturated = std::fabs(mean) > 0.9;
  const bool is_idle = own < 1e-5;
  const double ratio = is_idle ? 1 : deviation * (1 - (mean * mean)) / own;
  gain.boldness = ratio > 1 + (accuracy / 2) && gain.total > 1 ? 1.5 * gain.boldness : 1;
  const double factor =
      is_saturated ? 0.5 : std::clamp(std::pow(ratio, damping * gain.boldness), 0.4, 2.0);
  const double recurrent_factor = std::min(1.0, gain.total * factor) / std::min(1.0, gain.total);
  gain.total *= factor;

  // The others' means are about to shrink too, which does some of the bias's work.
  double shift = -std::atanh(std::clamp(mean, -0.99, 0.99));
  const Range row = row_of(wiring.sparse, unit);
  for (Index e = row.begin; e < row.end; ++e) {
    float& weight = wiring.sparse.values[e];
    shift += weight * activity.means[wiring.sparse.columns[e]];
    weight = static_cast<float>(recurrent_factor * weight);
  }
  const Index last = wiring.dense.columns - 1;
  wiring.dense(unit, last) += damping * shift;
  for (Index c = 0; c <= last; ++c) {
    const double scaled = (c < last || factor < 1 ? factor : 1) * wiring.dense(unit, c);
    wiring.dense(unit, c) = bounded(static_cast<float>(scaled), largest_signal);
  }
  return std::max(std::fabs(ratio - 1), std::fabs(mean) / deviation);
}

}  // namespace

void adapt_units(Algebra& algebra, const std::shared_ptr<Backend>& backend, const Series& series,
                 double deviation, Wiring& wiring) {
  require(deviation > 0 && deviation <= 0.8, "plasticity is {}; use more than 0, and at most 0.8",
          deviation);
  const Series sample = series.first_steps(most_steps);
  require_host_memory(4.0 * static_cast<double>(sample.steps() * wiring.shape.units), "plasticity");
  std::vector<Gain> gains(wiring.shape.units);
  for (int pass = 0; pass < most_passes; ++pass) {
    const Activity activity = measure_activity(algebra, Network(backend, wiring), sample);
    double worst = 0;
    for (Index unit = 0; unit < wiring.shape.units; ++unit)
      worst = std::max(worst, adjust(wiring, unit, activity, deviation, gains[unit]));
    if (worst < accuracy) return;
  }
}

}  // namespace syncline::detail
