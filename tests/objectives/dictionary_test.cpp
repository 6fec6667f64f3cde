#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "syncline/objectives.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/tasks.hpp"

namespace syncline::test {
namespace {

using testing::Each;
using testing::ElementsAre;

SYNCLINE_TEST_SUITE(Objectives, all_devices);
SYNCLINE_TEST_SUITE(ObjectiveQuality, fast_devices);

constexpr PolynomialTerms quadratic{.degree = 2};

/// Of the cost `pull * |q - goal|^2 / 2`, in closed form.
Demonstration approach(const std::vector<double>& times, const std::vector<double>& start,
                       const std::vector<double>& goal, double pull = 1) {
  return {.times = times,
          .positions = table_of(std::ssize(times), std::ssize(start), [&](Index r, Index c) {
            return goal[c] + ((start[c] - goal[c]) * std::exp(-pull * (times[r] - times[0])));
          })};
}

/// The correlation of a learned primitive's gradients with a true one's, where there is data.
double correlation(const ObjectiveDictionary& dictionary, Index learned, const TaskWorld& world,
                   Index truth, const std::vector<Demonstration>& shown) {
  std::vector<double> task(6);
  task[truth] = 1;
  const CostGradient gradient = world.gradient(task);
  double both = 0;
  double own = 0;
  double other = 0;
  for (const Demonstration& one : shown | std::views::take(50)) {
    const Matrix found = dictionary.gradients(one.positions);
    for (Index r = 0; r < found.rows; ++r) {
      std::array<double, 2> slope{};
      gradient(std::span(one.positions.values).subspan(2 * r, 2), slope);
      for (Index c = 0; c < 2; ++c) {
        both += slope[c] * found(r, (2 * learned) + c);
        own += std::pow(found(r, (2 * learned) + c), 2);
        other += slope[c] * slope[c];
      }
    }
  }
  return both / std::sqrt(own * other);
}

/// The median error on new tasks from new starts, as a share of the motion.
template <class Imitate>
double imitation_error(TaskWorld world, const Imitate& imitate) {
  std::vector<double> errors;
  const std::vector<double> times = even_times(40, 2);
  while (errors.size() < 41) {
    const std::vector<double> task = world.draw_task();
    const std::vector shown{world.show(task), world.show(task), world.show(task)};
    const std::vector<double> start = world.draw_start();
    const Matrix truth = descend(world.gradient(task), start, times);
    errors.push_back(std::sqrt(2) * root_mean_square(imitate(shown, start, times), truth) /
                     std::hypot(truth(39, 0) - start[0], truth(39, 1) - start[1]));
  }
  std::ranges::sort(errors);
  return errors[20];
}

double imitation_error(const TaskWorld& world, const ObjectiveDictionary& dictionary) {
  return imitation_error(world, [&](const auto& shown, const auto& start, const auto& times) {
    return dictionary.imitate(dictionary.infer(shown).coefficients, start, times);
  });
}

TEST_P(ObjectiveQuality, KnownCoefficientsOfAnySizeGiveTheTruePrimitives) {
  TaskWorld world(6, 2, 1);
  auto [shown, known] = world.teach(300);
  for (Index i = 0; i < known.rows; ++i) known(i, 2) *= 1e4;
  const auto dictionary = ObjectiveDictionary::from_coefficients(context(), shown, known);
  for (Index k = 0; k < 6; ++k) EXPECT_GT(correlation(dictionary, k, world, k, shown), 0.98);
  EXPECT_LT(imitation_error(world, dictionary), 0.1);
}

TEST_P(ObjectiveQuality, UnknownCoefficientsImitateBetterThanTheFlatLearner) {
  TaskWorld world(6, 2, 2);
  const ObjectiveDictionary dictionary(context(), world.teach(300).demonstrations);
  EXPECT_GT(dictionary.training().losses.size(), 20);
  EXPECT_TRUE(std::ranges::is_sorted(dictionary.training().losses, std::greater()));
  const double error = imitation_error(world, dictionary);
  EXPECT_LT(error, 0.1);
  EXPECT_LT(2 * error,
            imitation_error(world, [&](const auto& shown, const auto& start, const auto& times) {
              return Objective(context(), shown).imitate(start, times);
            }));
}

TEST_P(ObjectiveQuality, SparseCoefficientsComeNearerToTheTruePrimitives) {
  TaskWorld world(6, 2, 3);
  const std::vector<Demonstration> shown = world.teach(400).demonstrations;
  const auto likeness = [&](const ObjectiveDictionary& dictionary) {
    double sum = 0;
    for (Index truth = 0; truth < 6; ++truth) {
      double best = 0;
      for (Index k = 0; k < 6; ++k)
        best = std::max(best, std::abs(correlation(dictionary, k, world, truth, shown)));
      sum += best / 6;
    }
    return sum;
  };
  const ObjectiveDictionary sparse(context(), shown, {.sparse = true});
  const std::vector<double>& coefficients = sparse.training().coefficients.values;
  EXPECT_THAT(coefficients, Each(testing::Ge(0)));
  // In truth 58% are 0. Were they Gaussian, 16% would be so small.
  const double small = 0.2 * root_mean_square(sparse.training().coefficients, {400, 6});
  EXPECT_GT(std::ranges::count_if(coefficients, [&](double a) { return a < small; }), 2400 / 3);
  EXPECT_TRUE(std::ranges::is_sorted(sparse.training().losses, std::greater()));
  EXPECT_GT(likeness(sparse), std::max(0.9, likeness(ObjectiveDictionary(context(), shown))));
  EXPECT_LT(imitation_error(world, sparse), 0.1);
}

TEST_P(ObjectiveQuality, ALongDemonstrationIsReducedInSeveralBatches) {
  const std::vector<Demonstration> shown{approach(even_times(3, 1e-3), {3}, {1}),
                                         approach(even_times(600'000, 5), {-4}, {1})};
  const auto dictionary = ObjectiveDictionary::from_coefficients(
      context(), shown, column_of({1, 1}), {.features = quadratic});
  EXPECT_THAT(dictionary.gradients(column_of({-2, 1, 3})), is_near(column_of({-3, 0, 2}), 1e-5));
}

TEST_P(Objectives, TheFlatLearnerFindsACostThatItsFeaturesHold) {
  const std::vector<double> goal{1e6 + 1, -2};
  std::vector<double> uneven = even_times(300, 1.5);
  for (double& time : uneven) time = 1.7e9 + (time * time);
  uneven[6] = uneven[5];
  const Objective objective(
      context(),
      {approach(even_times(150, 2), {1e6, 0}, goal), approach(uneven, {1e6 + 3, 1}, goal),
       approach(even_times(70, 1), {1e6 + 2, -5}, goal)},
      {.features = quadratic});
  const Demonstration expected = approach({0, 0.5, 3}, {1e6 - 4, 6}, goal);
  EXPECT_THAT(objective.imitate(std::vector{1e6 - 4, 6.0}, expected.times),
              is_near(expected.positions, 1e-3));
  EXPECT_FALSE(objective.stands_still());
}

TEST_P(Objectives, UnitsOfLengthAndTimeChangeNothing) {
  TaskWorld world(2, 2, 4);
  std::vector<Demonstration> shown = world.teach(8, 10).demonstrations;
  const auto imitate = [&](double length, double time) {
    std::vector<Demonstration> scaled = shown;
    for (Demonstration& one : scaled) {
      one = {.times = affine(column_of(one.times), time, 0).values,
             .positions = affine(one.positions, length, 0)};
    }
    const ObjectiveDictionary dictionary(
        context(), scaled,
        {.primitives = 2, .features = RadialBases{.count = 6}, .restarts = 1, .max_iterations = 8});
    return affine(dictionary.imitate(dictionary.infer({scaled[0]}).coefficients,
                                     std::vector{length, 0.0}, scaled[0].times),
                  1 / length, 0);
  };
  EXPECT_THAT(imitate(1e-5, 1e4), is_near(imitate(1, 1), 1e-6));
}

TEST_P(Objectives, ATaskThatFixesTooLittleGetsTheLeastNormAndSaysSo) {
  TaskWorld world(3, 2, 5);
  auto [shown, known] = world.teach(20, 10);
  const auto dictionary =
      ObjectiveDictionary::from_coefficients(context(), shown, known, {.features = quadratic});
  EXPECT_FALSE(dictionary.infer({shown[0]}).is_underdetermined());

  const Demonstration step{.times = {0, 0.1}, .positions = {2, 2, {0, 0, 0.2, -0.1}}};
  const InferredTask short_task = dictionary.infer({step});
  const Matrix slopes = dictionary.gradients(Matrix{1, 2, {0.1, -0.05}});
  const Matrix phi = table_of(2, 3, [&](Index c, Index k) { return -slopes(0, (2 * k) + c); });
  EXPECT_EQ(short_task.rank, 2);
  EXPECT_TRUE(short_task.is_underdetermined());
  EXPECT_THAT(column_of(short_task.coefficients),
              is_near(times(transposed(phi),
                            times(invert(times(phi, transposed(phi))).matrix, column_of({2, -1}))),
                      1e-4));

  const Demonstration still{.times = {0, 1, 2}, .positions = {3, 2, {1, 2, 1, 2, 1, 2}}};
  const Demonstration glimpse{.times = {0}, .positions = {1, 2, {1, 2}}};
  for (const Demonstration& one : {still, glimpse}) {
    EXPECT_TRUE(dictionary.infer({one}).stands_still);
    EXPECT_THAT(dictionary.infer({one}).coefficients, Each(0));
    const Objective flat(context(), {one});
    EXPECT_TRUE(flat.stands_still());
    EXPECT_THAT(flat.weights().values, Each(0));
  }

  shown.insert(shown.begin() + 1, {still, glimpse, step});
  const ObjectiveDictionary learned(
      context(), shown,
      {.primitives = 3, .features = quadratic, .restarts = 1, .max_iterations = 5});
  EXPECT_THAT(learned.training().underdetermined, ElementsAre(1, 2, 3));
  EXPECT_THAT(rows_between(learned.training().coefficients, 1, 3).values, Each(0));
  EXPECT_FALSE(learned.training().converged);
  const ObjectiveDictionary idle(context(), {still, glimpse}, {.sparse = true});
  EXPECT_THAT(idle.weights().values, Each(0));
}

TEST_P(Objectives, ASavedModelGivesTheSameAnswers) {
  TaskWorld world(2, 2, 6);
  std::vector<Demonstration> shown = world.teach(9, 8).demonstrations;
  shown.push_back({.times = {0}, .positions = {1, 2, {1, 2}}});
  for (const CostFeatures& features :
       {CostFeatures(RadialBases{.count = 5}), CostFeatures(quadratic)}) {
    const ObjectiveDictionary saved(context(), shown,
                                    {.primitives = 2,
                                     .features = features,
                                     .sparse = true,
                                     .restarts = 1,
                                     .max_iterations = 3});
    const auto loaded = ObjectiveDictionary::from_bytes(context(), saved.to_bytes());
    EXPECT_EQ(loaded.infer({shown[1]}).coefficients, saved.infer({shown[1]}).coefficients);
    EXPECT_EQ(loaded.costs(shown[0].positions).values, saved.costs(shown[0].positions).values);
    EXPECT_EQ(loaded.to_bytes(), saved.to_bytes());
    EXPECT_THAT([&] { Objective::from_bytes(context(), saved.to_bytes()); },
                fails_with("objective_dictionary"));
  }
}

TEST_P(Objectives, OwnFeaturesAreSetAgainAfterLoading) {
  // The one feature is |q|^2 / 2.
  const OwnFeatures bowl{.jacobians = [](const Matrix& points) { return points; }};
  const Objective saved(context(), {approach(even_times(200, 1), {1, 2}, {0, 0}, 3)},
                        {.features = bowl});
  EXPECT_THAT(saved.weights(), is_near(column_of({3}), 1e-3));
  Objective loaded = Objective::from_bytes(context(), saved.to_bytes());
  const Matrix point{1, 2, {1, -1}};
  EXPECT_THAT([&] { std::ignore = loaded.gradients(point); }, fails_with("jacobians are not set"));
  loaded.set_features(bowl);
  EXPECT_EQ(loaded.gradients(point).values, saved.gradients(point).values);
  EXPECT_THAT([&] { std::ignore = loaded.costs(point); }, fails_with("values are not set"));
}

TEST(ObjectiveInput, ErrorsNameTheirCause) {
  Context context;
  const Demonstration good = approach({0, 1, 2}, {1, 2}, {0, 0});
  const auto fit = [&](const Demonstration& second, const DictionaryOptions& options = {}) {
    return [=, &context] { const ObjectiveDictionary unused(context, {good, second}, options); };
  };
  EXPECT_THAT(fit(approach({0, 2, 1}, {1, 2}, {0, 0})),
              fails_with("demonstration 1: the time runs backwards at row 2"));
  EXPECT_THAT(fit(approach({0, 1}, {1}, {0})), fails_with("have 1 columns, but need 2"));
  EXPECT_THAT(fit(approach({0, 1}, {1, NAN}, {0, 0})), fails_with("NaN or infinity in row 0"));
  EXPECT_THAT(fit(approach({5, 5}, {1, 2}, {0, 0})), fails_with("all times are 5"));
  EXPECT_THAT(fit({.times = {0, 1}, .positions = good.positions}), fails_with("2 times, but 3"));
  EXPECT_THAT(fit(good, {.primitives = 65}), fails_with("use 1 to 64"));
  EXPECT_THAT(fit(good, {.ridge = 0}), fails_with("the ridge is 0"));
  EXPECT_THAT(fit(good, {.primitives = 10, .features = PolynomialTerms{.degree = 64}}),
              fails_with("the limit is 20000"));
  EXPECT_THAT(
      fit(good, {.features = OwnFeatures{.jacobians = [](const Matrix&) { return Matrix{1, 3}; }}}),
      fails_with("3 numbers for a point, which has 2 axes"));
  EXPECT_THAT([&] { ObjectiveDictionary::from_coefficients(context, {good}, {2, 2}); },
              fails_with("1 demonstrations, but 2 rows"));
  EXPECT_THAT(fit(good, {.progress = [](const Progress& at) { return at.stage != "restarts"; }}),
              fails_with<Cancelled>("restarts"));
}

}  // namespace
}  // namespace syncline::test
