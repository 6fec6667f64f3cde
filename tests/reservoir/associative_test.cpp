#include "syncline/associative_reservoir.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/tables.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(Associative, all_devices);
SYNCLINE_TEST_SUITE(AssociativeArm, fast_devices);

constexpr double reach = 1.8;

std::array<double, 2> tip_of(double shoulder, double elbow) {
  return {std::cos(shoulder) + (0.8 * std::cos(shoulder + elbow)),
          std::sin(shoulder) + (0.8 * std::sin(shoulder + elbow))};
}

/// The angles and the tip. The elbow bends both ways, so most tips have two solutions.
Matrix poses(Index count, double range, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform(-range, range);
  Matrix table{.rows = count, .columns = 4};
  for (Index r = 0; r < count; ++r) {
    table(r, 0) = 1.5 * uniform(random);
    table(r, 1) = 2.5 * uniform(random);
    std::ranges::copy(tip_of(table(r, 0), table(r, 1)), &table(r, 2));
  }
  return table;
}

Matrix without(const Matrix& table, Index a, Index b) {
  return table_of(table.rows, table.columns,
                  [&](Index r, Index c) { return c == a || c == b ? NAN : table(r, c); });
}

/// How far each row's angles put the tip from its position.
std::vector<double> misses(const Matrix& table) {
  std::vector<double> all;
  for (Index r = 0; r < table.rows; ++r) {
    const auto [x, y] = tip_of(table(r, 0), table(r, 1));
    all.push_back(std::hypot(x - table(r, 2), y - table(r, 3)));
  }
  return all;
}

TEST_P(AssociativeArm, OneNetworkCompletesAnyTwoComponents) {
  const AssociativeReservoir network(context(), poses(3000, 1, 1), {.units = 250});
  const Matrix wanted = poses(60, 0.9, 2);
  for (const auto& [a, b] : {std::pair{0, 1}, {2, 3}, {1, 3}, {0, 2}}) {
    const Completion found = network.complete(without(wanted, a, b));
    EXPECT_THAT(misses(found.values), testing::Each(testing::Lt(0.01 * reach))) << a << b;
    EXPECT_THAT(found.converged, testing::Each(1));
  }

  // This tip has the elbow at 1.2 or at -1.2.
  const auto [x, y] = tip_of(-0.5, 1.2);
  const Matrix twice{
      .rows = 3, .columns = 4, .values = {NAN, NAN, x, y, NAN, NAN, x, y, NAN, NAN, 2.2, 0}};
  const Matrix near = table_of(
      3, 4, [](Index r, Index c) { return c == 1 ? 1.0 - (2.0 * static_cast<double>(r)) : NAN; });
  const Completion found = network.complete(twice, near);
  EXPECT_NEAR(found.values(0, 1), 1.2, 0.03);
  EXPECT_NEAR(found.values(1, 1), -1.2, 0.03);
  EXPECT_THAT(found.converged, testing::ElementsAre(1, 1, 0));
}

TEST_P(Associative, ASavedOneRecallsACurve) {
  const Matrix curve = table_of(70, 2, [](Index r, Index c) {
    const double x = static_cast<double>(r) / 69;
    return c == 0 ? 100 * x : x + (x * x);
  });
  const AssociativeReservoir saved(context(), curve, {.units = 24});
  const Matrix queries{.rows = 2, .columns = 2, .values = {50, NAN, NAN, 0.24}};
  const Completion found =
      AssociativeReservoir::from_bytes(context(), saved.to_bytes()).complete(queries);
  EXPECT_NEAR(found.values(0, 1), 0.75, 0.003);
  EXPECT_NEAR(found.values(1, 0), 20, 0.2);
  EXPECT_EQ(found.values.values, saved.complete(queries).values.values);
  EXPECT_THAT([&] { std::ignore = saved.complete(random_table(1, 3, 0)); },
              fails_with("3 columns"));
}

}  // namespace
}  // namespace syncline::test
