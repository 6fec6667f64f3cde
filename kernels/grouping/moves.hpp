#pragma once

// The kernels that move single features between groups, many at once, without losing support.

#include <cstdint>
#include <limits>

#include "kernels/grouping/matrix.hpp"
#include "kernels/grouping/members.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {

/// For each label and feature, the sum of f between the feature and the label's other members.
/// In float64, so that a huge entry which comes and goes does not wipe out the small ones.
struct SupportTable {
  double* data = nullptr;
  Index stride = 0;
  Index first = 0;  ///< The first feature that it holds.

  [[nodiscard]] SYNCLINE_HD double& at(Index label, Index feature) const {
    return data[(label * stride) + feature - first];
  }
};

/// Adds `sign` times the matrix rows of each label's members to that label's row of the table.
struct AddRows {
  DenseMatrix matrix;
  Members members;
  double sign;
  SupportTable table;
};

/// The move of each feature. One that stays has neither a source nor a target, and no gain.
struct Moves {
  Label* sources;
  Label* targets;
  double* gains;

  SYNCLINE_HD void drop(Index r) const {
    sources[r] = ground_label;
    targets[r] = ground_label;
  }
};

/// Finds each feature's best move, as if it were the only one.
struct ProposeMoves {
  Range features;
  Members members;
  const Label* labels;
  SupportTable table;
  /// What a feature is worth in the ground. At 0 the ground is closed: none enters or leaves.
  double ground_worth;
  RandomStream random;
  Moves moves;
  // These four count from the first of the features.
  double* half_support;
  double* grounded;  ///< 1 if the feature is in the ground.
  double* moving;    ///< 1 if it has a move.
  double* homeless;  ///< 1 if it would be best off alone, but no label is free.

  [[nodiscard]] SYNCLINE_HD Index count() const { return features.size(); }

  /// The best other label that has members; the lowest on a tie.
  struct Rival {
    double support = -std::numeric_limits<double>::infinity();
    Index label = ground_label;

    SYNCLINE_HD void consider(Index other, Index own, double other_support) {
      const bool leads = other != own && other_support > support;
      support = leads ? other_support : support;
      label = leads ? other : label;
    }
  };

  SYNCLINE_HD void operator()(Index i) const {
    const Index r = features.begin + i;
    Rival rival;
    for (Label label = 0; label < members.label_count; ++label) {
      if (!members.of(label).empty()) rival.consider(label, labels[r], table.at(label, r));
    }
    decide(r, rival);
  }

  SYNCLINE_HD void decide(Index r, const Rival& rival) const {
    const Index i = r - features.begin;
    const Label own = labels[r];
    const bool in_ground = own == ground_label;
    const bool alone = !in_ground && members.of(own).size() == 1;
    const double support = in_ground || alone ? 0 : table.at(own, r);
    const double present = in_ground ? ground_worth : support;

    const bool lured = rival.support > present && (!in_ground || ground_worth > 0);
    Label best = lured ? static_cast<Label>(rival.label) : own;
    double best_worth = lured ? rival.support : present;
    homeless[i] = 0;
    if (best_worth < ground_worth) {
      Draws draws = random.at(r);
      const Label refuge = ground_worth > 0 ? ground_label : members.pick_empty(draws);
      if (ground_worth > 0 || refuge != ground_label) {
        best = refuge;
        best_worth = ground_worth;
      } else {
        homeless[i] = 1;
      }
    }

    moves.sources[r] = own;
    moves.targets[r] = best;
    moves.gains[r] = best_worth - present;
    if (best == own) moves.drop(r);
    half_support[i] = 0.5 * support;
    grounded[i] = in_ground ? 1 : 0;
    moving[i] = best != own ? 1 : 0;
  }
};

/// Finds the most that the better ones of the proposed moves could take from the gain of each.
struct WeighRisks {
  DenseMatrix matrix;
  Members leaving;  ///< The proposals by source.
  Members joining;  ///< The proposals by target.
  Moves moves;
  double* risks;

  [[nodiscard]] SYNCLINE_HD Index count() const { return matrix.size; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index r) const {
    double risk = 0;
    if (moves.gains[r] > 0) {
      const Label source = moves.sources[r];
      const Label target = moves.targets[r];
      // A pair that leaves or joins together adds its f to the two gains; one that crosses takes
      // it.
      risk = team_sum(team, worst_case(team, r, leaving, source, 1) +
                                worst_case(team, r, joining, target, 1) +
                                worst_case(team, r, leaving, target, -1) +
                                worst_case(team, r, joining, source, -1));
    }
    if (team.lane == 0) risks[r] = risk;
  }

  /// This lane's part of what the better moves in one list could take from the gain of r.
  template <class Team>
  [[nodiscard]] SYNCLINE_HD double worst_case(const Team& team, Index r, const Members& others,
                                              Label label, float sign) const {
    const Range positions = others.of(label, matrix.columns);
    double loss = 0;
    for (Index p = positions.begin + team.lane; p < positions.end; p += Team::size) {
      const Index s = others.order[p];
      if (moves.gains[s] > moves.gains[r] || (moves.gains[s] == moves.gains[r] && s < r)) {
        loss += std::min(0.0F, sign * matrix.at(r, s));
      }
    }
    return loss;
  }
};

/// Makes the moves that gain whichever of the better ones are made too. So the moves together gain,
/// and the best of all is always among them.
struct AcceptMoves {
  Index size;
  const double* risks;
  Moves moves;  ///< Loses the sources and targets of the moves that are not made.
  Label* labels;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    if (moves.gains[r] <= 0) return;
    if (moves.gains[r] + risks[r] > 0) {
      labels[r] = moves.targets[r];
    } else {
      moves.drop(r);
    }
  }
};

/// Half of each feature's sum of f over its group, without a table.
struct MeasureSupport {
  DenseMatrix matrix;
  Members members;
  const Label* labels;
  double* half_support;

  [[nodiscard]] SYNCLINE_HD Index count() const { return matrix.size; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index r) const {
    const Range positions = members.of(labels[r], matrix.columns);
    double sum = 0;
    for (Index p = positions.begin + team.lane; p < positions.end; p += Team::size) {
      sum += matrix.at(r, members.order[p]);
    }
    sum = team_sum(team, sum);
    if (team.lane == 0) half_support[r] = 0.5 * sum;
  }
};

}  // namespace syncline::detail
