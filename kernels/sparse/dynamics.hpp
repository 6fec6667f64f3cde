#pragma once

// The oscillators' sweep and the CLM's field on a sparse interaction.

#include <array>

#include "kernels/grouping/layers.hpp"
#include "kernels/grouping/oscillators.hpp"
#include "kernels/sparse/gather.hpp"
#include "kernels/sparse/graph.hpp"

namespace syncline::detail {

/// For each label, the sums over its members of their mass times 1, cos and sin of their phase.
struct LabelPhasors {
  double* plain = nullptr;  ///< Null where there is no repulsion.
  double* cos = nullptr;
  double* sin = nullptr;
};

struct SumPhasors {
  Graph graph;
  OscillatorSweep sweep;
  LabelPhasors sums;

  [[nodiscard]] SYNCLINE_HD Index count() const { return sweep.members.label_count; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index label) const {
    const Range positions = sweep.members.of(label);
    std::array<double, 3> mine{};
    for (Index p = positions.begin + team.lane; p < positions.end; p += Team::size) {
      const Index r = sweep.members.order[p];
      const double mass = graph.mass(r);
      mine[0] += mass;
      mine[1] += mass * sweep.phasors[r].cos;
      mine[2] += mass * sweep.phasors[r].sin;
    }
    for (double& sum : mine) sum = team_sum(team, sum);
    if (team.lane != 0) return;
    sums.plain[label] = mine[0];
    sums.cos[label] = mine[1];
    sums.sin[label] = mine[2];
  }
};

/// Tallies the labels of each feature's neighbours. No other label can attract it.
struct SweepGraph {
  using Value = PhaseSums;

  Graph graph;
  OscillatorSweep sweep;
  LabelPhasors by_label;
  double total_cos;
  double total_sin;

  [[nodiscard]] SYNCLINE_HD Index count() const { return graph.size; }
  [[nodiscard]] SYNCLINE_HD Index length(Index r) const { return graph.row(r).size(); }
  [[nodiscard]] Index longest() const { return graph.longest_row; }

  /// What the uniform repulsion adds to the sums of feature r over a label.
  [[nodiscard]] SYNCLINE_HD PhaseSums repulsion(Index r, Label label) const {
    if (by_label.plain == nullptr) return {};
    const double self = label == sweep.labels[r] ? graph.mass(r) : 0;
    const auto share = [&](double sum, double own) {
      return static_cast<float>(graph.toll(r) * ((self * own) - sum));
    };
    return {.plain = share(by_label.plain[label], 1),
            .cos = share(by_label.cos[label], sweep.phasors[r].cos),
            .sin = share(by_label.sin[label], sweep.phasors[r].sin)};
  }

  template <class Team, class Sums>
  SYNCLINE_HD void operator()(const Team& team, Sums& sums, Index r) const {
    gather(team, sums, graph.row(r), [&](Index p) {
      const float weight = graph.weights[p];
      const Phasor other = sweep.phasors[graph.columns[p]];
      return Labelled<PhaseSums>{
          .label = sweep.labels[graph.columns[p]],
          .value = {.plain = weight, .cos = weight * other.cos, .sin = weight * other.sin}};
    });

    const Label own = sweep.labels[r];
    const Phasor phasor = sweep.phasors[r];
    TallyShare share;
    for (int k = team.lane; k < sums.size(); k += Team::size) {
      auto [label, sum] = sums[k];
      if (label != own && by_label.plain != nullptr) {
        const PhaseSums crowding = repulsion(r, label);
        sum += crowding;
        share.own.torque -= crowding.torque(phasor);  // All labels' is added below.
      }
      share.add(label, label == own, sum, phasor);
    }
    Tally tally = share.of_team(team);
    const PhaseSums crowding = repulsion(r, own);
    tally.support += crowding.plain;
    tally.own_score += crowding.score(phasor);
    tally.torque -=
        static_cast<float>(graph.toll(r) * ((phasor.cos * total_sin) - (phasor.sin * total_cos)));
    if (team.lane == 0) sweep.tallies[r] = tally;
  }
};

/// The sum of mass times activity in each layer.
struct WeighLayers {
  Graph graph;
  LayerTable activity;
  Label layers;
  double* totals;

  [[nodiscard]] SYNCLINE_HD Index count() const { return layers; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index layer) const {
    double sum = 0;
    for (Index r = team.lane; r < graph.size; r += Team::size) {
      sum += graph.mass(r) * static_cast<double>(activity.at(layer, r));
    }
    sum = team_sum(team, sum);
    if (team.lane == 0) totals[layer] = sum;
  }
};

/// The lateral field of some features, for a few layers with each reading of a row.
struct GraphField {
  static constexpr int bundle = 8;

  Graph graph;
  LayerTable activity;
  Label layers;
  const double* totals;
  Range features;
  LayerTable field;

  [[nodiscard]] SYNCLINE_HD Index count() const {
    return features.size() * ceil_div(layers, bundle);
  }

  SYNCLINE_HD void operator()(Index i) const {
    const Index r = features.begin + (i % features.size());
    const Index first = i / features.size() * bundle;
    std::array<const float*, bundle> rows;
    for (int k = 0; k < bundle; ++k)
      rows[k] = &activity.at(std::min<Index>(first + k, layers - 1), 0);
    std::array<float, bundle> sums{};
    const Range entries = graph.row(r);
    for (Index p = entries.begin; p < entries.end; ++p) {
      for (int k = 0; k < bundle; ++k) sums[k] += graph.weights[p] * rows[k][graph.columns[p]];
    }
    for (int k = 0; k < bundle; ++k) {
      if (first + k >= layers) break;
      const double others = totals[first + k] - (graph.mass(r) * static_cast<double>(rows[k][r]));
      field.at(first + k, r) = sums[k] - static_cast<float>(graph.toll(r) * others);
    }
  }
};

}  // namespace syncline::detail
