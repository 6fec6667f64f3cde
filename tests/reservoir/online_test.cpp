#include "syncline/bpdc.hpp"
#include "syncline/echo_state_network.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/reservoirs.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(Online, all_devices);
SYNCLINE_TEST_SUITE(OnlineTasks, fast_devices);

const ReservoirOptions& unscaled() {
  static const ReservoirOptions options{
      .units = 15, .leak = 1, .input_scaling = 1, .standardize = false};
  return options;
}

Matrix standardized(const Matrix& table) {
  Matrix result = table;
  for (Index c = 0; c < table.columns; ++c) {
    double sum = 0;
    double squares = 0;
    for (Index r = 0; r < table.rows; ++r) {
      sum += table(r, c);
      squares += table(r, c) * table(r, c);
    }
    const double mean = sum / static_cast<double>(table.rows);
    const double deviation = std::sqrt((squares / static_cast<double>(table.rows)) - (mean * mean));
    for (Index r = 0; r < table.rows; ++r) result(r, c) = (table(r, c) - mean) / deviation;
  }
  return result;
}

/// One law, and from the middle on another.
Matrix changing(const Matrix& u) {
  return table_of(u.rows, 1, [&](Index t, Index) {
    if (t < 2) return 0.0;
    return 2 * t < u.rows ? u(t - 1, 0) + std::tanh(u(t, 0)) : 1 - u(t - 2, 0);
  });
}

double error_between(const Matrix& found, const Matrix& wanted, Index begin, Index end) {
  return root_mean_square(rows_between(found, begin, end), rows_between(wanted, begin, end));
}

TEST_P(Online, RlsIsTheTextbooks) {
  const Matrix u = random_table(150, 2, 1);
  const Matrix y = standardized(remembered(u, 2));
  for (const double forgetting : {1.0, 0.99}) {
    EchoStateNetwork network =
        EchoStateNetwork::untrained(context(), u, y, {.reservoir = unscaled(), .ridge = 0.1});
    const Matrix x = readout_features(network.reservoir(), u);
    Matrix p = plus_diagonal({.rows = x.columns, .columns = x.columns}, 10);
    Matrix weights{.rows = x.columns, .columns = 2};
    Matrix expected = y;
    for (Index t = 0; t < u.rows; ++t) {
      const Matrix row = rows_between(x, t, t + 1);
      const Matrix gain = times(p, transposed(row));
      const double variance = forgetting + times(row, gain)(0, 0);
      for (Index k = 0; k < 2; ++k) expected(t, k) = times(row, weights)(0, k);
      for (Index i = 0; i < x.columns; ++i) {
        for (Index k = 0; k < 2; ++k)
          weights(i, k) += gain(i, 0) * (y(t, k) - expected(t, k)) / variance;
        for (Index j = 0; j < x.columns; ++j)
          p(i, j) = (p(i, j) - (gain(i, 0) * gain(j, 0) / variance)) / forgetting;
      }
    }
    EXPECT_THAT(network.learn(rows_between(u, 0, 1), rows_between(y, 0, 1), forgetting),
                is_near(rows_between(expected, 0, 1), 1e-5));
    EXPECT_THAT(network.learn(rows_between(u, 1, 150), rows_between(y, 1, 150), forgetting),
                is_near(rows_between(expected, 1, 150), 1e-5));
    EXPECT_THAT(network.readout(), is_near(transposed(weights), 1e-5));
  }
}

TEST_P(Online, RlsGoesOnFromASavedFitAsIfItWereOne) {
  const Matrix u = random_table(140, 1, 2);
  const Matrix y = remembered(u);
  const EchoStateOptions options{.reservoir = unscaled(), .washout = 5, .ridge = 1e-3};
  const EchoStateNetwork begun(context(), rows_between(u, 0, 60), rows_between(y, 0, 60), options);
  EchoStateNetwork network = EchoStateNetwork::from_bytes(context(), begun.to_bytes());
  network.learn(rows_between(u, 60, 140), rows_between(y, 60, 140));
  EXPECT_THAT(network.readout(),
              is_near(EchoStateNetwork(context(), u, y, options).readout(), 1e-5));
}

TEST_P(OnlineTasks, RlsForgetsAndSurvivesALongSilence) {
  Matrix u = random_table(8000, 1, 3);
  for (Index t = 1000; t < 7000; ++t) u(t, 0) = 0;
  const Matrix y = changing(u);
  EchoStateNetwork network = EchoStateNetwork::untrained(
      context(), u, y, {.reservoir = ReservoirOptions{.units = 40, .input_scaling = 0.1}});
  // Unchecked, the covariance would grow by 1e52 in the silence.
  const Matrix found = network.learn(u, y, 0.98);
  EXPECT_LT(error_between(found, y, 7000, 7100), 1);
  EXPECT_LT(error_between(found, y, 7500, 8000), 0.1);
}

TEST_P(OnlineTasks, WhatIsLearnedOnlineAlsoHoldsFromRest) {
  const Matrix u = random_table(1000, 1, 7);
  const Matrix y = remembered(u);
  const Matrix opposite = affine(y, -1, 0);
  EchoStateNetwork network(context(), u, y, {.reservoir = ReservoirOptions{.units = 40}});
  for (Index t = 0; t < 1000; t += 50)
    network.learn(rows_between(u, t, t + 50), rows_between(opposite, t, t + 50), 0.99);
  const Matrix loaded = EchoStateNetwork::from_bytes(context(), network.to_bytes()).predict(u);
  EXPECT_LT(error_between(loaded, opposite, 3, 20), 0.3);
  EXPECT_THAT(network.predict(u), is_near(loaded, 0));
}

TEST_P(Online, AFailedCallChangesNothing) {
  Matrix u = random_table(40, 1, 4);
  const Matrix y = remembered(u);
  EchoStateNetwork network(context(), u, y, {.reservoir = unscaled()});
  BPDC online(context(), u, y, {.reservoir = unscaled()});
  const std::string before = network.to_bytes() + online.to_bytes();
  EXPECT_THROW(network.learn(u, y, 1, [calls = 0](const Progress&) mutable { return ++calls < 3; }),
               Cancelled);
  u(30, 0) = INFINITY;
  EXPECT_THAT([&] { online.learn(u, y); }, fails_with("row 30"));
  EXPECT_TRUE(network.to_bytes() + online.to_bytes() == before);
}

TEST_P(Online, BpdcFollowsItsEquations) {
  const Matrix u = random_table(60, 1, 5);
  const Matrix y = standardized(remembered(u, 2));
  constexpr double dt = 0.6;
  const BpdcOptions options{
      .reservoir = unscaled(), .learning_rate = 0.3, .time_step = dt, .regularization = 0.1};
  BPDC network(context(), u, y, options);
  const Matrix x = readout_features(network.reservoir(), u);
  const Index n = x.columns;
  Matrix weights{.rows = 2, .columns = n + 2};
  Matrix outputs{.rows = 61, .columns = 2};
  Matrix errors = outputs;
  for (Index t = 0; t < 60; ++t) {
    const Matrix f = table_of(
        n + 2, 1, [&](Index j, Index) { return j < n ? x(t, j) : std::tanh(outputs(t, j - n)); });
    for (Index i = 0; i < 2; ++i) {
      outputs(t + 1, i) = ((1 - dt) * outputs(t, i)) + (dt * times(weights, f)(i, 0));
      errors(t + 1, i) = outputs(t + 1, i) - y(t, i);
      double gamma = ((1 - dt) * errors(t, i)) - errors(t + 1, i);
      for (Index s = 0; s < 2; ++s)
        gamma += dt * weights(i, n + s) * (1 - std::pow(f(n + s, 0), 2)) * errors(t, s);
      for (Index j = 0; j < n + 2; ++j)
        weights(i, j) += 0.3 / dt * f(j, 0) * gamma / (times(transposed(f), f)(0, 0) + 0.1);
    }
  }
  EXPECT_THAT(network.learn(rows_between(u, 0, 40), rows_between(y, 0, 40)),
              is_near(rows_between(outputs, 1, 41), 1e-5));
  BPDC loaded = BPDC::from_bytes(context(), network.to_bytes());
  for (Index t = 40; t < 60; ++t) {
    std::array<double, 2> output{};
    loaded.step(rows_between(u, t, t + 1).values, output, rows_between(y, t, t + 1).values);
    EXPECT_NEAR(output[1], outputs(t + 1, 1), 1e-5);
  }
  EXPECT_THAT(loaded.weights(), is_near(weights, 1e-5));
}

TEST_P(OnlineTasks, BpdcTracksASystemThatChangesMidway) {
  const Matrix u = random_table(8000, 1, 6);
  const Matrix y = changing(u);
  BPDC network(context(), u, y, {.reservoir = {.units = 100}});
  const Matrix found = network.learn(u, y);
  EXPECT_LT(error_between(found, y, 3000, 4000), 0.2);
  EXPECT_GT(error_between(found, y, 4000, 4020), 0.5);
  EXPECT_LT(error_between(found, y, 7000, 8000), 0.2);
  EXPECT_LT(error_between(network.predict(u), y, 4000, 8000), 0.2);
}

}  // namespace
}  // namespace syncline::test
