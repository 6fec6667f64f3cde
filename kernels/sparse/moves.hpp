#pragma once

// The kernels that move features of a sparse interaction, many at once, without losing support.
// A round looks only at the features whose surroundings have changed.

#include <cstdint>

#include "kernels/leader.hpp"
#include "kernels/random.hpp"
#include "kernels/sparse/gather.hpp"
#include "kernels/sparse/graph.hpp"

namespace syncline::detail {

struct alignas(16) GraphMove {
  Label source;
  Label target;
  float gain;
  std::int32_t round;  ///< The move is void in any other round.
};

/// The masses that want to join and to leave a label in one round.
struct Traffic {
  std::int32_t joining;
  std::int32_t leaving;
};

/// What the kernels of one round share.
struct MoveRound {
  Graph graph;
  GraphGroups groups;
  const std::int32_t* features;  ///< Those to look at.
  Index feature_count;
  std::int32_t number;  ///< From 1.
  std::uint64_t key;    ///< For its random numbers.
  GraphMove* moves;
  std::uint8_t* stirred;  ///< Marks the features for the next round.
  /// Feature r has the label `first_refuge + r` to be alone in, once.
  Label first_refuge;
  std::uint8_t* refuge_used;

  SYNCLINE_HD void count_in(Traffic* traffic, Index r) const {
    const GraphMove move = moves[r];
    if (move.source != ground_label) atomic_add(traffic[move.source].leaving, graph.mass(r));
    if (move.target != ground_label) atomic_add(traffic[move.target].joining, graph.mass(r));
  }

  /// The mass of the others that leave or join with feature r.
  [[nodiscard]] SYNCLINE_HD double company(const Traffic* traffic, Index r) const {
    const GraphMove move = moves[r];
    double mass = 0;
    if (move.source != ground_label) mass += traffic[move.source].leaving - graph.mass(r);
    if (move.target != ground_label) mass += traffic[move.target].joining - graph.mass(r);
    return mass;
  }
};

/// Finds each feature's best move, as if it were the only one.
struct ProposeGraphMoves {
  using Value = double;

  MoveRound round;
  /// What a feature is worth in the ground. At 0 the ground is closed: none enters or leaves.
  double ground_worth;
  /// Lets a feature lose this much on average, times the root of its mass.
  float temperature;
  Traffic* wishes;        ///< Null where there is no repulsion.
  std::int32_t* trapped;  ///< Set if a feature would be best off alone, but has used its refuge.

  /// Noise seldom passes this many times the temperature.
  static constexpr float reach_of_noise = 6;

  [[nodiscard]] SYNCLINE_HD Index count() const { return round.feature_count; }
  [[nodiscard]] SYNCLINE_HD Index length(Index i) const {
    return round.graph.row(round.features[i]).size();
  }
  [[nodiscard]] Index longest() const { return round.graph.longest_row; }

  template <class Team, class Sums>
  SYNCLINE_HD void operator()(const Team& team, Sums& sums, Index i) const {
    const Graph& graph = round.graph;
    const Label* labels = round.groups.labels;
    const Index r = round.features[i];
    const Label own = labels[r];
    if (team.lane == 0) round.stirred[r] = 0;
    if (own == ground_label && ground_worth == 0) return;

    const Range entries = graph.row(r);
    const float heat =
        temperature > 0 ? temperature * std::sqrt(static_cast<float>(graph.mass(r))) : 0;
    const double toll = own == ground_label ? 0 : round.groups.toll(graph, r, own);
    // Most features have more in their group than all other attractions together.
    double lead = 0;
    for (Index p = entries.begin + team.lane; p < entries.end; p += Team::size) {
      const float weight = graph.weights[p];
      lead +=
          blend(labels[graph.columns[p]] == own, weight, blend(float_bits(weight) > 0, -weight, 0));
    }
    lead = team_sum(team, lead) - toll - ground_worth;
    if (own != ground_label && lead >= reach_of_noise * heat) return;

    gather(team, sums, entries, [&](Index p) {
      return Labelled<double>{.label = labels[graph.columns[p]], .value = graph.weights[p]};
    });
    double inside = 0;
    Leader<double> rival;
    for (int k = team.lane; k < sums.size(); k += Team::size) {
      const auto [label, sum] = sums[k];
      if (label == own) {
        inside = sum;
      } else {
        rival.consider(label, sum - round.groups.toll(graph, r, label));
      }
    }
    inside = team_sum(team, inside);
    rival = rival.of_team(team);
    if (team.lane != 0) return;
    const double present = own == ground_label ? ground_worth : inside - toll;
    const double within_reach = present - (reach_of_noise * heat);
    if (heat > 0 && rival.score > within_reach) round.stirred[r] = 1;
    decide(r, present, rival, heat, 1e-12 * (std::fabs(present) + toll));
  }

  SYNCLINE_HD void decide(Index r, double present, Leader<double> best, float heat,
                          double rounding) const {
    if (best.score < ground_worth && present < ground_worth) {
      if (ground_worth > 0 || round.refuge_used[r] == 0) {
        const Label refuge = round.first_refuge + static_cast<Label>(r);
        best = {.score = ground_worth, .label = ground_worth > 0 ? ground_label : refuge};
      } else {
        atomic_write(*trapped, 1);
      }
    }
    const double noise = heat > 0 ? heat * quick_exponential(round.key + r) : 0;
    const double gain = best.score - present + noise;
    if (gain <= rounding) return;
    round.moves[r] = {.source = round.groups.labels[r],
                      .target = best.label,
                      .gain = static_cast<float>(gain),
                      .round = round.number};
    round.stirred[r] = 1;
    if (wishes != nullptr) round.count_in(wishes, r);
  }
};

/// Under a uniform repulsion, features that move together cost each other. This holds back so many
/// of each crowd that the rest can expect to gain.
struct ThinGraphMoves {
  MoveRound round;
  const Traffic* wishes;
  Traffic* traffic;

  [[nodiscard]] SYNCLINE_HD Index count() const { return round.feature_count; }

  SYNCLINE_HD void operator()(Index i) const {
    const Index r = round.features[i];
    if (round.moves[r].round != round.number) return;
    const double affordable = round.moves[r].gain / round.graph.toll(r);
    const double mass = round.graph.mass(r);
    const double chance = (affordable + mass) / (round.company(wishes, r) + mass);
    if (quick_bits(~round.key + r) * 0x1p-32 < chance) {
      round.count_in(traffic, r);
    } else {
      round.moves[r].gain = 0;
    }
  }
};

/// Makes the proposed moves that gain whichever of the better ones are made too.
struct AcceptGraphMoves {
  MoveRound round;
  const Traffic* traffic;  ///< Null where there is no repulsion.
  std::int32_t* any_moved;

  [[nodiscard]] SYNCLINE_HD Index count() const { return round.feature_count; }

  SYNCLINE_HD void operator()(Index i) const {
    const Graph& graph = round.graph;
    const Index r = round.features[i];
    const GraphMove move = round.moves[r];
    if (move.round != round.number || move.gain <= 0) return;
    const Range entries = graph.row(r);
    // Each of two features that move together bears half of their repulsion.
    double gain =
        move.gain - (traffic != nullptr ? graph.toll(r) * round.company(traffic, r) / 2 : 0);
    for (Index p = entries.begin; p < entries.end; ++p) {
      const Index s = graph.columns[p];
      const GraphMove other = round.moves[s];
      if (other.round == round.number && precedes(s, other, r, move)) {
        gain += std::min(0.0F, interference(move, other) * graph.weights[p]);
      }
    }
    if (gain <= 0) return;

    round.groups.labels[r] = move.target;
    if (move.target == round.first_refuge + r) round.refuge_used[r] = 1;
    if (std::int32_t* masses = round.groups.label_masses; masses != nullptr) {
      if (move.source != ground_label) atomic_add(masses[move.source], -graph.mass(r));
      if (move.target != ground_label) atomic_add(masses[move.target], graph.mass(r));
    }
    for (Index p = entries.begin; p < entries.end; ++p) {
      atomic_write(round.stirred[graph.columns[p]], 1);
    }
    if (atomic_read(*any_moved) == 0) atomic_write(*any_moved, 1);
  }

  /// Ties go by chance: in the order of the features, a whole row of pixels would wait in line.
  [[nodiscard]] SYNCLINE_HD bool precedes(Index s, const GraphMove& other, Index r,
                                          const GraphMove& move) const {
    if (other.gain != move.gain) return other.gain > move.gain;
    const std::uint32_t theirs = quick_bits(round.key - s);
    const std::uint32_t mine = quick_bits(round.key - r);
    return theirs != mine ? theirs < mine : s < r;
  }

  /// A pair that leaves or joins together adds its f to the two gains; one that crosses takes it.
  SYNCLINE_HD static float interference(const GraphMove& a, const GraphMove& b) {
    const auto same = [](Label x, Label y) { return x == y && x != ground_label ? 1.0F : 0.0F; };
    return same(a.source, b.source) + same(a.target, b.target) - same(a.source, b.target) -
           same(a.target, b.source);
  }
};

/// Clears what a round has counted.
struct ClearTraffic {
  MoveRound round;
  Traffic* wishes;
  Traffic* traffic;

  [[nodiscard]] SYNCLINE_HD Index count() const { return round.feature_count; }

  SYNCLINE_HD void operator()(Index i) const {
    const GraphMove move = round.moves[round.features[i]];
    if (move.round != round.number) return;
    clear(wishes, move);
    clear(traffic, move);
  }

  SYNCLINE_HD static void clear(Traffic* counts, const GraphMove& move) {
    if (move.source != ground_label) atomic_write(counts[move.source].leaving, 0);
    if (move.target != ground_label) atomic_write(counts[move.target].joining, 0);
  }
};

}  // namespace syncline::detail
