// The kernels and the demonstrator, against the equations as plain loops.

#include <gmock/gmock.h>

#include <limits>

#include "host/core/backends.hpp"
#include "host/objectives/tasks.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/tasks.hpp"

namespace syncline::test {
namespace {

using namespace detail;

SYNCLINE_TEST_SUITE(ObjectiveParts, all_devices_and_instruction_sets);

/// The features sin(w . q), with a w for each.
OwnFeatures waves(Index count, Index axes) {
  return {.jacobians = [w = random_table(count, axes, 3)](const Matrix& points) {
    const Matrix phases = times(points, transposed(w));
    return table_of(points.rows, w.rows * w.columns, [&](Index r, Index i) {
      return std::cos(phases(r, i / w.columns)) * w.values[i];
    });
  }};
}

/// A task's Phi, times a dictionary, and its Y.
std::pair<Matrix, Matrix> equations_of(const Demonstration& shown, const OwnFeatures& features,
                                       const Matrix& dictionary) {
  const Matrix& q = shown.positions;
  const Index axes = q.columns;
  const auto root = [&](Index t) { return std::sqrt(shown.times[t + 1] - shown.times[t]); };
  const Matrix slopes = features.jacobians(
      table_of(q.rows - 1, axes, [&](Index t, Index c) { return (q(t, c) + q(t + 1, c)) / 2; }));
  const Matrix phi = table_of((q.rows - 1) * axes, dictionary.rows, [&](Index i, Index f) {
    return -root(i / axes) * slopes(i / axes, (f * axes) + (i % axes));
  });
  return {times(phi, dictionary), table_of(phi.rows, 1, [&](Index i, Index) {
            return (q((i / axes) + 1, i % axes) - q(i / axes, i % axes)) / root(i / axes);
          })};
}

TEST_P(ObjectiveParts, CoefficientsAndTheirMomentsAreThoseOfRidgeRegression) {
  constexpr double ridge = 0.3;
  for (const auto& [count, primitives] : {std::pair<Index, Index>{1, 1}, {13, 3}, {27, 11}}) {
    TaskWorld world(3, 3, 1);
    std::vector<Demonstration> shown;
    for (const Index samples : {2, 120, 9, 31}) shown.push_back(world.show({1, 1, 0}, samples));
    Algebra algebra(*context().backends().choose({}), {});
    const Steps steps(shown);
    const OwnFeatures features = waves(count, 3);
    const ReducedTasks tasks(algebra, steps, FeaturePlan::choose(algebra, steps, features), false);
    const Matrix dictionary = random_table(count, primitives, 2);
    const TaskFits fits(algebra, 4, primitives);
    fits.solve(algebra, tasks.view(), dictionary, {.ridge = ridge});

    for (Index i = 0; i < 4; ++i) {
      const auto [phi, y] = equations_of(shown[i], features, dictionary);
      const Inverse inverse = invert(plus_diagonal(times(transposed(phi), phi), ridge));
      const Matrix pull = times(transposed(phi), y);
      const Matrix a = times(inverse.matrix, pull);
      const Range row{.begin = i, .end = i + 1};
      EXPECT_THAT(algebra.download(fits.coefficients.some_rows(row)), is_near(transposed(a), 1e-9));
      const Matrix moments = algebra.download(fits.moments.some_rows(row));
      for (Index k = 0; k < primitives; ++k) {
        for (Index l = 0; l <= k; ++l) {
          EXPECT_NEAR(moments(0, pair_place(k, l)),
                      (ridge * inverse.matrix(k, l)) + (a(k, 0) * a(l, 0)), 1e-9);
        }
      }
      const double doubt =
          inverse.log_determinant - (static_cast<double>(primitives) * std::log(ridge));
      EXPECT_NEAR(algebra.download(fits.losses)(i, 0),
                  (ridge * doubt) - times(transposed(a), pull)(0, 0), 1e-9);
    }
  }
}

TEST_P(ObjectiveParts, SparseCoefficientsMeetTheConditionsOfAMinimum) {
  TaskWorld world(3, 2, 2);
  const std::vector<Demonstration> shown = world.teach(40, 12).demonstrations;
  Algebra algebra(*context().backends().choose({}), {});
  const Steps steps(shown);
  const OwnFeatures features = waves(10, 2);
  const ReducedTasks tasks(algebra, steps, FeaturePlan::choose(algebra, steps, features), false);
  const Matrix dictionary = random_table(10, 7, 4);
  const TaskFits fits(algebra, 40, 7);
  fits.solve(algebra, tasks.view(), dictionary, {.ridge = 0.01, .sparse = true, .sparsity = 2});
  const Matrix found = algebra.download(fits.coefficients);
  EXPECT_GT(std::ranges::count(found.values, 0), 70);
  for (Index i = 0; i < found.rows; ++i) {
    const auto [phi, y] = equations_of(shown[i], features, dictionary);
    const Matrix a = transposed(rows_between(found, i, i + 1));
    const Matrix up = times(plus_diagonal(times(transposed(phi), phi), 0.01), a);
    const Matrix down = times(transposed(phi), y);
    for (Index k = 0; k < a.rows; ++k) {
      const double slope = up(k, 0) - down(k, 0) + (2 * 0.01);
      EXPECT_NEAR(std::min(a(k, 0), slope), 0, 1e-9);
    }
  }
}

TEST_P(ObjectiveParts, TheDictionaryForKnownCoefficientsIsAStationaryPoint) {
  TaskWorld world(4, 2, 3);
  const auto [shown, known] = world.teach(37, 8);
  Algebra algebra(*context().backends().choose({}), {});
  const Steps steps(shown);
  const OwnFeatures features = waves(11, 2);
  const ReducedTasks tasks(algebra, steps, FeaturePlan::choose(algebra, steps, features), false);
  Matrix moments{.rows = known.rows, .columns = pair_count(4)};
  for (Index i = 0; i < known.rows; ++i) {
    for (Index k = 0; k < 4; ++k) {
      for (Index l = 0; l <= k; ++l) moments(i, pair_place(k, l)) = known(i, k) * known(i, l);
    }
  }
  const Matrix dictionary =
      DictionaryEquations(algebra, tasks.view(), algebra.upload(known), algebra.upload(moments))
          .solve(std::vector(11, 0.2), {.rows = 11, .columns = 4});

  Matrix slope = affine(dictionary, 0.2, 0);
  const Matrix identity = plus_diagonal({.rows = 11, .columns = 11}, 1);
  for (Index i = 0; i < known.rows; ++i) {
    const auto [phi, y] = equations_of(shown[i], features, identity);
    const Matrix a = rows_between(known, i, i + 1);
    Matrix misfit = times(phi, times(dictionary, transposed(a)));
    for (Index r = 0; r < misfit.rows; ++r) misfit(r, 0) -= y(r, 0);
    const Matrix part = times(times(transposed(phi), misfit), a);
    std::ranges::transform(slope.values, part.values, slope.values.begin(), std::plus());
  }
  EXPECT_THAT(slope, is_near({.rows = 11, .columns = 4}, 1e-7));
}

TEST_P(ObjectiveParts, GradientsAreThoseOfTheCosts) {
  TaskWorld world(3, 3, 4);
  const auto [shown, known] = world.teach(12, 10);
  const Matrix points = random_table(5, 3, 5);
  for (const CostFeatures& features :
       {CostFeatures(RadialBases{.count = 19}), CostFeatures(PolynomialTerms{.degree = 3})}) {
    const auto dictionary =
        ObjectiveDictionary::from_coefficients(context(), shown, known, {.features = features});
    const Matrix gradients = dictionary.gradients(points);
    for (Index axis = 0; axis < 3; ++axis) {
      const auto shifted = [&](double step) {
        return dictionary.costs(table_of(
            5, 3, [&](Index r, Index c) { return points(r, c) + (c == axis ? step : 0); }));
      };
      const Matrix above = shifted(1e-4);
      const Matrix below = shifted(-1e-4);
      EXPECT_THAT(
          table_of(5, 3, [&](Index r, Index k) { return gradients(r, (3 * k) + axis); }),
          is_near(
              table_of(5, 3, [&](Index r, Index k) { return (above(r, k) - below(r, k)) / 2e-4; }),
              1e-6));
    }
  }
}

void of_parabola(std::span<const double> q, std::span<double> slope) {
  for (std::size_t c = 0; c < q.size(); ++c) slope[c] = std::pow(30.0, c) * q[c];
}

TEST(Descent, IsExactHoweverCoarseOrLateTheTimes) {
  const std::vector<double> elapsed{0, 0.0625, 0.0625, 1, 6};
  const Matrix path = descend(of_parabola, std::vector{2.0, -1.0},
                              affine(column_of(elapsed), 1, 1.7e9).values, {.rate = 0.5});
  EXPECT_THAT(path, is_near(table_of(5, 2,
                                     [&](Index r, Index c) {
                                       return c == 0 ? 2 * std::exp(-0.5 * elapsed[r])
                                                     : -std::exp(-15 * elapsed[r]);
                                     }),
                            1e-7));
}

TEST(Descent, DriftsAsMuchAtEveryRateOfSampling) {
  const auto flat = [](std::span<const double>, std::span<double> slope) {
    std::ranges::fill(slope, 0);
  };
  for (const Index samples : {2, 50}) {
    const Matrix path =
        descend(flat, std::vector(2000, 0.0), even_times(samples, 4), {.noise = 0.1});
    EXPECT_NEAR(root_mean_square(rows_between(path, samples - 1, samples), {1, 2000}), 0.2, 0.01);
  }
}

TEST(Descent, NamesWhatGoesWrong) {
  const auto run = [](double (*slope)(double), const std::vector<double>& times) {
    return [=] {
      descend([&](std::span<const double> q, std::span<double> out) { out[0] = slope(q[0]); },
              std::vector{1.0}, times);
    };
  };
  EXPECT_THAT(run([](double q) { return -q * q; }, {0, 0.5, 2}),
              fails_with("runs away before row 2"));
  EXPECT_THAT(run([](double) { return std::numeric_limits<double>::quiet_NaN(); }, {0, 1}),
              fails_with("not finite at row 0"));
  EXPECT_THAT(run([](double q) { return q; }, {0, 2, 1}), fails_with("backwards at row 2"));
  EXPECT_THAT(run([](double q) { return std::copysign(1, q); }, {0, 9}), fails_with("not smooth"));
}

}  // namespace
}  // namespace syncline::test
