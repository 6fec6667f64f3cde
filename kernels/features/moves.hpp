#pragma once

// The kernels that choose, move and cut feature vectors.

#include <cstdint>

#include "kernels/features/projection.hpp"
#include "kernels/features/rows.hpp"
#include "kernels/grouping/members.hpp"

namespace syncline::detail {

/// Replaces positions in a list by the features there.
struct LookUpFeatures {
  FeatureList list;
  Index size;
  std::int32_t* positions;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index i) const {
    positions[i] = static_cast<std::int32_t>(list[positions[i]]);
  }
};

struct MarkGround {
  Index size;
  const Label* labels;
  std::uint8_t* marks;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }
  SYNCLINE_HD void operator()(Index r) const { marks[r] = labels[r] == ground_label ? 1 : 0; }
};

/// How much a label's sums have changed.
struct Drift {
  float along = 0;  ///< The length of the change of v.
  float level = 0;  ///< The change of the support of a feature with the usual bias and no v.
  float mass = 0;

  /// The most that the support of such a feature can have changed.
  [[nodiscard]] SYNCLINE_HD float bound(float length, float unusual_bias) const {
    return (along * length) + level + (mass * unusual_bias);
  }
};

/// Takes the drift from each feature's margin, and marks those that have none left.
struct SpendMargins {
  FeatureRows rows;
  const Label* labels;
  const Drift* drifts;  ///< By label. If null, all features are marked.
  Drift largest;
  float usual_bias;
  float* margins;
  std::uint8_t* pending;

  [[nodiscard]] SYNCLINE_HD Index count() const { return rows.size; }

  SYNCLINE_HD void operator()(Index r) const {
    // A group of one was tried as a feature already.
    const bool is_lone_group = rows.masses != nullptr && rows.masses[r] <= 1;
    if (drifts == nullptr || is_lone_group) {
      pending[r] = is_lone_group ? 0 : 1;
      return;
    }
    const float bias = rows.biases[r];
    const float self = rows.masses != nullptr ? rows.selves[r] / static_cast<float>(rows.masses[r])
                                              : rows.selves[r];
    const float length = std::sqrt(std::max(0.0F, self - (2 * bias)));
    const float unusual = std::fabs(bias - usual_bias);
    const float own = labels[r] != ground_label ? drifts[labels[r]].bound(length, unusual) : 0;
    margins[r] -= own + largest.bound(length, unusual);
    pending[r] = margins[r] < 0 ? 1 : 0;
  }
};

/// Lists the present and the best label of some features.
struct ListMoves {
  FeatureList movers;
  const Label* labels;
  const Standing* standings;
  Label* sources;
  Label* targets;

  [[nodiscard]] SYNCLINE_HD Index count() const { return movers.size; }

  SYNCLINE_HD void operator()(Index i) const {
    sources[i] = labels[movers[i]];
    targets[i] = standings[movers[i]].label;
  }
};

struct SetLabels {
  FeatureList features;
  const Label* values;  ///< One for each listed feature.
  Label offset;         ///< Added to all but the ground.
  Label* labels;

  [[nodiscard]] SYNCLINE_HD Index count() const { return features.size; }

  SYNCLINE_HD void operator()(Index i) const {
    labels[features[i]] = values[i] == ground_label ? ground_label : values[i] + offset;
  }
};

/// Cuts each group a in two: label 2a for a pivot and those it attracts, 2a + 1 for the
/// rest.
struct CutFeatures {
  FeatureRows rows;
  Members members;
  const float* pivots;    ///< A row of terms for each label.
  const Segment* places;  ///< Of each among the members, unless another rank has it.
  Label* labels;
  std::int32_t* any_cut;

  [[nodiscard]] SYNCLINE_HD Index count() const { return rows.size; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index r) const {
    const Label label = labels[r];
    if (label == ground_label) return;
    const float* pivot = pivots + (label * rows.terms());
    const float dot = rows.visit(r, [&](const auto* row) {
      return sum_terms<float>(team, rows.dimensions, [&](Index k) {
        return FeatureRows::centred(row[k], rows.scales[r], rows.centre[k]) * pivot[k];
      });
    });
    if (team.lane != 0) return;
    const Range place = places[label].positions;
    const bool is_pivot = !place.empty() && members.order[place.begin] == r;
    const bool stays = is_pivot || dot + rows.biases[r] + pivot[rows.dimensions] > 0;
    labels[r] = (2 * label) + (stays ? 0 : 1);
    if (!stays && atomic_read(*any_cut) == 0) atomic_write(*any_cut, 1);
  }
};

}  // namespace syncline::detail
