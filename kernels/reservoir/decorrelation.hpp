#pragma once

#include <cmath>

#include "kernels/reservoir/drive.hpp"

namespace syncline::detail {

/// Takes output neurons through some steps of their reservoir, and with targets trains them by
/// backpropagation-decorrelation.
struct Decorrelate {
  /// Each output's state and error last from call to call. The rest of its memory is scratch.
  struct Neuron {
    double state = 0;
    double error = 0;
    double activity = 0;
    double correction = 0;
    double next_error = 0;
  };

  StateShape shape;
  double learning_rate;
  double time_step;
  double regularization;
  Index steps = 0;
  const float* features = nullptr;
  const float* inputs = nullptr;
  const float* targets = nullptr;  ///< May stay null.
  /// For each output, the weights of the features, the inputs, a 1 and the outputs' activities.
  double* weights = nullptr;
  Neuron* neurons = nullptr;
  const ChannelUnit* output_units = nullptr;
  double* outputs = nullptr;

  [[nodiscard]] static constexpr Index count() { return 1; }
  [[nodiscard]] static constexpr Index width_of(const StateShape& shape) {
    return shape.features + shape.inputs + 1 + shape.outputs;
  }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index /*only*/) const {
    for (Index t = 0; t < steps; ++t) {
      for (Index i = team.lane; i < shape.outputs; i += Team::size)
        neurons[i].activity = std::tanh(neurons[i].state);
      team.sync();
      for (Index i = 0; i < shape.outputs; ++i) advance(team, t, i);
      team.sync();
      if (targets != nullptr) learn(team, t);
      team.sync();
      for (Index i = team.lane; i < shape.outputs; i += Team::size)
        neurons[i].error = neurons[i].next_error;
    }
  }

 private:
  /// What an output sees besides the features.
  [[nodiscard]] SYNCLINE_HD double other(Index t, Index j) const {
    if (j < shape.inputs) return inputs[(t * shape.inputs) + j];
    return j == shape.inputs ? 1 : neurons[j - shape.inputs - 1].activity;
  }
  [[nodiscard]] SYNCLINE_HD Index others() const { return width_of(shape) - shape.features; }

  template <class Team>
  SYNCLINE_HD void advance(const Team& team, Index t, Index i) const {
    const float* x = features + (t * shape.features);
    const double* w = weights + (i * width_of(shape));
    const double sum =
        sum_terms<double>(team, shape.features, [&](Index j) { return w[j] * x[j]; }) +
        sum_terms<double>(team, others(),
                          [&](Index j) { return w[shape.features + j] * other(t, j); });
    const double* lateral = w + shape.features + shape.inputs + 1;
    const auto passed_on = sum_terms<double>(team, shape.outputs, [&](Index s) {
      return lateral[s] * (1 - (neurons[s].activity * neurons[s].activity)) * neurons[s].error;
    });
    if (team.lane != 0) return;
    Neuron& own = neurons[i];
    own.state = ((1 - time_step) * own.state) + (time_step * sum);
    own.next_error = targets != nullptr ? own.state - targets[(t * shape.outputs) + i] : 0;
    own.correction = ((1 - time_step) * own.error) + (time_step * passed_on) - own.next_error;
    outputs[(t * shape.outputs) + i] = output_units[i].raw(own.state);
  }

  template <class Team>
  SYNCLINE_HD void learn(const Team& team, Index t) const {
    const float* x = features + (t * shape.features);
    const double norm =
        sum_terms<double>(team, shape.features, [&](Index j) { return double{x[j]} * x[j]; }) +
        sum_terms<double>(team, others(), [&](Index j) { return other(t, j) * other(t, j); });
    for (Index i = 0; i < shape.outputs; ++i) {
      const double gain =
          learning_rate / time_step * neurons[i].correction / (norm + regularization);
      double* w = weights + (i * width_of(shape));
      for (Index j = team.lane; j < shape.features; j += Team::size) w[j] += gain * x[j];
      for (Index j = team.lane; j < others(); j += Team::size)
        w[shape.features + j] += gain * other(t, j);
    }
  }
};

}  // namespace syncline::detail
