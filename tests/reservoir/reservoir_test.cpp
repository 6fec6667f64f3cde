#include "syncline/reservoir.hpp"

#include <numeric>

#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/reservoirs.hpp"

namespace syncline::test {
namespace {

using testing::DoubleNear;
using testing::Each;

SYNCLINE_TEST_SUITE(ReservoirKernels, all_devices_and_instruction_sets);
SYNCLINE_TEST_SUITE(Reservoirs, all_devices);
SYNCLINE_TEST_SUITE(LongSequences, fast_devices);

TEST_P(ReservoirKernels, StatesAreThoseOfAFloat64Loop) {
  const Matrix u = affine(random_table(12, 3, 1), 40, 100);
  // The last two are large enough for a GPU to share one lane among its blocks.
  for (const auto& [units, density] :
       {std::pair{1, 1.0}, {31, 0.2}, {33, 1.0}, {257, 0.6}, {650, 0.1}}) {
    const Reservoir reservoir(context(), u,
                              ReservoirOptions{.units = units, .density = density, .leak = 0.7});
    EXPECT_THAT(matrix_of(reservoir.run(u)), is_near(plain_states(reservoir, u), 3e-6)) << units;
  }
}

TEST_P(ReservoirKernels, SequencesInABatchAreAsOneAtATime) {
  const std::vector<Index> lengths{3, 1, 0, 7, 2, 2, 5, 1, 4, 3, 6, 1, 2, 3, 2, 1, 4, 2, 8};
  const Matrix u = random_table(std::reduce(lengths.begin(), lengths.end()), 2, 2);
  for (const auto& [units, density] : {std::pair{45, 0.1}, {203, 1.0}}) {
    const Reservoir reservoir(context(), u,
                              ReservoirOptions{.units = units, .density = density, .leak = 0.5});
    const Matrix together = matrix_of(reservoir.run({u, lengths}));
    const bool is_cpu = reservoir.device() == "cpu";
    Index first = 0;
    for (const Index length : lengths) {
      const Matrix own = rows_between(u, first, first + length);
      const Matrix alone = is_cpu ? matrix_of(reservoir.run(own)) : plain_states(reservoir, own);
      EXPECT_THAT(rows_between(together, first, first + length), is_near(alone, is_cpu ? 0 : 3e-6));
      first += length;
    }
  }
}

TEST_P(ReservoirKernels, TheTanhIsExactToRounding) {
  const Matrix u = table_of(400, 1, [](Index t, Index) {
    return static_cast<float>((t % 2 == 0 ? 1e-12 : -1e-12) * std::pow(1.085, t));
  });
  const Matrix one{.rows = 1, .columns = 1, .values = {1}};
  const ReservoirOptions options{
      .weights = {.recurrent = to_sparse(affine(one, 0, 0)), .input = one}};
  const ReservoirStates x = Reservoir(context(), u, options).run(u);
  for (Index t = 0; t < u.rows; ++t) EXPECT_NEAR(x(t, 0) / std::tanh(u(t, 0)), 1, 5e-7);
}

TEST_P(Reservoirs, FeedbackHearsTheTeachersLastStep) {
  const Matrix u = random_table(20, 1, 3);
  const Matrix y = random_table(20, 2, 4);
  const ReservoirOptions options{.units = 17,
                                 .weights = {.feedback = affine(random_table(17, 2, 5), 0.3, 0)}};
  const Reservoir reservoir(context(), u, options);
  const Matrix delayed = table_of(20, 2, [&](Index t, Index k) { return t > 0 ? y(t - 1, k) : 0; });
  EXPECT_THAT(matrix_of(reservoir.run(u, {.teacher = y})),
              is_near(plain_states(reservoir.weights(), 1, u, delayed), 3e-6));
  EXPECT_THAT([&] { std::ignore = reservoir.run(u); }, fails_with("need the outputs y"));
}

TEST_P(Reservoirs, AStateCarriesOn) {
  const Matrix u = random_table(30, 2, 6);
  const Reservoir reservoir(context(), u, ReservoirOptions{.units = 20, .leak = 0.4});
  ReservoirState state;
  std::ignore = reservoir.run(rows_between(u, 0, 11), {.state = &state});
  EXPECT_THAT(matrix_of(reservoir.run(rows_between(u, 11, 30), {.state = &state})),
              is_near(rows_between(matrix_of(reservoir.run(u)), 11, 30), 0));
  EXPECT_EQ(state.age, 30);
  state.values.pop_back();
  EXPECT_THAT([&] { std::ignore = reservoir.run(u, {.state = &state}); },
              fails_with("has 19 numbers"));
}

TEST_P(Reservoirs, ALongSequenceRunsInChunks) {
  const Matrix u = random_table(3000, 1, 7);
  const Reservoir reservoir(context(), u, ReservoirOptions{.units = 20});
  const ReservoirStates x = reservoir.run(u);
  EXPECT_GE(x.chunks, 16);
  EXPECT_EQ(x.redone, 0);
  EXPECT_THAT(matrix_of(x), is_near(plain_states(reservoir, u), 3e-6));
}

TEST_P(Reservoirs, SeamsThatDoNotMeetAreRedone) {
  // A latch. Strong input makes it forget, but in the long silence it holds the last sign.
  const Matrix u =
      table_of(2400, 1, [](Index t, Index) { return t < 300 || t > 2000 ? 5 * std::sin(t) : 0; });
  const ReservoirOptions options{
      .weights = {.recurrent = to_sparse(column_of({2})), .input = column_of({1})}};
  const Reservoir latch(context(), u, options);
  const ReservoirStates x = latch.run(u);
  EXPECT_GT(x.redone, 10);
  EXPECT_GT(std::fabs(x(1500, 0)), 0.9);
  EXPECT_THAT(matrix_of(x), is_near(plain_states(latch, u), 3e-6));
}

TEST_P(LongSequences, AChaoticReservoirGivesTheSequentialResult) {
  // In the second case it forgets at first, and turns chaotic only when the input fades.
  for (const Index driven : {0, 1500}) {
    Matrix u = affine(random_table(6000, 1, 8), 300, 0);
    for (Index t = driven; t < u.rows; ++t) u(t, 0) *= 1e-5;
    ReservoirOptions options{.units = 150, .spectral_radius = 1.8, .standardize = false};
    const Reservoir parallel(context(), u, options);
    options.parallel_in_time = false;
    const ReservoirStates expected = Reservoir(context(), u, options).run(u);
    const ReservoirStates found = parallel.run(u);
    ASSERT_FALSE(parallel.test_echo_state(rows_between(u, 2000, 4000)).forgets);
    EXPECT_EQ(expected.chunks, 1);
    EXPECT_EQ(found.redone > 0, driven > 0);
    EXPECT_THAT(matrix_of(found), is_near(matrix_of(expected), 1e-5)) << driven;
  }
}

TEST_P(LongSequences, SlowUnitsAndUnevenLengths) {
  const Matrix u = random_table(30'011, 2, 9);
  const Reservoir reservoir(context(), u, ReservoirOptions{.units = 24, .leak = 0.1});
  const ReservoirStates x = reservoir.run({u, {11, 20'000, 10'000}});
  EXPECT_GT(x.chunks, 8);
  for (const auto& [begin, end] : {std::pair{0, 11}, {11, 20'011}, {20'011, 30'011}}) {
    EXPECT_THAT(rows_between(matrix_of(x), begin, end),
                is_near(plain_states(reservoir, rows_between(u, begin, end)), 1e-5));
  }
}

TEST(Reservoir, ThreadsChangeNothing) {
  const Matrix u = random_table(1500, 1, 10);
  const auto states_on = [&](int threads, Index steps) {
    Context context({.device = "cpu", .threads = threads});
    const Reservoir reservoir(context, u, ReservoirOptions{.units = 450, .density = 0.2});
    return matrix_of(reservoir.run(rows_between(u, 0, steps))).values;
  };
  for (const Index steps : {30, 1500}) EXPECT_TRUE(states_on(1, steps) == states_on(3, steps));
}

TEST_P(Reservoirs, ConstantInputSettles) {
  const Matrix u = affine(random_table(1000, 1, 0), 0, 7.5);
  const Reservoir reservoir(context(), u, ReservoirOptions{.units = 20});
  const Matrix x = matrix_of(reservoir.run(u));
  EXPECT_THAT(x, is_near(plain_states(reservoir, u), 3e-6));
  EXPECT_THAT(rows_between(x, 999, 1000), is_near(rows_between(x, 500, 501), 1e-6));
}

TEST_P(Reservoirs, ASmallRadiusDoesNotEnsureTheEchoStateProperty) {
  const Matrix u = affine(random_table(200, 1, 0), 0, 0);
  const Matrix weights{.rows = 2, .columns = 2, .values = {-3, 1.24, -5.968, 2.416}};
  ASSERT_LT(spectral_radius(context(), to_sparse(weights)), 0.4);
  const EchoStateTest active =
      Reservoir(context(), u, ReservoirOptions{.weights = {.recurrent = to_sparse(weights)}})
          .test_echo_state(u);
  EXPECT_FALSE(active.forgets);
  EXPECT_GT(active.distance, 0.5);

  // This one halves its state, which from 0.46 after one step takes 16 more to reach 1e-5.
  const EchoStateTest fading =
      Reservoir(context(), u,
                ReservoirOptions{.weights = {.recurrent = to_sparse(column_of({0.5}))}})
          .test_echo_state(u);
  EXPECT_TRUE(fading.forgets);
  EXPECT_EQ(fading.steps, 17);
}

TEST_P(LongSequences, PlasticityGivesEveryUnitTheWantedSpread) {
  Matrix u = random_table(1000, 1, 11);
  for (double& value : u.values) value = std::exp(0.5 * value);
  for (const double scaling : {0.1, 10.0}) {
    const Reservoir reservoir(
        context(), u,
        ReservoirOptions{
            .units = 40, .input_scaling = scaling, .bias_scaling = 2, .plasticity = 0.25});
    const ReservoirStates x = reservoir.run(u);
    std::vector<double> means(40);
    std::vector<double> deviations(40);
    for (Index i = 0; i < 40; ++i) {
      for (Index t = 100; t < 1000; ++t) {
        means[i] += x(t, i) / 900.0;
        deviations[i] += x(t, i) * x(t, i) / 900.0;
      }
      deviations[i] = std::sqrt(deviations[i]);
    }
    EXPECT_THAT(means, Each(DoubleNear(0, 0.03)));
    EXPECT_THAT(deviations, Each(DoubleNear(0.25, 0.04)));
    EXPECT_TRUE(reservoir.test_echo_state(u).forgets);
  }
}

TEST_P(Reservoirs, ASavedOneGivesTheSameStates) {
  const Matrix u = affine(random_table(20, 2, 12), 3, 9);
  for (const double radius : {0.0, 0.7}) {
    const Reservoir saved(context(), u,
                          ReservoirOptions{.units = 30, .spectral_radius = radius, .leak = 0.6});
    const Reservoir loaded = Reservoir::from_bytes(context(), saved.to_bytes());
    EXPECT_THAT(matrix_of(loaded.run(u)), is_near(matrix_of(saved.run(u)), 0));
    EXPECT_EQ(loaded.to_bytes(), saved.to_bytes());
  }
}

TEST(Reservoir, BadInputIsNamed) {
  Context context;
  Matrix u = random_table(10, 2, 0);
  const auto making = [&](const ReservoirOptions& options) {
    return [&, options] { Reservoir(context, u, options); };
  };
  EXPECT_THAT(making({.units = 0}), fails_with("units is 0"));
  EXPECT_THAT(making({.density = 1.5}), fails_with("density is 1.5"));
  EXPECT_THAT(making({.leak = 0}), fails_with("leak is 0"));
  EXPECT_THAT(making({.feedback_scaling = 1}), fails_with("feedback needs outputs"));
  EXPECT_THAT(making({.units = 5, .weights = {.input = random_table(2, 5, 0)}}),
              fails_with("needs (5, 2)"));
  EXPECT_THAT(making({.weights = {.recurrent = {{0, 1}, {3}, {1}}}}),
              fails_with("has the column 3"));
  EXPECT_THAT(making({.spectral_radius = 1, .weights = {.recurrent = {{0, 1, 1}, {1}, {1}}}}),
              fails_with("spectral radius 0"));
  EXPECT_THAT(making({.units = 1'000'000, .density = 1}),
              fails_with<OutOfMemory>("recurrent weights"));

  const Reservoir reservoir(context, u, ReservoirOptions{.units = 5});
  EXPECT_THAT([&] { std::ignore = reservoir.run(random_table(4, 3, 0)); },
              fails_with("3 channels"));
  EXPECT_THAT([&] { std::ignore = reservoir.run({u, {4, 4}}); }, fails_with("add up to 8"));
  u(7, 1) = NAN;
  EXPECT_THAT([&] { std::ignore = reservoir.run(u); }, fails_with("NaN at row 7, column 1"));
}

}  // namespace
}  // namespace syncline::test
