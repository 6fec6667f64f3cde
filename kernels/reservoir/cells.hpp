#pragma once

// The two kinds of unit. Each has some variables, all 0 at rest, of which a readout sees the first.
// The formulas have no branches, so that they vectorise.

#include <array>

#include "kernels/portable.hpp"

namespace syncline::detail {

/// One unit's variables.
struct Variables {
  float* first;
  Index stride;

  SYNCLINE_HD float& operator[](int k) const { return first[k * stride]; }
};

constexpr float bounded(float value, float limit) {
  const float raised = value > -limit ? value : -limit;
  return raised < limit ? raised : limit;
}

/// A rational minimax fit. Rounding leaves a relative error under 4e-7.
constexpr float quick_tanh(float value) {
  const float x = bounded(value, 8.9F);
  const float s = x * x;
  const float above =
      1 +
      (s * (0.133904264F + (s * (3.50667282e-3F + (s * (2.07886012e-5F + (s * 1.35986668e-8F)))))));
  const float below =
      1 +
      (s * (0.46723749F + (s * (2.59193559e-2F + (s * (3.30363386e-4F + (s * 7.87738971e-7F)))))));
  return bounded(x * above / below, 1);
}

/// The leaky unit of an echo state network.
struct TanhCell {
  static constexpr int variables = 1;
  static constexpr int emitted = 1;
  static constexpr int ticks = 1;

  SYNCLINE_HD static void update(Variables x, float sum, int /*unit*/, int /*tick*/, float leak) {
    x[0] = ((1 - leak) * x[0]) + (leak * quick_tanh(sum));
  }
  SYNCLINE_HD static float emit(Variables x, int /*k*/) { return x[0]; }
};

/// A synapse that tires with use and recovers, after Tsodyks and Markram.
struct Synapse {
  float usage;       ///< The share of its resources that a first spike releases.
  float spent_kept;  ///< Per tick, as are all shares that are kept.
  float usage_kept;
};

/// A leaky integrate-and-fire neuron, with the threshold 1 and the reset 0. The units are
/// excitatory, then inhibitory, then encoders, which turn their input into a rate of spikes.
struct SpikingCell {
  /// A neuron's synapses onto excitatory neurons all have one state, and so have the others.
  static constexpr int emitted = 2;
  static constexpr int trace = 0;
  static constexpr int spikes = 1;  ///< In this step's ticks.
  static constexpr int potential = 2;
  static constexpr int current = 3;
  static constexpr int pause = 4;
  static constexpr int usage = 5;
  static constexpr int spent = usage + emitted;
  static constexpr int released = spent + emitted;
  static constexpr int variables = released + emitted;

  int ticks;  ///< In a step.
  int first_inhibitory;
  int first_encoder;
  float trace_kept;
  float potential_kept;
  float current_kept;
  float background;
  float refractory_ticks;
  std::array<Synapse, emitted> excitatory;
  std::array<Synapse, emitted> inhibitory;

  SYNCLINE_HD void update(Variables x, float sum, int unit, int tick, float /*leak*/) const {
    const bool encodes = unit >= first_encoder;
    x[current] = (current_kept * x[current]) + sum;
    const float charged =
        (potential_kept * x[potential]) + ((1 - potential_kept) * (x[current] + background));
    const float counted = x[potential] + std::min(std::max(sum, 0.0F), 1.0F);
    const float reached = blend(encodes, counted, blend(x[pause] > 0, 0, charged));
    const float spike = blend(reached >= 1, 1, 0);
    x[potential] = reached - (spike * blend(encodes, 1, reached));
    x[pause] = std::max(x[pause] - 1, spike * refractory_ticks);
    x[trace] = (trace_kept * x[trace]) + spike;
    x[spikes] = blend(tick > 0, x[spikes], 0) + spike;
    release(x, 0, unit, spike);
    release(x, 1, unit, spike);
  }
  SYNCLINE_HD static float emit(Variables x, int k) { return x[released + k]; }

 private:
  SYNCLINE_HD void release(Variables x, int k, int unit, float spike) const {
    const auto own = [&](float Synapse::* number) {
      return blend(unit >= first_inhibitory, inhibitory[k].*number, excitatory[k].*number);
    };
    const float faded = x[usage + k] * own(&Synapse::usage_kept);
    const float missing = x[spent + k] * own(&Synapse::spent_kept);
    x[usage + k] = faded + (spike * own(&Synapse::usage) * (1 - faded));
    const float amount = spike * x[usage + k] * (1 - missing);
    x[spent + k] = missing + amount;
    x[released + k] = blend(unit >= first_encoder, spike, amount);
  }
};

}  // namespace syncline::detail
