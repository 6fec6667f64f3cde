// The perceptron and the MLP.

#include "host/core/model_file.hpp"
#include "syncline/syncline.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/tables.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(Perceptrons, all_devices);
SYNCLINE_TEST_SUITE(LargePerceptrons, fast_devices);

/// Three rings, with gaps between them.
std::pair<Matrix, std::vector<Label>> rings(Index count, unsigned seed) {
  const Matrix draws = random_table(count, 2, seed);
  std::vector<Label> classes(count);
  for (Index r = 0; r < count; ++r) classes[r] = static_cast<Label>(r % 3);
  return {table_of(count, 2,
                   [&](Index r, Index k) {
                     const double radius = 1 + classes[r] + (0.05 * draws(r, 0));
                     return radius *
                            (k == 0 ? std::cos(9 * draws(r, 1)) : std::sin(9 * draws(r, 1)));
                   }),
          classes};
}

TEST_P(Perceptrons, SeparateWhatNoLineCan) {
  const auto [x, classes] = rings(200, 1);
  const auto [queries, truth] = rings(30, 2);
  const KernelPerceptron model(context(), x, classes);
  EXPECT_TRUE(model.converged());
  EXPECT_EQ(model.predict(x), classes);
  EXPECT_EQ(KernelPerceptron::from_bytes(context(), model.to_bytes()).predict(queries), truth);
  EXPECT_LT(model.support_size(), 150);
  EXPECT_FALSE(
      KernelPerceptron(context(), x, classes, {.kernel = kernels::linear(), .max_epochs = 3})
          .converged());
}

TEST_P(Perceptrons, WithAKernelMakeTheMistakesThatTheyDoOnItsFeatures) {
  const auto [x, classes] = rings(150, 1);
  const Matrix features =
      Expansion(context(), x, PolynomialTerms{.degree = 2, .match_kernel = true}).transform(x);
  const KernelPerceptron dual(context(), x, classes,
                              {.kernel = kernels::polynomial(2), .max_epochs = 2});
  const KernelPerceptron primal(context(), features, classes,
                                {.kernel = kernels::linear(), .max_epochs = 2});
  EXPECT_THAT(dual.scores(x), is_near(primal.scores(features), 1e-8));
}

TEST_P(Perceptrons, WithHiddenLayersLearnALineAndKeepConstants) {
  const Matrix t = random_table(100, 1, 1);
  const Matrix x = table_of(100, 2, [&](Index r, Index k) { return k == 0 ? 1e9 + t(r, 0) : 0.1; });
  const Matrix y = table_of(100, 2, [&](Index r, Index k) { return k == 0 ? 300 + t(r, 0) : 0.1; });
  const MLP network(context(), x, y,
                    {.hidden = {5}, .steps = 200, .learning_rate = 0.1, .weight_decay = 0});
  const Matrix found = network.predict(x);
  EXPECT_LT(root_mean_square(found, y), 0.05);
  EXPECT_EQ(found(7, 1), 0.1);
  EXPECT_EQ(MLP::from_bytes(context(), network.to_bytes()).predict(x).values, found.values);
  EXPECT_THAT(network.predict(rows_between(x, 7, 8)), is_near(rows_between(found, 7, 8), 1e-6));
}

TEST_P(LargePerceptrons, WithHiddenLayersFitCurvesByDefault) {
  const Matrix x = random_table(900, 3, 1);
  const Matrix queries = random_table(100, 3, 2);
  const MLP network(context(), x, targets_for(x, 2, 0.02));
  EXPECT_LT(root_mean_square(network.predict(queries), targets_for(queries, 2, 0)), 0.04);
  EXPECT_THAT([&] { MLP(context(), x, x, {.hidden = {8, 0}}); }, fails_with("has 0 units"));
  EXPECT_THAT([&] { MLP(context(), x, x, {.batch_size = 100}); }, fails_with("a multiple of 64"));
}

TEST_P(LargePerceptrons, WithHiddenLayersDoNotLearnNoiseByHeart) {
  const Matrix x = random_table(200, 10, 1);
  const Matrix queries = random_table(300, 10, 2);
  const MLP network(context(), x, targets_for(x, 1, 0.7));
  EXPECT_LT(root_mean_square(network.predict(queries), targets_for(queries, 1, 0)), 0.42);
}

using ModelFiles = InFolder;

TEST_F(ModelFiles, AreReadAsTheirOwnKindAlone) {
  Context context;
  const Matrix x = random_table(9, 2, 1);
  const ExtremeLearningMachine model(context, x, x, {.units = 5});
  model.save(path("elm.npz"));
  EXPECT_EQ(ExtremeLearningMachine::load(context, path("elm.npz")).predict(x).values,
            model.predict(x).values);
  EXPECT_THAT([&] { MLP::load(context, path("elm.npz")); },
              fails_with(R"(elm.npz: it is a model of the kind "linear_regression")"));

  io::NpzWriter archive = detail::start_model("expansion");
  archive.add("expansion", "polynomial");
  archive.add("inputs", 2);
  archive.add("features", 1);
  archive.add("expansion_table", column_of({1, 2}));
  EXPECT_THAT([&] { Expansion::from_bytes(context, archive.pack()); },
              fails_with("do not fit together"));
}

}  // namespace
}  // namespace syncline::test
