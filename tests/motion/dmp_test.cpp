#include "syncline/dmp.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "tests/support/errors.hpp"
#include "tests/support/movements.hpp"

namespace syncline::test {
namespace {

double largest_gap(const Matrix& a, const Matrix& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i)
    largest = std::max(largest, std::abs(a.values[i] - b.values.at(i)));
  return largest;
}

double distance(std::span<const double> a, std::span<const double> b) {
  return std::hypot(a[0] - b[0], a[1] - b[1]);
}

/// A turn about an axis that itself wanders.
Matrix turning(const std::vector<double>& times, double angle) {
  return table_of(std::ssize(times), 4, [&](Index i, Index c) {
    const double s = ease(times[i] / times.back());
    const double half = angle * s / 2;
    return std::array{std::cos(half), std::sin(half) * std::cos(0.5 * s),
                      std::sin(half) * std::sin(0.5 * s), 0.0}[c];
  });
}

double angle_between(std::span<const double> a, std::span<const double> b) {
  const double dot = std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  return 2 * std::acos(std::min(std::abs(dot), 1.0));
}

TEST(Dmp, ReproducesADemonstrationAndRestsAtItsGoal) {
  const Demonstration demonstration = shown(even_times(200, 2), 2, swerve);
  for (const auto& [regression, tolerance] :
       {std::pair{DmpRegression::global, 0.001}, {DmpRegression::local, 0.03}}) {
    const DMP dmp = fitted(demonstration, {.regression = regression});
    const Trajectory path = dmp.rollout(demonstration.times);
    EXPECT_THAT(path.positions, is_near(demonstration.positions, tolerance));
    EXPECT_THAT(last_row(path.velocities), is_at({0, 0}, 1e-3));
    EXPECT_THAT(last_row(dmp.rollout(std::vector{0.0, 9.0}).positions), is_at({2, 1.5}, 1e-9));
  }
}

TEST(Dmp, GivesTheDerivativesOfItsPath) {
  const DMP dmp = swerving();
  const Trajectory path = dmp.rollout(dmp.times(1e-3));
  for (Index i = 100; i < 2000; i += 100) {
    const auto slope = [&](const Matrix& x) { return (x(i + 1, 0) - x(i - 1, 0)) / 2e-3; };
    EXPECT_NEAR(path.velocities(i, 0), slope(path.positions), 1e-4);
    EXPECT_NEAR(path.accelerations(i, 0), slope(path.velocities), 2e-3);
  }
}

TEST(Dmp, AveragesNoisyDemonstrationsWithUnevenTimes) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> gap(0, 1);
  std::normal_distribution<double> noise(0, 0.002);
  std::vector<Demonstration> all;
  for (const double offset : {-0.2, 0.2}) {
    std::vector<double> times(offset < 0 ? 80 : 700);
    for (std::size_t i = 1; i < times.size(); ++i) times[i] = times[i - 1] + gap(random);
    all.push_back(
        shown(times, 2, [&](double u, Index j) { return swerve(u, j) + offset + noise(random); }));
  }
  Context context;
  const DMP dmp(context, all, {.bases = 20});
  EXPECT_DOUBLE_EQ(dmp.duration(), (all[0].times.back() + all[1].times.back()) / 2);
  const Demonstration mean = shown(even_times(50, dmp.duration()), 2, swerve);
  EXPECT_THAT(dmp.rollout(mean.times).positions, is_near(mean.positions, 0.01));
}

TEST(Dmp, KeepsItsShapeIfTheGoalIsAtOrNearTheStart) {
  for (const double miss : {0.0, 1e-6}) {
    const Demonstration loop = shown(even_times(200, 1), 2, [&](double u, Index j) {
      return j == 0 ? std::cos(full_turn * ease(u)) : std::sin(full_turn * ease(u)) + (miss * u);
    });
    const DMP dmp = fitted(loop);
    EXPECT_THAT(dmp.rollout(loop.times).positions, is_near(loop.positions, 0.002));
    const Matrix moved = dmp.adapted({.goal = {1.2, -0.2}}).rollout(loop.times).positions;
    EXPECT_LT(largest_gap(moved, loop.positions), 0.205);
    EXPECT_THAT(last_row(moved), is_at({1.2, -0.2}, 1e-5));
  }
}

TEST(Dmp, GoesStraightToANearerGoalOrOneOnTheOtherSide) {
  const std::vector<double> times = even_times(100, 1);
  const DMP dmp = fitted(shown(times, 1, [](double u, Index) { return ease(u); }));
  for (const double goal : {0.1, 0.0, -1.0, 5.0}) {
    const Matrix expected =
        shown(times, 1, [&](double u, Index) { return goal * ease(u); }).positions;
    EXPECT_THAT(dmp.adapted({.goal = {goal}}).rollout(times).positions, is_near(expected, 0.002));
  }
}

TEST(Dmp, MovesWithItsStartAndGoal) {
  const DMP dmp = swerving();
  const std::vector<double> times = dmp.times(0.1);
  EXPECT_THAT(dmp.adapted({.start = {3, 4}, .goal = {5, 4.5}}).rollout(times).positions,
              is_near(affine(dmp.rollout(times).positions, 1, 3), 1e-9));
}

TEST(Dmp, TakesTheSamePathInHalfTheTimeAndInCoarseSteps) {
  const DMP dmp = swerving();
  const Trajectory path = dmp.rollout(dmp.times(0.002));
  const DMP quick = dmp.adapted({.duration = 1});
  const Trajectory hurried = quick.rollout(quick.times(0.001));
  EXPECT_THAT(hurried.positions, is_near(path.positions, 1e-9));
  EXPECT_THAT(hurried.velocities, is_near(affine(path.velocities, 2, 0), 1e-8));
  EXPECT_THAT(
      dmp.rollout(dmp.times(0.5)).positions,
      is_near(table_of(5, 2, [&](Index i, Index j) { return path.positions(250 * i, j); }), 1e-5));
}

TEST(Dmp, CountsItsSamplesWhereverTheTimeStampsStart) {
  const Demonstration plain = shown(even_times(601, 6), 2, swerve);
  for (const double first : {0.0, 0.1, 1.7e9}) {
    const std::vector<double> times = even_times(601, 6, first);
    const DMP dmp = fitted({.times = times, .positions = plain.positions});
    EXPECT_EQ(dmp.times(0.01).size(), 601);
    EXPECT_THAT(dmp.rollout(times).positions, is_near(plain.positions, 0.001));
  }
}

TEST(Dmp, CatchesAGoalThatMovesOrJumps) {
  const DMP dmp = swerving();
  const std::vector<double> times = even_times(301, 3);
  const Matrix sliding =
      table_of(301, 2, [&](Index i, Index j) { return j == 0 ? 2 + (0.5 * times[i]) : 1.5; });
  const Trajectory chase = dmp.rollout(times, {}, sliding);
  EXPECT_NEAR(chase.positions(200, 0), 3, 0.005);
  EXPECT_THAT(last_row(chase.positions), is_at({3.5, 1.5}, 1e-4));
  EXPECT_THAT(last_row(chase.velocities), is_at({0.5, 0}, 1e-3));

  const Matrix jumping = table_of(301, 2, [](Index i, Index) { return i < 100 ? 2.0 : 3.0; });
  const Trajectory path = dmp.rollout(times, {}, jumping);
  EXPECT_THAT(last_row(path.positions), is_at({3, 3}, 1e-3));
  EXPECT_LT(std::ranges::max(path.velocities.values), 5);
}

TEST(Dmp, WaitsForARobotThatIsHeld) {
  Movement movement(swerving());
  for (int i = 0; i < 80; ++i) movement.step(0.01, movement.position());
  EXPECT_NEAR(movement.progress(), 0.4, 1e-9);
  const std::vector held(movement.position().begin(), movement.position().end());
  for (int i = 0; i < 200; ++i) movement.step(0.01, held);
  EXPECT_LT(movement.progress(), 0.5);
  EXPECT_FALSE(movement.is_finished());
  for (int i = 0; i < 120; ++i) movement.step(0.01, movement.position());
  EXPECT_TRUE(movement.is_finished());
  EXPECT_THAT(movement.position(), is_at({2, 1.5}, 1e-4));
}

TEST(Dmp, SteersAroundObstaclesEvenHeadOn) {
  Context context;
  const DMP line = DMP::reach(context, {0, 0}, {1, 0}, 1);
  for (const double side : {0.0, 0.05}) {
    const Sphere ball{.centre = {0.5, side}, .radius = 0.15};
    const Matrix x = line.rollout(even_times(1000, 2), {.obstacles = {ball}}).positions;
    for (Index i = 0; i < x.rows; ++i)
      EXPECT_GE(distance(std::span(x.values).subspan(2 * i), ball.centre), 0.1499);
    EXPECT_THAT(last_row(x), is_at({1, 0}, 1e-3));
  }
}

TEST(Dmp, TakesACouplingAndAStartVelocity) {
  Context context;
  const DMP still = DMP::reach(context, {0}, {0}, 2, {.stiffness = 100});
  const auto push = [](const MovementState&, std::span<double> acceleration) {
    acceleration[0] += 5;
  };
  // The stiffness per second squared is 100 / 2^2.
  EXPECT_NEAR(still.rollout(std::vector{0.0, 9.0}, {.coupling = push}).positions(1, 0), 0.2, 1e-9);
  EXPECT_NEAR(still.rollout(std::vector{0.0, 0.2}, {.start_velocity = {3}}).positions(1, 0),
              0.6 * std::exp(-1), 1e-6);
}

TEST(Dmp, FollowsQuaternionsThatFlipTheirSign) {
  for (const double angle : {1.0, 5.5}) {
    Demonstration demonstration = shown(even_times(200, 2), 2, swerve);
    const Matrix smooth = turning(demonstration.times, angle);
    demonstration.orientations =
        table_of(200, 4, [&](Index i, Index c) { return smooth(i, c) * (i / 70 == 1 ? -1 : 1); });
    const Trajectory path = fitted(demonstration).rollout(demonstration.times);
    EXPECT_THAT(path.orientations, is_near(smooth, 0.001));
    EXPECT_THAT(path.positions, is_near(demonstration.positions, 0.001));
    const double speed =
        std::hypot(path.angular_velocities(100, 0), path.angular_velocities(100, 1),
                   path.angular_velocities(100, 2));
    const std::span all(smooth.values);
    EXPECT_NEAR(speed, angle_between(all.subspan(396, 4), all.subspan(404, 4)) * 199 / 4, 0.01);
  }
}

TEST(Dmp, TurnsToANewGoalOrientationOfEitherSign) {
  const std::vector<double> times = even_times(100, 1);
  const DMP dmp = fitted({.times = times, .orientations = turning(times, 1)});
  const auto path_to = [&](const Quaternion& goal) {
    return dmp.adapted({.goal_orientation = goal}).rollout(times).orientations;
  };
  EXPECT_THAT(last_row(path_to({0.8, 0, 0, 0.6})), is_at({0.8, 0, 0, 0.6}, 1e-5));
  EXPECT_THAT(path_to({-0.8, 0, 0, -0.6}), is_near(path_to({0.8, 0, 0, 0.6}), 1e-12));
  Movement movement(dmp);
  movement.step(0.5);
  movement.set_goal_orientation({0.6, 0.8, 0, 0});
  movement.step(3);
  EXPECT_THAT(movement.orientation(), is_at({0.6, 0.8, 0, 0}, 1e-6));
}

TEST(Dmp, RepeatsARhythmAtAnyCentreAmplitudeAndPeriod) {
  const auto wave = [](double cycles) {
    return std::sin(full_turn * cycles) + (0.3 * std::cos(3 * full_turn * cycles));
  };
  const DMP dmp =
      fitted(shown(even_times(400, 1.5), 1, [&](double u, Index) { return 4 + wave(3 * u); }),
             {.rhythmic = true, .period = 0.5});
  const std::vector<double> times = even_times(333, 20);
  const DMP changed = dmp.adapted({.goal = {-1}, .duration = 2, .amplitude = 3});
  EXPECT_THAT(
      changed.rollout(times).positions,
      is_near(shown(times, 1, [&](double u, Index) { return (3 * wave(10 * u)) - 1; }).positions,
              0.003));
}

TEST(Dmp, IsTheSameAfterSaving) {
  Demonstration demonstration = shown(even_times(50, 2), 2, swerve);
  demonstration.orientations = turning(demonstration.times, 2);
  const DMP dmp = fitted(demonstration).adapted({.goal = {1, 1}});
  Context context;
  const Trajectory before = dmp.rollout(demonstration.times);
  const Trajectory after = DMP::from_bytes(context, dmp.to_bytes()).rollout(demonstration.times);
  EXPECT_EQ(after.positions.values, before.positions.values);
  EXPECT_EQ(after.orientations.values, before.orientations.values);
}

TEST(Dmp, NamesWhatIsWrongWithItsInput) {
  const Demonstration good = shown(even_times(20, 1), 2, swerve);
  const auto changed = [&](const auto& change) {
    return [&good, change] {
      Demonstration bad = good;
      change(bad);
      fitted(bad);
    };
  };
  EXPECT_THAT(changed([](auto& d) { d.times[7] = 0.1; }), fails_with("backwards at row 7"));
  EXPECT_THAT(changed([](auto& d) { d.times.pop_back(); }), fails_with("19 times, but 20 rows"));
  EXPECT_THAT(changed([](auto& d) { d.times.assign(20, 5); }), fails_with("all times are 5"));
  EXPECT_THAT(changed([](auto& d) { d.positions(3, 1) = NAN; }), fails_with("in row 3"));
  EXPECT_THAT(changed([](auto& d) { d.orientations = {.rows = 20, .columns = 4}; }),
              fails_with("unit quaternion"));
  EXPECT_THAT([&] { fitted(good, {.bases = 3}); }, fails_with("3 bases"));
  const DMP dmp = fitted(good);
  EXPECT_THAT([&] { std::ignore = dmp.adapted({.goal = {1}}); }, fails_with("the goal has 1"));
  EXPECT_THAT([&] { std::ignore = dmp.adapted({.duration = 0}); }, fails_with("the duration is 0"));
  EXPECT_THAT([&] { Movement(dmp).step(-1); }, fails_with("the time step is -1"));
  EXPECT_THAT([&] { std::ignore = Movement(dmp).orientation(); }, fails_with("no orientation"));
}

}  // namespace
}  // namespace syncline::test
