#include "syncline/psom.hpp"

#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/tables.hpp"

namespace syncline::test {
namespace {

using testing::Each;
using testing::ElementsAre;

SYNCLINE_TEST_SUITE(PsomKernels, all_devices_and_instruction_sets);
SYNCLINE_TEST_SUITE(Psom, all_devices);

Matrix points_within(const GridAxes& axes, Index count, double margin = 0) {
  std::mt19937 random(1);
  return table_of(count, std::ssize(axes), [&](Index, Index a) {
    return std::lerp(axes[a].front(), axes[a].back(),
                     std::uniform_real_distribution<>(-margin, 1 + margin)(random));
  });
}

/// Five products of powers of the coordinates, or their derivatives along one axis.
Matrix polynomials(const Matrix& points, int degree, Index derived = -1) {
  return table_of(points.rows, 5, [&](Index r, Index c) {
    double product = 1;
    for (Index a = 0; a < points.columns; ++a) {
      const double base = points(r, a) + (0.1 * static_cast<double>(c + a));
      product *= a == derived ? degree * std::pow(base, degree - 1) : std::pow(base, degree);
    }
    return product;
  });
}

/// The three angles, and the tip.
Matrix arm(const Matrix& angles) {
  return table_of(angles.rows, 6, [&](Index r, Index c) {
    if (c < 3) return angles(r, c);
    const double forearm = angles(r, 1) + angles(r, 2);
    if (c == 5) return std::sin(angles(r, 1)) + std::sin(forearm);
    return (std::cos(angles(r, 1)) + std::cos(forearm)) *
           (c == 3 ? std::cos(angles(r, 0)) : std::sin(angles(r, 0)));
  });
}

GridAxes arm_axes(int side) {
  return {even_nodes(side, -0.8, 0.8), even_nodes(side, -0.2, 0.9), even_nodes(side, -1.9, -0.7)};
}

Matrix known(const Matrix& table, std::initializer_list<Index> columns) {
  return table_of(table.rows, table.columns, [&](Index r, Index c) {
    return std::ranges::count(columns, c) > 0 ? table(r, c) : NAN;
  });
}

TEST_P(PsomKernels, ReproducesItsNodesAndPolynomialsAlsoOutsideTheGrid) {
  for (const auto& [axis_count, window] : {std::pair{1, 5}, {2, 2}, {2, 3}, {3, 4}, {5, 3}}) {
    GridAxes axes(axis_count, even_nodes(5, -1, 0.5));
    axes.back() = chebyshev_nodes(7, -0.5, 1);
    const Matrix grid = grid_points(axes);
    const Matrix noise = random_table(grid.rows, 5, 1);
    EXPECT_THAT(PSOM(context(), axes, noise, {.window = window}).map(grid), is_near(noise, 1e-13));

    const PSOM psom(context(), axes, polynomials(grid, window - 1), {.window = window});
    for (const Matrix& points : {points_within(axes, 33, 0.3), rows_between(grid, 0, 7)}) {
      EXPECT_THAT(psom.map(points), is_near(polynomials(points, window - 1), 1e-10));
      const Matrix slopes = psom.jacobian(points);
      for (Index a = 0; a < axis_count; ++a) {
        EXPECT_THAT(table_of(points.rows, 5,
                             [&](Index r, Index c) { return slopes(r, (c * axis_count) + a); }),
                    is_near(polynomials(points, window - 1, a), 1e-9));
      }
    }
  }
}

TEST_P(Psom, ALargeGridDoesNotRingByDefault) {
  const auto runge = [](const Matrix& s) {
    return table_of(s.rows, 1, [&](Index r, Index) { return 1 / (1 + (25 * s(r, 0) * s(r, 0))); });
  };
  const auto error_of = [&](const GridAxes& axes, std::optional<int> window) {
    const Matrix points = points_within(axes, 200);
    return root_mean_square(
        PSOM(context(), axes, runge(grid_points(axes)), {.window = window}).map(points),
        runge(points));
  };
  EXPECT_GT(error_of({even_nodes(25, -1, 1)}, 25), 1);
  EXPECT_LT(error_of({even_nodes(25, -1, 1)}, std::nullopt), 0.002);
  EXPECT_LT(error_of({chebyshev_nodes(101, -1, 1)}, std::nullopt), 1e-8);
}

TEST_P(Psom, TheArmsInverseErrorFallsFivefoldWithEachNode) {
  constexpr double workspace = 2;
  const Matrix wanted = arm(points_within(arm_axes(2), 200));
  double last = workspace;
  for (const int side : {3, 4, 5}) {
    const PSOM psom(context(), arm_axes(side), arm(grid_points(arm_axes(side))));
    const Matrix found = arm(psom.complete(known(wanted, {3, 4, 5})).coordinates);
    double error = 0;
    for (Index r = 0; r < 200; ++r)
      error += std::hypot(found(r, 3) - wanted(r, 3), found(r, 4) - wanted(r, 4),
                          found(r, 5) - wanted(r, 5)) /
               200;
    EXPECT_LT(error, last / 5);
    last = error;
  }
  EXPECT_LT(last, 1e-3 * workspace);
}

TEST_P(PsomKernels, CompletesFromAnySubsetAndOnANode) {
  const GridAxes axes = arm_axes(4);
  const PSOM saved(context(), axes, arm(grid_points(axes)));
  const PSOM psom = PSOM::from_bytes(context(), saved.to_bytes());
  for (const Matrix& wanted : {saved.map(points_within(axes, 40)), saved.nodes()}) {
    for (const Matrix& partial :
         {known(wanted, {0, 1, 2}), known(wanted, {3, 4, 5}), known(wanted, {0, 2, 5}), wanted}) {
      const Inversion found = psom.complete(partial);
      EXPECT_THAT(found.values, is_near(wanted, 1e-8));
      EXPECT_THAT(found.reached, Each(1));
    }
    EXPECT_THAT(psom.complete(known(wanted, {4})).reached, Each(1));
  }
}

TEST_P(Psom, MixedUnitsDoNotHinderIt) {
  const GridAxes axes = arm_axes(4);
  Matrix nodes = arm(grid_points(axes));
  for (Index n = 0; n < nodes.rows; ++n) nodes(n, 3) *= 1e6;
  const PSOM psom(context(), axes, nodes);
  EXPECT_THAT(psom.complete(known(psom.map(points_within(axes, 50)), {3, 4, 5})).reached, Each(1));
}

TEST_P(Psom, SaysWhatIsOutOfReachAndKeepsToItsStart) {
  const GridAxes axes{even_nodes(3, -1, 1)};
  const PSOM parabola(context(), axes,
                      Matrix{.rows = 3, .columns = 2, .values = {-1, 1, 0, 0, 1, 1}});
  const Matrix targets{.rows = 4, .columns = 2, .values = {NAN, 0.09, 1.2, NAN, NAN, -1, 0, 0.75}};
  const Inversion found = parabola.complete(targets);
  EXPECT_THAT(found.reached, ElementsAre(1, 0, 0, 0));
  EXPECT_NEAR(std::fabs(found.coordinates(0, 0)), 0.3, 1e-9);
  EXPECT_NEAR(found.coordinates(1, 0), 1, 1e-12);
  EXPECT_NEAR(found.values(2, 1), 0, 1e-4);
  EXPECT_NEAR(found.values(3, 1), 0.25, 2e-3);  // The nearest point.

  const Inversion wider = parabola.complete(
      targets, {.weights = {1e-12, 1}, .margin = 0.5, .start = column_of({0.9, 0, 0, -0.5})});
  EXPECT_NEAR(wider.coordinates(0, 0), 0.3, 1e-9);
  EXPECT_NEAR(wider.values(1, 1), 1.44, 1e-9);
  EXPECT_NEAR(wider.values(3, 1), 0.75, 1e-6);
}

TEST_P(Psom, FindsItsNodesFromScatteredSamples) {
  const Matrix places = points_within({{-1, 1}, {-0.5, 0.5}}, 500);
  const Matrix samples = table_of(500, 3, [&](Index r, Index c) {
    return c < 2 ? places(r, c) : 0.5 * places(r, 0) * places(r, 0);
  });
  const GridAxes axes{even_nodes(3), even_nodes(4)};
  const auto error_with = [&](int refinements) {
    const PSOM psom =
        PSOM::from_samples(context(), axes, samples, {.epochs = 10, .refinements = refinements});
    return root_mean_square(psom.complete(known(samples, {0, 1})).values, samples);
  };
  EXPECT_LT(error_with(0), 0.1);
  EXPECT_LT(error_with(5), 0.005);
  // Many of these nodes have no sample near.
  const PSOM large =
      PSOM::from_samples(context(), GridAxes(2, even_nodes(8)), rows_between(samples, 0, 200));
  EXPECT_THAT(large.nodes(), is_near(affine(large.nodes(), 0, 0), 3));
}

TEST(ParameterizedSom, BadInputIsNamed) {
  Context context;
  const Matrix nodes = random_table(4, 2, 0);
  EXPECT_THAT([&] { PSOM(context, {{0, 1, 2}}, nodes); },
              fails_with("3 nodes, but there are 4 rows"));
  EXPECT_THAT([&] { PSOM(context, {{0, 1}, {2, 2}}, nodes); }, fails_with("axis 1 needs"));
  EXPECT_THAT([&] { PSOM(context, {even_nodes(4)}, nodes, {.window = 1}); },
              fails_with("window is 1"));
  EXPECT_THAT([&] { grid_points(GridAxes(8, even_nodes(100))); },
              fails_with("more than 100000000 nodes"));
  const PSOM psom(context, {even_nodes(4)}, nodes);
  EXPECT_THAT([&] { std::ignore = psom.map(nodes); }, fails_with("s has 2 columns"));
  EXPECT_THAT([&] { std::ignore = psom.complete(affine(nodes, INFINITY, 0)); },
              fails_with("in row 0"));
}

}  // namespace
}  // namespace syncline::test
