#pragma once

// The product of many features with a few groups, and the kernels that use its rows at once.

#include <cstdint>
#include <limits>

#include "kernels/features/rows.hpp"
#include "kernels/grouping/layers.hpp"
#include "kernels/grouping/oscillators.hpp"
#include "kernels/leader.hpp"

namespace syncline::detail {

/// The terms of some features times a matrix of factors, which has a row for each term.
struct Projection {
  FeatureRows rows;
  FeatureList features;
  const float* factors;
  Index columns;
};

/// Calls `use(team, i, r, products)` for the i-th listed feature r. The product is never whole in
/// memory.
template <class Use>
struct Project {
  Projection projection;
  Use use;
};

/// Writes the product as a matrix.
struct StoreProducts {
  float* target;
  Index stride;
  Index columns;

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i, Index /*r*/, const float* products) const {
    for (Index c = team.lane; c < columns; c += Team::size) target[(i * stride) + c] = products[c];
  }
};

/// Estimates each row's summary from its f with a sample, whose features stand for `weight` each.
struct SummarizeProducts {
  const std::int32_t* sample;
  Index columns;
  float weight;
  RowSummary* rows;

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index /*i*/, Index r, const float* products) const {
    const auto entry = [&](Index c) { return sample[c] == r ? 0 : products[c]; };
    const auto strength =
        sum_terms<float>(team, columns, [&](Index c) { return std::fabs(entry(c)); });
    const auto attraction =
        sum_terms<float>(team, columns, [&](Index c) { return std::max(entry(c), 0.0F); });
    if (team.lane == 0)
      rows[r] = {.strength = weight * strength, .attraction = weight * attraction};
  }
};

/// The CLM's field, from the product with each layer's weighted sum.
struct StoreField {
  const float* selves;
  LayerTable activity;
  Label layers;
  LayerTable field;

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index /*i*/, Index r, const float* products) const {
    for (Label a = team.lane; a < layers; a += Team::size) {
      field.at(a, r) = products[a] - (selves[r] * activity.at(a, r));
    }
  }
};

/// The oscillators' tallies. Each label that has members gives three columns: its sums with 1, cos
/// and sin.
struct TallyProducts {
  const float* selves;
  OscillatorSweep sweep;
  const Label* labels;
  Index label_count;

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index /*i*/, Index r, const float* products) const {
    const Label own = sweep.labels[r];
    const Phasor phasor = sweep.phasors[r];
    TallyShare share;
    for (Index k = team.lane; k < label_count; k += Team::size) {
      const bool is_own = labels[k] == own;
      // What is left of a feature's f with itself is rounding, and must not break a tie.
      if (is_own && sweep.members.of(own).size() == 1) continue;
      const float self = is_own ? selves[r] : 0;
      share.add(labels[k], is_own,
                {.plain = products[3 * k] - self,
                 .cos = products[(3 * k) + 1] - (self * phasor.cos),
                 .sin = products[(3 * k) + 2] - (self * phasor.sin)},
                phasor);
    }
    const Tally tally = share.of_team(team);
    if (team.lane == 0) sweep.tallies[r] = tally;
  }
};

/// The best that a feature has been offered, and the most that anything else could be worth.
struct Standing {
  Label label;
  float best;
  float second;

  SYNCLINE_HD void consider(Label other, float support) {
    if (support <= second) return;
    second = std::min(best, support);
    label = support > best ? other : label;
    best = std::max(best, support);
  }
};

/// Ranks a panel of labels for each feature. Larger groups come in earlier panels, so most features
/// can tell that no later one will matter.
struct RankProducts {
  const float* selves;
  const Label* own_labels;
  const Label* labels;   ///< Of the columns.
  const float* bonuses;  ///< What each column's own members add, so that rounding moves none.
  Index columns;
  bool is_first;
  float alone;  ///< What leaving every group is worth.
  float reach;  ///< The most that a later label can offer.
  Standing* standings;
  std::uint8_t* pending;  ///< Stays set if later panels matter.
  std::uint8_t* moving;   ///< Else this is set if the feature has a better label,
  float* margins;         ///< and this to how far the sums must drift before it can have one.

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index /*i*/, Index r, const float* products) const {
    const Label own = own_labels[r];
    constexpr float none = std::numeric_limits<float>::lowest();
    Standing standing =
        is_first ? Standing{.label = ground_label, .best = alone, .second = none} : standings[r];
    Standing mine{.label = ground_label, .best = standing.second, .second = standing.second};
    for (Index c = team.lane; c < columns; c += Team::size) {
      float support = products[c];
      if (labels[c] == own) support += bonuses[c] - selves[r];
      if (support > alone || own == ground_label) mine.consider(labels[c], support);
    }
    const auto first = Leader<float>{.score = mine.best, .label = mine.label}.of_team(team);
    const float second = team_max(team, mine.label == first.label ? mine.second : mine.best);
    if (team.lane != 0) return;
    standing.consider(first.label, first.score);
    standing.second = std::max(standing.second, second);
    standings[r] = standing;
    if (standing.best < reach) return;
    pending[r] = 0;
    moving[r] = standing.label != own ? 1 : 0;
    margins[r] = standing.label != own ? -1 : standing.best - std::max(standing.second, reach);
  }
};

}  // namespace syncline::detail
