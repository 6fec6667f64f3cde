#pragma once

// The kernels of the Competitive Layer Model.

#include <cstdint>
#include <limits>

#include "kernels/grouping/matrix.hpp"
#include "kernels/random.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// One number per layer and feature. A layer's numbers are contiguous.
struct LayerTable {
  float* data = nullptr;
  Index stride = 0;
  Index first = 0;  ///< The first feature that it holds.

  [[nodiscard]] SYNCLINE_HD float& at(Index layer, Index feature) const {
    return data[(layer * stride) + feature - first];
  }
};

/// field[a][r] = the sum over s != r of f[s][r] activity[a][s], for the r in `features`,
/// which start a multiple of `row_alignment` into the matrix's columns.
struct LateralField {
  DenseMatrix matrix;
  LayerTable activity;
  Label layers;
  Range features;
  LayerTable field;
  /// Lets a GPU round the factors to 11 bits for its tensor cores. Activities must be at most 1.
  bool may_round;
};

/// The model's state. A ground layer comes after the others.
struct LayerState {
  Index size;
  Label figure_layers;
  Label layers;
  LayerTable activity;
  const float* significance;
};

/// Puts each feature's whole activity in the layer of its given group, or else in a random one.
struct SeedLayers {
  LayerState state;
  const Label* given;  ///< May be null.
  RandomStream random;

  [[nodiscard]] SYNCLINE_HD Index count() const { return state.size; }

  SYNCLINE_HD void operator()(Index r) const {
    const bool known = given != nullptr && given[r] != ground_label;
    const Label chosen =
        known ? given[r] % state.figure_layers : random.at(r).below(state.figure_layers);
    for (Label a = 0; a < state.layers; ++a) {
      state.activity.at(a, r) = a == chosen ? state.significance[r] : 0;
    }
  }
};

/// One Euler step of the model's equation. The constants are in the caller's units.
struct StepLayers {
  LayerState state;
  LayerTable field;
  double field_unit;  ///< Turns the stored matrix's units into the caller's.
  const double* diagonal;
  double inhibition;
  double ground_coupling;
  double temperature;
  double time_step;

  [[nodiscard]] SYNCLINE_HD Index count() const { return state.size; }

  SYNCLINE_HD void operator()(Index r) const {
    double total = 0;
    for (Label a = 0; a < state.layers; ++a) total += state.activity.at(a, r);
    const double vertical = inhibition * (state.significance[r] - total);
    for (Label a = 0; a < state.layers; ++a) {
      const double x = state.activity.at(a, r);
      const double lateral = a < state.figure_layers
                                 ? (field_unit * field.at(a, r)) + (diagonal[r] * x)
                                 : ground_coupling * x;
      const double drive = std::max(0.0, vertical + lateral - (temperature * x));
      state.activity.at(a, r) = static_cast<float>(x + (time_step * (drive - x)));
    }
  }
};

/// Puts the activities of some features at their rest point, given the others' field. With v the
/// field over the self-inhibition, that is max(0, v - threshold) in every layer, where the
/// threshold balances the vertical inhibition. Uses `field` as scratch.
struct SettleColumns {
  LayerState state;
  Range features;
  LayerTable field;
  const RowSummary* rows;
  float temperature;
  float inverse_inhibition;  ///< 1 / J. With 0, the activities sum to h exactly.
  float ground_coupling;
  float block_share;          ///< The share of all features that settle at once.
  float strongest_repulsion;  ///< Minus the smallest eigenvalue of f.
  RandomStream random;

  /// A column that has become the same in all layers would stay so for ever without this push.
  static constexpr float nudge = 0.01F;

  [[nodiscard]] SYNCLINE_HD Index count() const { return features.size(); }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i) const {
    const Index r = features.begin + i;
    const float h = state.significance[r];
    // Features that settle at once overshoot by their mutual repulsion; inertia damps that.
    const float repulsion = std::min(strongest_repulsion, rows[r].strength - rows[r].attraction);
    const float inertia = std::max(0.0F, (block_share * repulsion) - (0.5F * temperature));
    const float stiffness = temperature + inertia;
    const float give = 1 / stiffness;

    const Label nudged = random.at(r).below(state.figure_layers);
    float top = -std::numeric_limits<float>::infinity();
    for (Label a = team.lane; a < state.layers; a += Team::size) {
      const float x = state.activity.at(a, r);
      const float lateral = a < state.figure_layers ? field.at(a, r) : ground_coupling * x;
      const float push = a == nudged ? nudge * h * temperature : 0;
      field.at(a, r) = (lateral + push + (inertia * x)) * give;
      top = std::max(top, field.at(a, r));
    }
    top = team_max(team, top);
    const float cut = threshold_below_top(team, r, top, stiffness * inverse_inhibition);
    for (Label a = team.lane; a < state.layers; a += Team::size) {
      state.activity.at(a, r) = std::max(0.0F, (field.at(a, r) - top) - cut);
    }
  }

  /// Michelot's iteration: the threshold rises until the set of layers above it stops shrinking.
  /// It counts from the top value, which may be so large that h would vanish beside it.
  template <class Team>
  [[nodiscard]] SYNCLINE_HD float threshold_below_top(const Team& team, Index r, float top,
                                                      float slack) const {
    const float budget = state.significance[r] + (slack * top);
    float cut = -budget / (1 + slack);
    for (Label before = state.layers + 1;;) {
      float sum = 0;
      Label above = 0;
      for (Label a = team.lane; a < state.layers; a += Team::size) {
        const float value = field.at(a, r) - top;
        sum += value > cut ? value : 0;
        above += value > cut ? 1 : 0;
      }
      above = team_sum(team, above);
      if (above == 0 || above >= before) return cut;
      before = above;
      cut = (team_sum(team, sum) - budget) / (static_cast<float>(above) + slack);
    }
  }
};

/// Labels each feature with its most active layer.
struct PickLayers {
  LayerState state;
  const RowSummary* rows;
  Label* labels;
  double* undecided;  ///< 1 if the feature's activity is spread over layers; NaN if it diverged.

  static constexpr float decided_share = 0.97F;

  [[nodiscard]] SYNCLINE_HD Index count() const { return state.size; }

  SYNCLINE_HD void operator()(Index r) const {
    Label best = 0;
    float peak = 0;
    float total = 0;
    for (Label a = 0; a < state.layers; ++a) {
      const float x = state.activity.at(a, r);
      total += x;
      best = x > peak ? a : best;
      peak = std::max(peak, x);
    }
    labels[r] = best < state.figure_layers ? best : ground_label;
    undecided[r] = peak < decided_share * total && rows[r].attraction > 0 ? 1 : 0;
    if (!std::isfinite(total)) undecided[r] = std::numeric_limits<double>::quiet_NaN();
  }
};

}  // namespace syncline::detail
