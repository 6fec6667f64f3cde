#pragma once

// The kernels of the Kuramoto network.

#include <cstdint>
#include <limits>
#include <numbers>

#include "kernels/grouping/matrix.hpp"
#include "kernels/grouping/members.hpp"
#include "kernels/leader.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {

struct alignas(8) Phasor {
  float cos;
  float sin;
};

/// The oscillators' state. The phasors spare the sweep its sines.
struct OscillatorState {
  Index size;
  Label* labels;
  float* phases;
  Phasor* phasors;

  SYNCLINE_HD void set_phase(Index r, double phase) const {
    constexpr double turn = 2 * std::numbers::pi;
    const auto wrapped = static_cast<float>(phase - (turn * std::floor(phase / turn)));
    phases[r] = wrapped;
    phasors[r] = {.cos = std::cos(wrapped), .sin = std::sin(wrapped)};
  }
};

/// For a feature r, the sums over some features s of f[s][r] times 1, cos and sin of phase[s].
/// By the angle-sum identities these three give both equations of the network.
struct PhaseSums {
  float plain = 0;
  float cos = 0;
  float sin = 0;

  SYNCLINE_HD PhaseSums& operator+=(const PhaseSums& other) {
    plain += other.plain;
    cos += other.cos;
    sin += other.sin;
    return *this;
  }

  [[nodiscard]] SYNCLINE_HD float score(Phasor own) const {
    return 0.5F * (plain + (own.cos * cos) + (own.sin * sin));
  }
  [[nodiscard]] SYNCLINE_HD float torque(Phasor own) const {
    return (own.cos * sin) - (own.sin * cos);
  }
};

/// What a sweep has found out about one feature.
struct Tally {
  float torque = 0;
  float support = 0;  ///< The sum of f over the other features with its label.
  float own_score = 0;
  float rival_score = -std::numeric_limits<float>::infinity();
  Label rival = ground_label;  ///< The best other label that has members; the lowest on a tie.

  /// Takes the whole score of the next label.
  SYNCLINE_HD void rank(Label label, bool is_own, float score) {
    const bool leads = !is_own && score > rival_score;
    own_score = is_own ? score : own_score;
    rival_score = leads ? score : rival_score;
    rival = leads ? label : rival;
  }
};

/// One member's share of a tally that a team makes, from labels in any order.
struct TallyShare {
  Tally own{};
  Leader<float> rival{};

  SYNCLINE_HD void add(Label label, bool is_own, const PhaseSums& sums, Phasor phasor) {
    own.torque += sums.torque(phasor);
    if (is_own) {
      own.support = sums.plain;
      own.own_score = sums.score(phasor);
    } else {
      rival.consider(label, sums.score(phasor));
    }
  }

  template <class Team>
  [[nodiscard]] SYNCLINE_HD Tally of_team(const Team& team) const {
    const Leader<float> best = rival.of_team(team);
    return {.torque = team_sum(team, own.torque),
            .support = team_sum(team, own.support),
            .own_score = team_sum(team, own.own_score),
            .rival_score = best.score,
            .rival = best.label};
  }
};

/// What a step needs of its one pass over f: a tally for each feature.
struct OscillatorSweep {
  Members members;
  const Label* labels;
  const Phasor* phasors;
  Tally* tallies;
};

/// The pass over a dense matrix. It visits the rows by label while each lane owns some columns.
/// Since f is symmetric, every read is contiguous and nothing is scattered.
struct SweepOscillators : OscillatorSweep {
  DenseMatrix matrix;
};

/// Starts the features of a given group in step, and the others at random.
struct SeedOscillators {
  OscillatorState state;
  Label label_count;
  const Label* given;  ///< May be null.
  Label given_count;
  bool one_each;  ///< Whether a feature without a group gets a label of its own.
  RandomStream random;

  [[nodiscard]] SYNCLINE_HD Index count() const { return state.size; }

  SYNCLINE_HD void operator()(Index r) const {
    const bool known = given != nullptr && given[r] != ground_label;
    Draws draws = random.at(known ? state.size + given[r] : r);
    const Label drawn = given_count + draws.below(label_count - given_count);
    const Label unknown = one_each ? given_count + static_cast<Label>(r) : drawn;
    state.labels[r] = known ? given[r] : unknown;
    state.set_phase(r, 2 * std::numbers::pi * draws.uniform());
  }
};

/// Wraps phases that the caller has set, and derives their phasors.
struct AdoptPhases {
  OscillatorState state;

  [[nodiscard]] SYNCLINE_HD Index count() const { return state.size; }
  SYNCLINE_HD void operator()(Index r) const { state.set_phase(r, state.phases[r]); }
};

/// Finds the label with the best score. A label without members scores 0.
struct ChooseLabels {
  Index size;
  Members members;
  const Label* labels;
  const Tally* tallies;
  const RowSummary* rows;
  RandomStream random;
  Label* wanted;
  std::int32_t* applicants;  ///< Per label, counted up from zero.
  double* half_support;
  double* restless;  ///< 1 if the feature wants another label.
  double* homeless;  ///< 1 if every label repels it, though some feature attracts it.

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    const Tally tally = tallies[r];
    Label best = tally.rival_score > tally.own_score ? tally.rival : labels[r];
    bool repelled = false;
    if (tally.own_score < 0 && tally.rival_score <= 0) {
      Draws draws = random.at(r);
      const Label empty = members.pick_empty(draws);
      repelled = empty == ground_label;
      if (!repelled) best = empty;
    }
    wanted[r] = best;
    if (best != labels[r]) atomic_increment(applicants[best]);
    half_support[r] = 0.5 * tally.support;
    restless[r] = best != labels[r] ? 1 : 0;
    homeless[r] = repelled && rows[r].attraction > 0 ? 1 : 0;
  }
};

/// Takes the Euler step of the phases, and gives features the labels they want.
struct AdvanceOscillators {
  OscillatorState state;
  const Tally* tallies;
  const RowSummary* rows;
  const Label* wanted;
  double time_step;
  double base_frequency;
  double coupling;
  bool divide_by_strength;
  /// If not set, every label is updated and the members below are unused.
  bool throttled;
  float update_share;
  Members members;
  const std::int32_t* applicants;
  RandomStream random;

  [[nodiscard]] SYNCLINE_HD Index count() const { return state.size; }

  SYNCLINE_HD void operator()(Index r) const {
    const Label label = state.labels[r];
    const double divisor = divide_by_strength && rows[r].strength > 0 ? rows[r].strength : 1;
    const double velocity = (label * base_frequency) + (coupling * tallies[r].torque / divisor);
    state.set_phase(r, state.phases[r] + (time_step * velocity));
    if (wanted[r] != label && (!throttled || random.at(r).uniform() < admission(wanted[r]))) {
      state.labels[r] = wanted[r];
    }
  }

  /// The chance of getting into a label. It lets the label about double at most: where repulsion
  /// prevails, everyone would else crowd into the smallest label at once, step after step.
  [[nodiscard]] SYNCLINE_HD float admission(Label label) const {
    const float mean_size =
        static_cast<float>(state.size) / static_cast<float>(members.label_count);
    const float room = std::max(static_cast<float>(members.of(label).size()), mean_size);
    return std::min(update_share, room / static_cast<float>(applicants[label]));
  }
};

}  // namespace syncline::detail
