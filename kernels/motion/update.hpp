#pragma once

// From weighted policies to the next mean and covariance.

#include "kernels/motion/ranking.hpp"
#include "kernels/motion/rollouts.hpp"

namespace syncline::detail {

/// What the kernels here read.
struct WeightedPolicies {
  Policies batch;
  const float* weights;
  const double* totals;
  float* mean;  ///< [joint][parameter]

  /// The reciprocal of a row's weights. It is 0 if all failed or all are equal, so nothing moves.
  [[nodiscard]] SYNCLINE_HD double share(Index row) const {
    double total = 0;
    for (Index c = 0; c < batch.chunks(); ++c) total += totals[(row * batch.chunks()) + c];
    return total > 0 && total < static_cast<double>(batch.members.size()) ? 1 / total : 0;
  }

  /// The sum of `term(rollout)` times its weight.
  template <class Team, class Term>
  [[nodiscard]] SYNCLINE_HD float sum(const Team& team, Index row, Index chunk,
                                      const Term& term) const {
    const Range own = batch.chunk(chunk);
    const float* const weight = weights + (row * batch.pitch);
    return sum_terms<float>(team, own.size(),
                            [&](Index i) { return weight[own.begin + i] * term(own.begin + i); });
  }

  /// Of sums that lie as [chunk][entry].
  [[nodiscard]] SYNCLINE_HD double over_chunks(const float* sums, Index entries,
                                               Index entry) const {
    double total = 0;
    for (Index c = 0; c < batch.chunks(); ++c) total += sums[(c * entries) + entry];
    return total;
  }
};

/// The weighted noise of each parameter, by the total costs.
struct SumNoise : WeightedPolicies {
  float* sums;  ///< [chunk][joint][parameter]

  [[nodiscard]] constexpr Index entries() const { return Index{batch.joints} * batch.parameters; }
  [[nodiscard]] constexpr Index count() const { return batch.chunks() * entries(); }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index item) const {
    const Index entry = item % entries();
    const float* const values = batch.values_of(0, entry);
    const float centre = mean[entry];
    const float total = sum(team, 0, item / entries(), [&](Index k) { return values[k] - centre; });
    if (team.lane == 0) sums[item] = total;
  }
};

/// The bases g that act in the step after a sample.
struct SampleBases {
  std::array<int, 4> numbers;
  std::array<float, 4> values;
  /// The sample's share in each one's update, times g / (g . g).
  std::array<float, 4> credits;
};

/// For full PI²: the weighted noise of the force, g . noise, at each sample but the last.
struct SumForceNoise : WeightedPolicies {
  const SampleBases* samples;
  float* sums;  ///< [chunk][sample][joint]

  [[nodiscard]] constexpr Index entries() const { return Index{batch.rows - 1} * batch.joints; }
  [[nodiscard]] constexpr Index count() const { return batch.chunks() * entries(); }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index item) const {
    const Index row = item % entries() / batch.joints;
    const Index joint = item % batch.joints;
    const SampleBases g = samples[row];
    std::array<const float*, 4> values{};
    float centre = 0;
    SYNCLINE_UNROLL
    for (int i = 0; i < 4; ++i) {
      values[i] = batch.values_of(joint, g.numbers[i]);
      centre += g.values[i] * mean[(joint * batch.parameters) + g.numbers[i]];
    }
    const float total = sum(team, row, item / entries(), [&](Index k) {
      return (g.values[0] * values[0][k]) + (g.values[1] * values[1][k]) +
             (g.values[2] * values[2][k]) + (g.values[3] * values[3][k]) - centre;
    });
    if (team.lane == 0) sums[item] = total;
  }
};

/// For full PI²: each basis's step, as the mean over time of the projected noise.
struct CreditBases {
  SumForceNoise forces;
  int bases;
  float* steps;  ///< [joint][parameter]

  [[nodiscard]] constexpr Index count() const { return Index{forces.batch.joints} * bases; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index item) const {
    const Policies& batch = forces.batch;
    const Index joint = item / bases;
    const Index basis = item % bases;
    double step = 0;
    for (Index row = team.lane; row < batch.rows - 1; row += Team::size) {
      const SampleBases& g = forces.samples[row];
      for (int i = 0; i < 4; ++i) {
        if (g.numbers[i] != basis) continue;
        step += g.credits[i] * forces.share(row) *
                forces.over_chunks(forces.sums, forces.entries(), (row * batch.joints) + joint);
      }
    }
    step = team_sum(team, step);
    if (team.lane == 0) steps[(joint * batch.parameters) + basis] = static_cast<float>(step);
  }
};

/// Moves each joint's mean, among the policies that end at rest.
struct MoveMean {
  SumNoise noise;
  const ParameterShape* shapes;
  const float* credited_steps;  ///< Of the first `credited` parameters, in place of the noise's.
  int credited;

  [[nodiscard]] constexpr Index count() const { return noise.batch.joints; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index joint) const {
    const int size = noise.batch.parameters;
    float* const mean = noise.mean + (joint * size);
    const double share = noise.share(0);
    float end_position = 0;
    float end_velocity = 0;
    for (int p = team.lane; p < size; p += Team::size) {
      const Index entry = (joint * size) + p;
      mean[p] +=
          p < credited
              ? credited_steps[entry]
              : static_cast<float>(share * noise.over_chunks(noise.sums, noise.entries(), entry));
      end_position += shapes[p].end_position * mean[p];
      end_velocity += shapes[p].end_velocity * mean[p];
    }
    end_position = team_sum(team, end_position);
    end_velocity = team_sum(team, end_velocity);
    for (int p = team.lane; p < size; p += Team::size)
      mean[p] -= (shapes[p].end_position * end_position) + (shapes[p].end_velocity * end_velocity);
  }
};

/// The weighted products of each joint's noise, in the lower triangle.
struct SumNoiseProducts : WeightedPolicies {
  float* sums;  ///< [chunk][joint][column][row]

  [[nodiscard]] constexpr Index columns() const { return Index{batch.joints} * batch.parameters; }
  [[nodiscard]] constexpr Index count() const { return batch.chunks() * columns(); }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index item) const {
    const Index entry = item % columns();
    const int column = static_cast<int>(entry % batch.parameters);
    const float* const a = batch.values_of(0, entry);
    for (int row = column; row < batch.parameters; ++row) {
      const float* const b = batch.values_of(0, entry + row - column);
      const float centre_a = mean[entry];
      const float centre_b = mean[entry + row - column];
      const float total = sum(team, 0, item / columns(),
                              [&](Index k) { return (a[k] - centre_a) * (b[k] - centre_b); });
      if (team.lane == 0) sums[(item * batch.parameters) + row] = total;
    }
  }
};

/// Blends them into each joint's covariance, which counts in its deviation, and factorises that.
struct AdaptCovariance {
  static constexpr double floor = 1e-4;

  SumNoiseProducts products;
  PolicyNoise noise;
  double rate;
  double* covariances;  ///< [joint][column][row]
  double* triangles;    ///< The same, as scratch.
  float* factors;

  [[nodiscard]] constexpr Index count() const { return products.batch.joints; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index joint) const {
    const Index size = products.batch.parameters;
    const Index first = joint * size * size;
    const double deviation = noise.scale * noise.deviations[joint];
    const double share = products.share(0);
    if (share == 0 || deviation == 0) return;
    double* const triangle = triangles + first;
    for (Index i = team.lane; i < size * size; i += Team::size) {
      if (i % size < i / size) continue;
      const double seen = products.over_chunks(products.sums, products.columns() * size, first + i);
      double& entry = covariances[first + i];
      entry += rate * ((share * seen / (deviation * deviation)) - entry);
      triangle[i] = entry;
    }
    team.sync();
    double largest = 1;
    for (Index c = 0; c < size; ++c)
      largest = std::max(largest, covariances[first + (c * size) + c]);
    for (Index c = 0; c < size; ++c) {
      const double* const column = triangle + (c * size);
      const double pivot = std::max(column[c], 0.0) + (floor * largest);
      for (Index r = c + team.lane; r < size; r += Team::size) {
        factors[first + (c * size) + r] =
            static_cast<float>((r == c ? pivot : column[r]) / std::sqrt(pivot));
        for (Index later = c + 1; later <= r; ++later)
          triangle[(later * size) + r] -= column[r] * column[later] / pivot;
      }
      team.sync();
    }
  }
};

}  // namespace syncline::detail
