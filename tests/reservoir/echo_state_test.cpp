#include <numeric>

#include "syncline/echo_state_network.hpp"
#include "syncline/sequence_classifier.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/reservoirs.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(EchoState, all_devices);
SYNCLINE_TEST_SUITE(EchoStateTasks, fast_devices);

ReservoirOptions small(Index units = 20) {
  return {.units = units, .leak = 0.8, .input_scaling = 0.7};
}

Matrix waves(Index steps) {
  return table_of(steps, 1, [](Index t, Index) {
    return 50 + std::sin(0.2 * static_cast<double>(t)) +
           (0.5 * std::sin(0.6 * static_cast<double>(t)));
  });
}

TEST_P(EchoState, TheReadoutIsThatOfRidgeRegression) {
  const Matrix u = random_table(130, 2, 1);
  const Matrix y = affine(remembered(u, 2), 30, -8);
  ReservoirOptions reservoir = small();
  reservoir.standardize = false;
  const EchoStateNetwork network(context(), {u, {70, 60}}, y,
                                 {.reservoir = reservoir, .washout = 10, .ridge = 0.01});

  const Matrix first = readout_features(network.reservoir(), rows_between(u, 0, 70));
  const Matrix second = readout_features(network.reservoir(), rows_between(u, 70, 130));
  const Matrix x = table_of(110, first.columns, [&](Index r, Index j) {
    return r < 60 ? first(r + 10, j) : second(r - 50, j);
  });
  const Matrix used =
      table_of(110, 2, [&](Index r, Index k) { return y(r + (r < 60 ? 10 : 20), k); });
  Matrix products = plus_diagonal(times(transposed(x), x), 0.01);
  products(x.columns - 1, x.columns - 1) -= 0.01;
  const Matrix weights = times(invert(products).matrix, times(transposed(x), used));
  EXPECT_THAT(network.readout(), is_near(transposed(weights), 1e-3));
  EXPECT_THAT(rows_between(network.predict(rows_between(u, 0, 70)), 10, 70),
              is_near(rows_between(times(first, weights), 10, 70), 1e-4));
}

TEST_P(EchoState, StepsBatchesAndASavedModelAgree) {
  const Matrix u = affine(random_table(120, 2, 2), 0.01, 5);
  const Matrix y = remembered(affine(u, 100, -500), 2);
  // On a GPU the second one's blocks share a lane, and its batches go through cuBLAS.
  for (const auto& [units, density] : {std::pair{20, 0.3}, {201, 1.0}}) {
    ReservoirOptions reservoir = small(units);
    reservoir.density = density;
    reservoir.feedback_scaling = 0.1;
    Context cpu({.device = "cpu"});
    EchoStateNetwork fitted(cpu, u, y, {.reservoir = reservoir, .washout = 4, .ridge = 0.1});
    EchoStateNetwork network = EchoStateNetwork::from_bytes(context(), fitted.to_bytes());
    const Matrix later = rows_between(u, 0, 10);
    const auto stepped = [&](EchoStateNetwork& model) {
      Matrix outputs{.rows = later.rows, .columns = 2};
      for (Index t = 0; t < later.rows; ++t)
        model.step(std::span(later.values).subspan(2 * t, 2),
                   std::span(outputs.values).subspan(2 * t, 2));
      return outputs;
    };
    ReservoirState state = network.state();
    const Matrix continued = network.predict(later, {.state = &state});
    EXPECT_THAT(stepped(fitted), is_near(continued, network.device() == "cpu" ? 0 : 1e-4));
    EXPECT_THAT(stepped(network), is_near(continued, 1e-4));
    network.reset();
    const Matrix from_rest = stepped(network);
    EXPECT_THAT(network.predict(later), is_near(from_rest, 1e-4));
    EXPECT_THAT(rows_between(network.predict({rows_between(u, 0, 25), {10, 3, 2, 6, 1, 3}}), 0, 10),
                is_near(from_rest, 1e-4));
  }
}

TEST_P(EchoState, FeedbackHearsItsOwnOutput) {
  const Matrix u = random_table(100, 1, 3);
  ReservoirOptions reservoir = small();
  reservoir.feedback_scaling = 0.3;
  reservoir.standardize = false;
  const EchoStateNetwork network(context(), u, remembered(u),
                                 {.reservoir = reservoir, .washout = 0});
  const Matrix found = network.predict(u);
  const Matrix delayed =
      table_of(100, 1, [&](Index t, Index) { return t > 0 ? found(t - 1, 0) : 0; });
  const Matrix x = plain_states(network.reservoir().weights(), 0.8, u, delayed);
  const Matrix features = table_of(100, 22, [&](Index t, Index j) {
    if (j < 20) return x(t, j);
    return j == 20 ? u(t, 0) : 1;
  });
  EXPECT_THAT(found, is_near(times(features, transposed(network.readout())), 1e-3));
}

TEST_P(EchoStateTasks, IsAccurateByDefaultInAnyUnitsAndFromTheFirstStep) {
  const Matrix plain = random_table(4000, 1, 4);
  const Matrix u = affine(plain, 1e-4, 1e3);
  const Matrix y = affine(remembered(plain), 1e6, 1e9);
  const EchoStateNetwork network(context(), rows_between(u, 0, 3000), rows_between(y, 0, 3000),
                                 {.reservoir = ReservoirOptions{.units = 150}});
  const Matrix found = network.predict(rows_between(u, 3000, 4000));
  EXPECT_LT(root_mean_square(rows_between(found, 100, 1000), rows_between(y, 3100, 4000)), 0.03e6);
  EXPECT_LT(root_mean_square(rows_between(found, 0, 30), rows_between(y, 3000, 3030)), 0.4e6);
}

TEST_P(EchoStateTasks, ASlowReservoirFollowsATrendFromRest) {
  const Matrix noise = random_table(1501, 1, 9);
  const Matrix z = table_of(1501, 1, [&](Index t, Index) {
    return (0.01 * static_cast<double>(t)) + std::sin(0.2 * static_cast<double>(t)) +
           (0.05 * noise(t, 0));
  });
  const Matrix u = rows_between(z, 0, 1500);
  const Matrix y = rows_between(z, 1, 1501);
  const EchoStateNetwork network(context(), u, y,
                                 {.reservoir = ReservoirOptions{.units = 100, .leak = 0.1}});
  EXPECT_THAT(network.predict(u), is_near(y, 0.6));
}

TEST_P(EchoStateTasks, TuningFindsASlowLeakAndALongMemory) {
  const Matrix u = random_table(4000, 1, 5);
  Matrix slow = u;
  for (Index t = 1; t < u.rows; ++t) slow(t, 0) = (0.98 * slow(t - 1, 0)) + (0.2 * u(t, 0));
  const EchoStateOptions options{.reservoir = ReservoirOptions{.units = 60}};
  EXPECT_LE(EchoStateNetwork(context(), u, slow, options).fit().setting.leak, 0.3);
  const Matrix delayed =
      table_of(u.rows, 1, [&](Index t, Index) { return t >= 12 ? u(t - 12, 0) : 0; });
  const ReservoirSetting chosen = EchoStateNetwork(context(), u, delayed, options).fit().setting;
  EXPECT_EQ(chosen.leak, 1);
  EXPECT_LT(chosen.input_scaling, 0.1);
}

TEST_P(EchoState, SettingsInABatchAreAsOneAtATime) {
  const Matrix u = random_table(210, 1, 6);
  const Matrix y = remembered(u);
  const std::vector<ReservoirSetting> settings{{0.5, 1, 1, 0.4},
                                               {0.9, 0.2, 0.1, 0},
                                               {0.2, 0.7, 2, 1},
                                               {0.8, 1, 0.5, 0.3},
                                               {0.7, 0.9, 0.3, 0.1}};
  const std::vector<double> errors =
      evaluate_settings(context(), u, y, settings,
                        {.reservoir = ReservoirOptions{.units = 12}, .washout = 10, .ridge = 0.01});
  const double mean = std::reduce(y.values.begin(), y.values.end()) / 210;
  const double variance = std::pow(root_mean_square(y, affine(y, 0, mean)), 2);
  Context cpu({.device = "cpu"});
  // The batch standardises by the whole series, and so must each fit to a part of it.
  const double centre = std::reduce(u.values.begin(), u.values.end()) / 210;
  const double spread = root_mean_square(u, affine(u, 0, centre));
  const Matrix standard = affine(u, 1 / spread, -centre / spread);
  for (std::size_t s = 0; s < settings.size(); ++s) {
    const auto [radius, leak, input, bias] = settings[s];
    const ReservoirOptions own{.units = 12,
                               .spectral_radius = radius,
                               .leak = leak,
                               .input_scaling = input,
                               .bias_scaling = bias,
                               .standardize = false};
    double expected = 0;
    for (const Index end : {60, 110, 160}) {
      const EchoStateNetwork network(cpu, rows_between(standard, 0, end), rows_between(y, 0, end),
                                     {.reservoir = own, .washout = 10, .ridge = 0.01});
      expected += std::pow(root_mean_square(rows_between(network.predict(standard), end, end + 50),
                                            rows_between(y, end, end + 50)),
                           2) /
                  (3 * variance);
    }
    EXPECT_NEAR(errors[s] / expected, 1, 1e-3) << s;
  }
}

TEST_P(EchoStateTasks, GeneratesByFeedbackOrByForecast) {
  const Matrix z = waves(1500);
  const EchoStateOptions options{.reservoir = ReservoirOptions{.units = 80}};
  const EchoStateNetwork fed_back(context(), {}, rows_between(z, 0, 1000), options);
  const EchoStateNetwork forecast(context(), rows_between(z, 0, 999), rows_between(z, 1, 1000),
                                  options);
  for (const EchoStateNetwork* network : {&fed_back, &forecast}) {
    const Matrix generated = network->generate(500);
    EXPECT_THAT(generated, is_near(rows_between(z, 1000, 1500), 0.02));
    EXPECT_THAT(EchoStateNetwork::from_bytes(context(), network->to_bytes()).generate(500),
                is_near(generated, 0));
  }
}

TEST_P(EchoStateTasks, AFreeRunThatDivergesIsAnError) {
  const Matrix u = random_table(200, 1, 10);
  const EchoStateNetwork doubling(context(), u, affine(u, 2, 0), {.reservoir = small()});
  EXPECT_THAT([&] { std::ignore = doubling.generate(200); }, fails_with<Error>("diverges by step"));
}

TEST_P(EchoStateTasks, ConstantInputGivesTheMean) {
  const Matrix u = affine(random_table(600, 1, 0), 0, 3);
  const EchoStateOptions options{.reservoir = ReservoirOptions{.units = 30}};
  const Matrix noisy = affine(random_table(600, 1, 7), 0.1, 2);
  EXPECT_THAT(EchoStateNetwork(context(), u, noisy, options).predict(u),
              is_near(affine(u, 0, 2), 0.1));
  EXPECT_THAT(EchoStateNetwork(context(), u, u, options).predict(noisy), is_near(u, 1e-9));
}

TEST_P(EchoStateTasks, TenUnitsAtADensityOfTwoPercentLearn) {
  const Matrix u = random_table(600, 1, 8);
  const Matrix y = table_of(600, 1, [&](Index t, Index) { return std::tanh(u(t, 0)); });
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const EchoStateNetwork network(
        context(), u, y,
        {.reservoir = ReservoirOptions{.units = 10, .density = 0.02, .seed = seed}});
    EXPECT_LT(root_mean_square(network.predict(u), y), 0.17);  // A line's is 0.17.
  }
}

TEST(EchoStateNetwork, BadInputIsNamedAndCancellingWorks) {
  Context context;
  const Matrix u = random_table(50, 2, 0);
  const Matrix y = remembered(u);
  EXPECT_THAT([&] { EchoStateNetwork(context, {u, {30, 20}}, y, {.washout = 20}); },
              fails_with("washout is 20, but sequence 1 (counted from 0) has only 20 steps"));
  EXPECT_THAT([&] { EchoStateNetwork(context, u, rows_between(y, 0, 9)); },
              fails_with("but y has 9"));
  EXPECT_THAT([&] { EchoStateNetwork(context, u, y, {.ridge = -1}); }, fails_with("ridge is -1"));
  EXPECT_THAT([&] { EchoStateNetwork(context, u, y, {.reservoir = small(1'000'000)}); },
              fails_with<OutOfMemory>("a readout of"));
  EXPECT_THROW(EchoStateNetwork(context, u, y, {.progress = [](const Progress&) { return false; }}),
               Cancelled);

  EchoStateNetwork network(context, u, y, {.reservoir = small()});
  EXPECT_THAT([&] { std::ignore = network.generate(5); }, fails_with("it has 1 and 2"));
  const ReservoirState before = network.state();
  std::array<double, 1> output{};
  EXPECT_THAT([&] { network.step(std::array<double, 2>{1, NAN}, output); },
              fails_with("holds nan at 1"));
  EXPECT_EQ(network.state().values, before.values);
}

/// Noisy chirps of various lengths, which rise, fall or hold.
Sequences chirps(Matrix& rows, std::vector<std::int32_t>& classes, unsigned seed) {
  const Matrix noise = random_table(45, 30, seed);
  std::vector<Index> lengths;
  rows = {.rows = 0, .columns = 1};
  for (int s = 0; s < 45; ++s) {
    classes.push_back(s % 3);
    lengths.push_back(20 + (s % 7));
    double phase = 3 * noise(s, 29);
    for (Index t = 0; t < lengths.back(); ++t, ++rows.rows) {
      phase += 1.2 + (0.08 * ((s % 3) - 1) * static_cast<double>(t - 11));
      rows.values.push_back(std::sin(phase) + (0.05 * noise(s, t)));
    }
  }
  return {rows, lengths};
}

TEST_P(EchoState, ClassifiesSequences) {
  Matrix seen;
  Matrix unseen;
  std::vector<std::int32_t> classes;
  std::vector<std::int32_t> wanted;
  const Sequences training = chirps(seen, classes, 1);
  const Sequences test = chirps(unseen, wanted, 2);
  const SequenceClassifier classifier(
      context(), training, classes,
      {.reservoir = ReservoirOptions{.units = 30, .input_scaling = 2, .bias_scaling = 1}});
  EXPECT_EQ(classifier.predict(test), wanted);
  const Matrix scores = classifier.scores(test);
  EXPECT_THAT(SequenceClassifier::from_bytes(context(), classifier.to_bytes()).scores(test),
              is_near(scores, 0));
  EXPECT_THAT(classifier.scores(rows_between(unseen, 0, 20)),
              is_near(rows_between(scores, 0, 1), 1e-4));
  classes.pop_back();
  EXPECT_THAT([&] { SequenceClassifier(context(), training, classes); },
              fails_with("45 sequences, but 44"));
}

}  // namespace
}  // namespace syncline::test
