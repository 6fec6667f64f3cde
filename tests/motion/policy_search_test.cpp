#include "syncline/policy_search.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>

#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/movements.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(PolicyUpdates, all_devices);
SYNCLINE_TEST_SUITE(PolicyLearning, fast_devices);

constexpr std::array optimizers{Optimizer::pi_bb, Optimizer::pi2, Optimizer::cma, Optimizer::power};

DMP straight(Index joints = 2, int bases = 10) {
  Context context;
  return DMP::reach(context, std::vector<double>(joints, 0), std::vector<double>(joints, 1), 1,
                    {.bases = bases});
}

/// The weighted mean of the rollouts from 1 on.
Matrix blend(const PolicySearch& search, const std::vector<double>& weights) {
  Matrix sum = affine(search.mean().weights(), 0, 0);
  const double total = std::reduce(weights.begin(), weights.end());
  for (Index k = 0; k < std::ssize(weights); ++k) {
    const Matrix own = search.candidate(k + 1).weights();
    for (std::size_t i = 0; i < own.values.size(); ++i)
      sum.values[i] += weights[k] / total * own.values[i];
  }
  return sum;
}

TEST_P(PolicyUpdates, LeaveTheOrientationsUnchanged) {
  Demonstration demonstration = shown(even_times(50, 1), 2, swerve);
  demonstration.orientations = table_of(50, 4, [&](Index row, Index column) {
    const double half_angle = demonstration.times[row] / 2;
    return std::array{std::cos(half_angle), std::sin(half_angle), 0.0, 0.0}[column];
  });
  const DMP dmp = fitted(demonstration);
  const std::vector<double> expected = dmp.rollout(demonstration.times).orientations.values;
  for (const Optimizer optimizer : optimizers) {
    PolicySearch search(context(), dmp, costs::via_point(0.5, {0.4, 0.9}),
                        {.optimizer = optimizer});
    EXPECT_EQ(search.run(2).best().rollout(demonstration.times).orientations.values, expected);
  }
}

TEST_P(PolicyUpdates, WeighCostsOfAnyOffsetAndSpread) {
  const double e = std::exp(-2.5);
  const std::vector<std::pair<std::vector<double>, std::vector<double>>> cases{
      {{1000, 1001}, {1, e * e}},
      {{1e15, 1e15 + 1}, {1, e * e}},
      {{1e-200, 2e-200}, {1, e * e}},
      {{1, 2, 3, 1e9}, {1, e, e * e, 0}},
      {{HUGE_VAL, 1, NAN, 2, -HUGE_VAL, 3}, {0, 1, 0, e * e, 0, std::pow(e, 4)}},
      {{0, 0, 0, 5}, {1, 1, 1, 0}},
      {{NAN, 7}, {0, 1}}};
  for (auto [told, weights] : cases) {
    told.insert(told.begin(), 0);
    PolicySearch search(context(), straight(), {}, {.rollouts = std::ssize(told)});
    search.ask();
    const Matrix expected = blend(search, weights);
    search.tell(told);
    EXPECT_THAT(search.mean().weights(), is_near(expected, 1e-4)) << told[2];
  }
}

TEST_P(PolicyUpdates, TakeATemperatureAcrossChunks) {
  PolicySearch search(context(), straight(1, 5), {}, {.rollouts = 1100, .temperature = 0.5});
  std::vector<double> told = random_table(1100, 1, 3).values;
  told[1050] = -4;
  std::vector<double> weights(1099);
  for (int k = 1; k < 1100; ++k) weights[k - 1] = std::exp(-2 * told[k]);
  search.ask();
  const Matrix expected = blend(search, weights);
  const Matrix best = search.candidate(1050).weights();
  search.tell(told);
  EXPECT_THAT(search.mean().weights(), is_near(expected, 1e-4));
  EXPECT_THAT(search.best().weights(), is_near(best, 0));
}

TEST_P(PolicyUpdates, StayIfTheCostsAreEqualOrAllFail) {
  const DMP dmp = straight();
  for (const Optimizer optimizer : optimizers) {
    for (const double cost : {3.0, double{NAN}, HUGE_VAL}) {
      PolicySearch search(context(), dmp, {}, {.optimizer = optimizer, .rollouts = 4, .steps = 10});
      for (int update = 0; update < 2; ++update) {
        search.ask();
        search.tell(std::vector(4, cost));
      }
      EXPECT_THAT(search.mean().weights(), is_near(dmp.weights(), 0));
      EXPECT_THAT(search.best().weights(), is_near(dmp.weights(), 0));
    }
  }
}

TEST_P(PolicyUpdates, PowerAveragesTheBestSoFar) {
  PolicySearch search(
      context(), straight(), {},
      {.optimizer = Optimizer::power, .rollouts = 4, .temperature = 1, .elites = 2});
  const auto keeping = [&](Index k, const std::vector<double>& returns) {
    search.ask();
    Matrix kept = search.candidate(k).weights();
    search.tell(table_of(4, 1, [&](Index r, Index) { return -std::log(returns[r]); }));
    return kept;
  };
  const Matrix first = keeping(2, {0.1, 0, 0.9, 0.2});
  const Matrix second = keeping(1, {0.1, 0.3, 0.1, 0});
  EXPECT_THAT(search.mean().weights(), is_near(table_of(10, 2,
                                                        [&](Index b, Index j) {
                                                          return (0.75 * first(b, j)) +
                                                                 (0.25 * second(b, j));
                                                        }),
                                               1e-4));
  EXPECT_THAT(search.best().weights(), is_near(first, 0));
}

TEST_P(PolicyUpdates, FullPi2CreditsOnlyWhatCameBeforeACost) {
  const DMP dmp = straight(1, 24);
  PolicySearch search(context(), dmp, {},
                      {.optimizer = Optimizer::pi2, .rollouts = 40, .steps = 50});
  const Trajectories batch = search.ask();
  search.tell(
      table_of(40, 51, [&](Index k, Index t) { return t == 10 ? batch.positions(t, 0)[k] : 0; }));
  const std::vector<double> times{0, 0.2, 0.9};
  const Matrix before = dmp.rollout(times).positions;
  const Matrix after = search.mean().rollout(times).positions;
  EXPECT_LT(after(1, 0), before(1, 0) - 0.03);
  EXPECT_NEAR(after(2, 0), before(2, 0), 0.002);
}

TEST_P(PolicyUpdates, CovarianceShrinksWhereTheCostIsNarrow) {
  PolicySearch search(context(), straight(2, 6), costs::via_point(0.5, {0.5, NAN}),
                      {.optimizer = Optimizer::cma, .rollouts = 600, .steps = 2, .decay = 1});
  const Trajectories batch = search.run(6).ask();
  const auto deviation = [&](Index j) {
    const Matrix middle =
        table_of(600, 1, [&](Index k, Index) { return batch.positions(1, j)[k]; });
    return root_mean_square(middle, affine(middle, 0, middle(0, 0)));
  };
  EXPECT_LT(deviation(0), 0.04);
  EXPECT_NEAR(deviation(1), 0.1, 0.02);
}

TEST_P(PolicyUpdates, GoOnAfterACostThatThrows) {
  bool fails = true;
  const Cost height = costs::of_batches([&](const Trajectories& batch) {
    if (std::exchange(fails, false)) throw std::runtime_error("the simulator is down");
    return table_of(batch.rollouts, 1, [&](Index k, Index) { return batch.positions(5, 0)[k]; });
  });
  const Cost cost = (2 * height) + costs::via_point(0.5, {NAN, 1.5});
  PolicySearch search(context(), straight(), cost, {.rollouts = 8, .steps = 10});
  EXPECT_THROW(search.run(1), std::runtime_error);
  const LearningCurve curve = search.run(2).curve();
  EXPECT_NEAR(curve.mean[0], 2, 0.01);
  EXPECT_LT(curve.mean[1], curve.mean[0]);
}

TEST_P(PolicyLearning, EachOptimizerPassesAViaPointAndEndsAtTheGoal) {
  const Cost cost = costs::via_point(0.3, {0.6, -0.2}) + (1e-6 * costs::acceleration());
  for (const Optimizer optimizer : optimizers) {
    PolicySearch search(context(), straight(2, 20), cost, {.optimizer = optimizer});
    const LearningCurve curve = search.run(100).curve();
    EXPECT_LT(curve.mean.back(), 0.01 * curve.mean.front());
    EXPECT_TRUE(std::ranges::is_sorted(curve.best, std::greater()));
    const Trajectory path = search.best().rollout(std::vector{0.0, 0.3, 1.0});
    EXPECT_THAT(rows_between(path.positions, 1, 2).values, is_at({0.6, -0.2}, 0.03));
    EXPECT_THAT(last_row(path.positions), is_at({1, 1}, 1e-4));
    EXPECT_THAT(last_row(path.velocities), is_at({0, 0}, 1e-3));
  }
}

TEST_P(PolicyLearning, FindsTheGoalThatPutsAnArmOnItsTarget) {
  const Arm arm = Arm::planar(std::vector(10, 0.1));
  for (const Optimizer optimizer : optimizers) {
    PolicySearch search(context(), straight(10).adapted({.goal = std::vector(10, 0.2)}),
                        costs::goal({0.5, 0.3}, arm), {.optimizer = optimizer});
    EXPECT_THAT(arm.end_point(search.run(150).best().goal()), is_at({0.5, 0.3, 0}, 0.01));
  }
}

TEST_P(PolicyLearning, KeepsALongCurveAndResumes) {
  const auto start = [&] {
    return PolicySearch(context(), straight(1, 4), costs::acceleration(),
                        {.rollouts = 3, .steps = 1});
  };
  const LearningCurve whole = start().run(1100).curve();
  EXPECT_EQ(whole.mean.size(), 1100);
  EXPECT_EQ(start().run(600).run(500).curve().mean, whole.mean);
}

TEST(PolicySearch, NamesWhatIsWrong) {
  Context context({.device = "cpu"});
  const auto with = [&](const PolicySearchOptions& options) {
    return [&context, options] {
      PolicySearch(context, straight(), costs::acceleration(), options).run(2);
    };
  };
  EXPECT_THAT(with({.rollouts = 2}), fails_with("rollouts is 2"));
  EXPECT_THAT(with({.steps = 0}), fails_with("steps is 0"));
  EXPECT_THAT(with({.optimizer = Optimizer::pi2, .steps = 5}), fails_with("steps is 5"));
  EXPECT_THAT(with({.exploration = {1, 2, 3}}), fails_with("exploration has 3"));
  EXPECT_THAT(with({.progress = [](const Progress&) { return false; }}),
              fails_with<Cancelled>("search"));
  PolicySearch search(context, straight());
  EXPECT_THAT([&] { search.tell(std::vector(64, 0.0)); }, fails_with("call ask first"));
  search.ask();
  EXPECT_THAT([&] { search.tell(std::vector(63, 0.0)); }, fails_with("the costs have 63 rows"));
  EXPECT_THAT([&] { std::ignore = search.candidate(64); }, fails_with("no rollout 64"));
}

}  // namespace
}  // namespace syncline::test
