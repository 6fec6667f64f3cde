#pragma once

// What every form of interaction must meet, checked against its whole matrix.

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "syncline/dynamics.hpp"
#include "tests/support/oracles.hpp"

namespace syncline::test {

inline constexpr std::array methods{Method::kuramoto, Method::clm};

/// No feature gains by moving or leaving, and no two groups by merging.
inline void expect_local_optimum(const Square<>& f, const Grouping& result, double tolerance) {
  Square<double> between(result.groups);
  for (Index r = 0; r < f.size; ++r) {
    std::vector<double> sums(result.groups);
    for (Index s = 0; s < f.size; ++s) sums.at(result.labels[s]) += s == r ? 0 : f(r, s);
    const Label own = result.labels[r];
    EXPECT_GE(sums[own], std::max(0.0, std::ranges::max(sums)) - tolerance) << "feature " << r;
    for (Label other = 0; other < result.groups; ++other) {
      if (other != own) between(own, other) += sums[other];
    }
  }
  EXPECT_LE(std::ranges::max(between.entries), tolerance);
}

inline constexpr double turn = 2 * std::numbers::pi;

/// Takes a step, and compares it with the two equations as they read.
inline void check_step(KuramotoNetwork& network, const Square<>& f,
                       const KuramotoOptions& constants, double slack = 1) {
  const std::vector<float> phases = network.phases();
  const std::vector<Label> labels = network.labels();
  const double support = network.step();
  const std::vector<float> new_phases = network.phases();
  const std::vector<Label> new_labels = network.labels();

  double total_strength = 0;
  for (Index r = 0; r < f.size; ++r) {
    std::vector<double> scores(network.label_count());
    double torque = 0;
    double strength = 0;
    for (Index s = 0; s < f.size; ++s) {
      if (s == r) continue;
      const double difference = double{phases[s]} - phases[r];
      scores[labels[s]] += f(r, s) * (std::cos(difference) + 1) / 2;
      torque += f(r, s) * std::sin(difference);
      strength += std::fabs(f(r, s));
    }
    const bool by_count = constants.normalization == Normalization::feature_count || strength == 0;
    const double gain = constants.coupling / (by_count ? static_cast<double>(f.size) : strength);
    const double velocity = (labels[r] * constants.base_frequency) + (gain * torque);
    const double error = new_phases[r] - (phases[r] + (constants.time_step * velocity));
    ASSERT_NEAR(std::remainder(error, turn), 0, slack * 1e-6 * (1 + (gain * strength)))
        << "feature " << r;
    ASSERT_NEAR(scores.at(new_labels[r]), std::ranges::max(scores), slack * 1e-6 * strength)
        << "feature " << r;
    total_strength += strength;
  }
  EXPECT_NEAR(support, support_of(f, labels), slack * 1e-7 * total_strength);
}

inline std::vector<float> uniform_values(Index count, float low, float high) {
  std::mt19937 random(static_cast<unsigned>(count));
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution(low, high)(random);
  return values;
}

/// dx/dt, as the equation reads.
inline std::vector<double> velocity(const CompetitiveLayerModel& model, const Square<>& f,
                                    const GroupingOptions& options, double temperature) {
  const std::vector<float> x = model.activity();
  const Index layers = model.layer_count();
  std::vector<double> result;
  for (Index r = 0; r < f.size; ++r) {
    double shortfall = options.clm.significance.empty() ? 1 : options.clm.significance[r];
    for (Index b = 0; b < layers; ++b) shortfall -= x[(r * layers) + b];
    for (Index a = 0; a < layers; ++a) {
      const double own = x[(r * layers) + a];
      double lateral = 0;
      for (Index s = 0; s < f.size; ++s) lateral += double{f(r, s)} * x[(s * layers) + a];
      if (options.ground && a == layers - 1) lateral = *options.ground * own;
      result.push_back(
          -own + std::max(0.0, (model.inhibition() * shortfall) + lateral - (temperature * own)));
    }
  }
  return result;
}

/// Takes a step from random activities, and compares it with the equation.
inline void check_step(CompetitiveLayerModel& model, const Square<>& f,
                       const GroupingOptions& options, double slack = 1) {
  constexpr double time_step = 0.01;
  constexpr double temperature = 1.5;
  const auto count = static_cast<float>(model.layer_count());
  const std::vector<float> before = uniform_values(f.size * model.layer_count(), 0, 2 / count);
  model.set_activity(before);

  const std::vector<double> expected = velocity(model, f, options, temperature);
  model.step(time_step, temperature);
  const std::vector<float> after = model.activity();
  for (std::size_t i = 0; i < after.size(); ++i) {
    ASSERT_NEAR(after[i], before[i] + (time_step * expected[i]),
                slack * 2e-7 * (1 + (time_step * model.inhibition())))
        << i;
  }
}

}  // namespace syncline::test
