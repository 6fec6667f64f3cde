#include <numeric>

#include "syncline/echo_state_network.hpp"
#include "syncline/sequence_classifier.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/reservoirs.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(Liquids, all_devices_and_instruction_sets);
SYNCLINE_TEST_SUITE(LiquidTasks, fast_devices);

double column_sum(const ReservoirStates& spikes, Index column) {
  double sum = 0;
  for (Index t = 0; t < spikes.rows; ++t) sum += spikes(t, column);
  return sum;
}

TEST_P(Liquids, EncodersFireAtTheirRates) {
  const Matrix sample = column_of({-1, 1});
  const Reservoir liquid(context(), sample, LiquidOptions{.units = 5, .encoders = 2});
  // 0.14 a tick at the mean, and 0.1 more or less for each deviation.
  for (const auto& [value, rising, falling] :
       {std::tuple{0.0, 28, 28}, {1.0, 48, 8}, {-2.0, 0, 68}}) {
    const ReservoirStates spikes = liquid.spikes(column_of(std::vector(20, value)));
    EXPECT_NEAR(column_sum(spikes, 5), rising, 1);
    EXPECT_NEAR(column_sum(spikes, 6), falling, 1);
  }
}

TEST_P(Liquids, TracesFilterTheSpikesAndNeuronsPause) {
  const Matrix u = affine(random_table(150, 1, 1), 0, 1);
  const Reservoir liquid(
      context(), u,
      LiquidOptions{.units = 35, .ticks = 1, .encoders = 0, .input_scaling = 30, .trace_ticks = 8});
  const ReservoirStates spikes = liquid.spikes(u);
  const ReservoirStates traces = liquid.run(u);
  double most = 0;
  for (Index i = 0; i < 35; ++i) {
    double trace = 0;
    for (Index t = 0; t < u.rows; ++t) {
      trace = (trace * std::exp(-1.0 / 8)) + spikes(t, i);
      ASSERT_NEAR(traces(t, i), trace, 1e-5);
    }
    most = std::max(most, column_sum(spikes, i));
  }
  EXPECT_EQ(most, 50);  // A spike, and then two ticks of rest.
}

TEST_P(Liquids, ABatchIsAsOneAtATimeAndASavedOneTheSame) {
  const Matrix u = random_table(42, 2, 2);
  const Reservoir liquid(context(), u, LiquidOptions{.units = 40, .ticks = 5, .input_scaling = 4});
  const Matrix together = matrix_of(liquid.run({u, {12, 3, 5, 1, 9, 4, 8}}));
  EXPECT_GT(std::ranges::max(together.values), 1);
  const Reservoir loaded = Reservoir::from_bytes(context(), liquid.to_bytes());
  EXPECT_THAT(matrix_of(loaded.run(rows_between(u, 21, 30))),
              is_near(rows_between(together, 21, 30), 0));
}

TEST_P(LiquidTasks, ItIsSilentWithoutInputAndTiringSynapsesCalmIt) {
  const Matrix u = affine(random_table(100, 1, 3), 0, 2);
  const auto count = [&](const Matrix& input, bool is_dynamic, double recurrence) {
    const LiquidOptions options{.units = 125,
                                .encoders = 0,
                                .inhibitory_share = 0,
                                .recurrent_scaling = recurrence,
                                .dynamic_synapses = is_dynamic};
    const Matrix spikes = matrix_of(Reservoir(context(), u, options).spikes(input));
    return std::reduce(spikes.values.begin(), spikes.values.end());
  };
  EXPECT_EQ(count(affine(u, 0, 0), true, 1), 0);
  EXPECT_GT(count(u, true, 3), 1.1 * count(u, true, 0));
  EXPECT_GT(count(u, false, 3), 1.5 * count(u, true, 3));
}

TEST_P(LiquidTasks, AMachineRemembersAndSteps) {
  const Matrix u = table_of(1500, 1, [](Index t, Index) {
    return std::sin(0.21 * static_cast<double>(t)) + std::sin(0.13 * static_cast<double>(t));
  });
  const Matrix y =
      table_of(1500, 1, [&](Index t, Index) { return t >= 4 ? std::fabs(u(t - 4, 0)) : 0; });
  LiquidStateMachine machine(context(), rows_between(u, 0, 1200), rows_between(y, 0, 1200),
                             {.liquid = {.units = 150}});
  ReservoirState state = machine.state();
  const Matrix found = machine.predict(rows_between(u, 1200, 1500), {.state = &state});
  EXPECT_LT(root_mean_square(found, rows_between(y, 1200, 1500)), 0.3);  // Its deviation is 0.58.
  std::array<double, 1> output{};
  machine.step(std::array{u(1200, 0)}, output);
  EXPECT_NEAR(output[0], found(0, 0), 1e-4);
}

TEST(Liquid, BadInputIsNamed) {
  Context context;
  const Matrix u = random_table(10, 1, 0);
  EXPECT_THAT([&] { Reservoir(context, u, LiquidOptions{.ticks = 0}); }, fails_with("ticks is 0"));
  EXPECT_THAT([&] { LiquidStateMachine(context, {}, u); }, fails_with("a liquid needs input"));
  EXPECT_THAT([&] { std::ignore = Reservoir(context, u).spikes(u); }, fails_with("only a liquid"));
}

}  // namespace
}  // namespace syncline::test
