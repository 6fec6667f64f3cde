#include <cmath>
#include <random>

#include "syncline/dynamics.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/expectations.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(ClmStep, all_devices_and_instruction_sets);

TEST_P(ClmStep, FollowsTheEquation) {
  for (const Storage storage : {Storage::float32, Storage::float16, Storage::int8}) {
    for (const auto& [size, layers] : {std::pair(1, 1), {31, 100}, {33, 7}, {1025, 3}}) {
      SCOPED_TRACE(testing::Message()
                   << size << " features, storage " << static_cast<int>(storage));
      Square f = matrix_for(storage, size, 1);
      for (Index r = 0; r < size; ++r) f(r, r) = static_cast<float>(r % 5) - 2;
      GroupingOptions options{.labels = layers, .storage = storage};
      options.clm.significance = uniform_values(size, 0.5F, 1.5F);
      if (size > 31) options.ground = 2.5;
      CompetitiveLayerModel model(context(), f.view(), options);
      check_step(model, f, options);
    }
  }
}

SYNCLINE_TEST_SUITE(Clm, all_devices);

TEST_P(Clm, EulerStepsAloneFindTheGroups) {
  const auto truth = shuffled_groups(3, 8, 1);
  const Square f = planted_matrix(truth, 0, 1);
  CompetitiveLayerModel model(context(), f.view(), {.labels = 4});
  for (const double temperature : {8.0, 4.0, 0.0}) {
    for (int step = 0; step < 300; ++step)
      model.step(model.stable_time_step(temperature), temperature);
  }
  EXPECT_EQ(adjusted_rand_index(model.labels(), truth), 1);
}

TEST_P(Clm, AnnealingRestsWhereTheEquationDoes) {
  const Square f =
      planted_matrix(shuffled_groups(2, 40, 1), 0.1, 1).map([](float v) { return 10 * v; });
  GroupingOptions options{.labels = 3, .finish = false, .max_steps = 1};
  options.clm = {.significance = uniform_values(f.size, 0.5F, 1.5F), .inhibition = 2000};
  CompetitiveLayerModel model(context(), f.view(), options);
  // Each of these runs is one sweep at the critical temperature, which counts the leak -x in.
  for (int sweep = 0; sweep < 30; ++sweep) model.run();
  const double temperature = model.critical_temperature();
  for (const double speed : velocity(model, f, options, temperature - 1)) {
    EXPECT_NEAR(speed, 0, 0.03 * temperature);
  }
}

TEST_P(Clm, TheCriticalTemperatureIsTheLargestEigenvalue) {
  // Equal groups of n have the eigenvalue 2n - 1, and Gaussian noise that of Wigner's semicircle.
  const Square groups =
      planted_matrix(shuffled_groups(5, 30, 1), 0, 1).map([](float v) { return v * 1e-20F; });
  EXPECT_NEAR(CompetitiveLayerModel(context(), groups.view()).critical_temperature() * 1e20, 59,
              0.6);
  const Square noise = gaussian_matrix(400, 1);
  EXPECT_NEAR(CompetitiveLayerModel(context(), noise.view()).critical_temperature(), 40, 3);
}

TEST_P(Clm, TheGroundLayerTakesTheClutterBeforeAnyFinishing) {
  constexpr Index figure = 60;
  const Square f = symmetric(150, [](Index a, Index b) {
    if (b < figure) return a % 3 == b % 3 ? 1.0 : -0.5;
    return a / 3 == b / 3 ? 1.0 : -0.05;
  });
  const Grouping result =
      group(context(), f.view(), {.method = Method::clm, .ground = 6, .finish = false});
  EXPECT_EQ(result.groups, 3);
  for (Index r = 0; r < f.size; ++r) EXPECT_EQ(result.labels[r] == ground_label, r >= figure) << r;
}

TEST_P(Clm, SignificanceWeighsAFeaturesPull) {
  // Feature 4 is drawn alike to the pairs (0, 1) and (2, 3), which repel each other.
  const Square f = symmetric(5, [](Index a, Index b) {
    if (b == 4) return 0.2;
    return a / 2 == b / 2 ? 1.0 : -1.0;
  });
  for (const int heavy : {0, 2}) {
    GroupingOptions options{.method = Method::clm, .labels = 3};
    options.clm.significance.assign(5, 1);
    options.clm.significance[heavy] = options.clm.significance[heavy + 1] = 3;
    const Grouping result = group(context(), f.view(), options);
    EXPECT_EQ(result.labels[4], result.labels[heavy]);
  }
}

TEST_P(Clm, NamesBadConstantsAndStates) {
  Square f(2);
  f.set_pair(0, 1, 3);
  const auto make = [&](const ClmOptions& clm) {
    return CompetitiveLayerModel(context(), f.view(), {.labels = 1, .clm = clm});
  };
  EXPECT_THAT([&] { make({.inhibition = 3}); }, fails_with("it must exceed 3"));
  EXPECT_THAT([&] { make({.significance = {1}}); }, fails_with("1 entries for 2 features"));
  EXPECT_THAT([&] { make({.significance = {1, 0}}); }, fails_with("significance[1] is 0"));
  EXPECT_THAT([&] { make({}).set_activity(std::vector<float>{1, -1}); },
              fails_with("feature 1 in layer 0"));
  EXPECT_THAT([&] { make({}).step(0); }, fails_with("time_step is 0"));

  CompetitiveLayerModel reckless = make({});
  for (int step = 0; step < 100; ++step) reckless.step(10);
  EXPECT_THAT([&] { reckless.run(); }, fails_with("diverged"));
}

}  // namespace
}  // namespace syncline::test
