#pragma once

#include <memory>
#include <span>
#include <vector>

#include "syncline/array.hpp"
#include "syncline/context.hpp"
#include "syncline/export.hpp"
#include "syncline/grouping.hpp"

// The two dynamics behind `group`, for stepping and inspecting. Both start from a random state or
// from the option `start`. They may read the caller's arrays in place, which must stay alive and
// unchanged while they are used, or until the next `set_interaction`.

namespace syncline {

namespace detail {
class Oscillators;
class Layers;
template <class Driver>
class Session;
}  // namespace detail

/// A Kuramoto network in which each feature has a phase, and its label sets its frequency:
///
///     d phase[r] / dt = label[r] w0 + K / n[r] * sum over s of f[r][s] sin(phase[s] - phase[r])
///     label[r] = the a with the largest sum, over the s != r that have label a,
///                of f[r][s] (cos(phase[s] - phase[r]) + 1) / 2
class SYNCLINE_API KuramotoNetwork {
 public:
  KuramotoNetwork(Context& context, const InteractionView& f, const GroupingOptions& options = {});
  KuramotoNetwork(KuramotoNetwork&& other) noexcept;
  KuramotoNetwork& operator=(KuramotoNetwork&& other) noexcept;
  ~KuramotoNetwork();

  /// Takes one Euler step and updates every label, both from the state before the step.
  /// A label stays on a tie. Returns the support of the labels before the step.
  double step();

  /// Runs from the present state to a grouping.
  Grouping run();

  /// Replaces the interaction by another of as many features, and keeps the state. The groups of
  /// the last run that persist in the next keep their labels.
  void set_interaction(Context& context, const InteractionView& f);

  /// The phases, from 0 to 2 pi.
  [[nodiscard]] std::vector<float> phases() const;
  /// The labels, each below `label_count()`.
  [[nodiscard]] std::vector<Label> labels() const;
  /// The number of frequencies. Only `run` raises it.
  [[nodiscard]] int label_count() const;

  void set_phases(std::span<const float> phases);
  void set_labels(std::span<const Label> labels);

 private:
  std::unique_ptr<detail::Session<detail::Oscillators>> session_;
};

/// The Competitive Layer Model, in which each feature has an activity x in every layer:
///
///     dx[r][a] / dt = -x[r][a] + max(0, J (h[r] - sum over b of x[r][b])
///                                       + sum over s of f[r][s] x[s][a] - T x[r][a])
///
/// With the option `ground` = m there is one more layer, the last, where m x[r][a] takes the place
/// of the sum over s.
class SYNCLINE_API CompetitiveLayerModel {
 public:
  CompetitiveLayerModel(Context& context, const InteractionView& f,
                        const GroupingOptions& options = {});
  CompetitiveLayerModel(CompetitiveLayerModel&& other) noexcept;
  CompetitiveLayerModel& operator=(CompetitiveLayerModel&& other) noexcept;
  ~CompetitiveLayerModel();

  /// Takes one Euler step at the temperature T.
  void step(double time_step, double temperature = 0);

  /// Anneals from the present state to a grouping.
  Grouping run();

  /// Replaces the interaction by another of as many features, and keeps the state. The groups of
  /// the last run that persist in the next keep their labels.
  void set_interaction(Context& context, const InteractionView& f);

  /// A time step at which `step` does not overshoot. The equation is stiff, so it is small.
  [[nodiscard]] double stable_time_step(double temperature = 0) const;
  /// An estimate of the largest eigenvalue of f without its diagonal, where annealing starts.
  [[nodiscard]] double critical_temperature() const;
  /// The J that `step` uses.
  [[nodiscard]] double inhibition() const;
  /// The number of layers, with the ground layer. Only `run` raises it.
  [[nodiscard]] int layer_count() const;
  /// The activities, as N rows of `layer_count()`.
  [[nodiscard]] std::vector<float> activity() const;
  /// Each feature's most active layer, or `ground_label`.
  [[nodiscard]] std::vector<Label> labels() const;

  void set_activity(std::span<const float> activity);

 private:
  std::unique_ptr<detail::Session<detail::Layers>> session_;
};

}  // namespace syncline
