// Expansions, and the linear models on them.

#include <limits>

#include "syncline/syncline.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/tables.hpp"

namespace syncline::test {
namespace {

using Linear = BayesianLinearRegression;

SYNCLINE_TEST_SUITE(Expansions, all_devices_and_instruction_sets);
SYNCLINE_TEST_SUITE(LinearModels, all_devices);
SYNCLINE_TEST_SUITE(LargeLinearModels, fast_devices);

Matrix expand(Context& context, const Matrix& x, const ExpansionOptions& options) {
  return Expansion::from_bytes(context, Expansion(context, x, options).to_bytes()).transform(x);
}

TEST_P(Expansions, PolynomialsHaveEveryTermOnce) {
  const Matrix x{.rows = 1, .columns = 2, .values = {2, 3}};
  EXPECT_EQ(expand(context(), x, PolynomialTerms{.degree = 3}).values,
            (std::vector<double>{1, 2, 3, 4, 6, 9, 8, 12, 18, 27}));
  EXPECT_EQ(expand(context(), x, PolynomialTerms{.degree = 0}).values, std::vector{1.0});
  const Matrix rows = random_table(5, 3, 1);
  const Matrix features =
      expand(context(), rows, PolynomialTerms{.degree = 4, .match_kernel = true});
  EXPECT_THAT(times(features, transposed(features)),
              is_near(kernel_matrix(context(), kernels::polynomial(4), rows, rows), 1e-9));
}

TEST_P(Expansions, HistoriesAndFiltersLookBackAcrossBatches) {
  const Matrix x = random_table(GetParam().name == "cpu" ? 40'000 : 600, 2, 1);
  const auto past = [&](Index r, Index delay, Index k) {
    return x(std::max<Index>(r - delay, 0), k);
  };
  EXPECT_EQ(expand(context(), x, TimeHistory{.lags = 2}).values,
            table_of(x.rows, 6, [&](Index r, Index c) { return past(r, c / 2, c % 2); }).values);
  const Matrix bank = random_table(2, 3, 2);
  const Matrix filtered = table_of(x.rows, 4, [&](Index r, Index c) {
    return (bank(c / 2, 0) * past(r, 0, c % 2)) + (bank(c / 2, 1) * past(r, 1, c % 2)) +
           (bank(c / 2, 2) * past(r, 2, c % 2));
  });
  EXPECT_LT(root_mean_square(expand(context(), x, TemporalFilters{bank}), filtered), 1e-14);
}

TEST_P(Expansions, RadialBasesAreBellsAroundGivenOrFoundCentres) {
  const Matrix x = column_of({0, 0.1, -0.1, 10, 10.2, 9.8});
  const Matrix given =
      expand(context(), x, RadialBases{.centres = column_of({0, 10}), .lengths = {4}});
  EXPECT_THAT(given,
              is_near(table_of(6, 2,
                               [&](Index r, Index c) {
                                 return std::exp(-std::pow(x(r, 0) - (c == 0 ? 0 : 10), 2) / 32);
                               }),
                      1e-15));
  const Matrix found = expand(context(), x, RadialBases{.count = 2, .lengths = {4}});
  EXPECT_THAT(times(found, transposed(found)), is_near(times(given, transposed(given)), 1e-12));
  EXPECT_EQ(Expansion(context(), column_of({1, 2, 1, 2}), RadialBases{}).features(), 2);
}

TEST_P(Expansions, RandomFeaturesNearTheGaussianKernel) {
  const Matrix x = random_table(6, 2, 1);
  const Matrix features = expand(context(), x, RandomFeatures{.count = 2000, .lengths = {1, 3}});
  EXPECT_THAT(times(features, transposed(features)),
              is_near(kernel_matrix(context(), kernels::gaussian({1, 3}), x, x), 0.08));
}

TEST_P(LinearModels, FollowTheTextbookAndTheMatchingKernel) {
  const Matrix x = random_table(33, 2, 1);
  const Matrix y = targets_for(x, 2, 0.1);
  const Matrix queries = random_table(5, 2, 2);
  const PolynomialTerms terms{.degree = 2, .match_kernel = true};
  const Linear model(context(), x, y,
                     {.expansion = terms, .alpha = 2, .beta = 50, .intercept = false});

  const Matrix phi = expand(context(), x, terms);
  const Matrix products = times(transposed(phi), phi);
  const Matrix inverse = invert(plus_diagonal(products, 2.0 / 50)).matrix;
  EXPECT_THAT(model.fit().weights, is_near(times(inverse, times(transposed(phi), y)), 1e-11));
  EXPECT_THAT(model.maximum_likelihood_weights(),
              is_near(times(invert(products).matrix, times(transposed(phi), y)), 1e-11));
  EXPECT_THAT(model.scaled_covariance(), is_near(inverse, 1e-12));

  const GaussianProcess process(
      context(), x, y,
      {.kernel = 0.5 * kernels::polynomial(2), .noise = 0.02, .optimize = false, .center = false});
  const auto [mean, variance] = process.predict_with_variance(queries);
  EXPECT_THAT(model.predict(queries), is_near(mean, 1e-10));
  EXPECT_THAT(model.predict_with_variance(queries).variance, is_near(variance, 1e-10));
  EXPECT_NEAR(model.fit().log_evidence, process.fit().log_evidence, 1e-8);
  const KernelRidge machine(context(), x, y,
                            {.kernel = kernels::polynomial(2), .ridge = 0.04, .center = false});
  EXPECT_THAT(KernelRidge::from_bytes(context(), machine.to_bytes()).predict(queries),
              is_near(mean, 1e-10));
}

TEST_P(LinearModels, PredictByTheirEquivalentKernel) {
  const Matrix x = random_table(40, 1, 1);
  const Matrix y = targets_for(x, 1, 0.1);
  const Matrix queries = random_table(5, 1, 2);
  const Linear model(context(), x, y, {.expansion = RadialBases{.count = 8}});
  const Matrix weights = model.equivalent_kernel(queries, x);
  EXPECT_THAT(times(weights, y), is_near(model.predict(queries), 1e-9));
  EXPECT_THAT(times(weights, column_of(std::vector(40, 1.0))),
              is_near(column_of(std::vector(5, 1.0)), 1e-9));
  EXPECT_NEAR(model.predict_with_variance(queries).variance(2, 0),
              model.equivalent_kernel(queries, queries)(2, 2) / model.fit().betas[0], 1e-12);
}

TEST_P(LinearModels, TakeThePrecisionsWithTheMostEvidence) {
  const Matrix x = random_table(50, 12, 1);
  const Matrix y = targets_for(x, 1, 0.3);
  const LinearFit best = Linear(context(), x, y).fit();
  const double beta = best.betas[0];
  const double alpha = best.ridge * beta;
  for (const double factor : {0.98, 1.02}) {
    EXPECT_LT(Linear(context(), x, y, {.alpha = factor * alpha, .beta = beta}).fit().log_evidence,
              best.log_evidence);
    EXPECT_LT(Linear(context(), x, y, {.alpha = alpha, .beta = factor * beta}).fit().log_evidence,
              best.log_evidence);
  }
  EXPECT_NEAR(Linear(context(), x, y, {.alpha = alpha}).fit().betas[0] / beta, 1, 1e-3);
  EXPECT_NEAR(Linear(context(), x, y, {.beta = beta}).fit().ridge / best.ridge, 1, 1e-3);
}

TEST_P(LinearModels, GiveTheSameInBatchesAndFarFromTheOrigin) {
  const Matrix standard = random_table(90, 3, 1);
  const Matrix x = table_of(90, 3, [&](Index r, Index k) { return 1e9 + standard(r, k); });
  const Matrix y = targets_for(standard, 2, 0.1);
  Linear growing(context(), rows_between(x, 0, 1), rows_between(y, 0, 1));
  growing.add(rows_between(x, 1, 30), rows_between(y, 1, 30));
  growing = Linear::from_bytes(context(), growing.to_bytes());
  Matrix bad = y;
  bad(89, 1) = std::numeric_limits<double>::infinity();
  EXPECT_THAT([&] { growing.add(x, bad); }, fails_with("y holds inf at row 89, column 1"));
  growing.add(rows_between(x, 30, 90), rows_between(y, 30, 90));
  const Linear whole(context(), standard, y);
  EXPECT_THAT(growing.fit().weights, is_near(whole.fit().weights, 1e-6));
  EXPECT_THAT(growing.predict(x), is_near(whole.predict(standard), 1e-6));
}

TEST_P(LinearModels, CopeWithDegenerateData) {
  const Matrix t = random_table(20, 1, 1);
  // A constant column, the same one twice, and one in other units.
  const Matrix x = table_of(20, 4, [&](Index r, Index k) {
    return std::array{0.1, t(r, 0), t(r, 0), 1e-7 * t(r, 0) * t(r, 0)}.at(k);
  });
  const Matrix y =
      table_of(20, 1, [&](Index r, Index) { return 5 + (2 * x(r, 1)) + (1e7 * x(r, 3)); });
  const Linear model(context(), x, y);
  const Matrix weights = model.maximum_likelihood_weights();
  EXPECT_THAT(rows_between(weights, 0, 3), is_near(column_of({0, 1, 1}), 1e-4));
  EXPECT_NEAR(weights(3, 0), 1e7, 1e-3);
  const Linear plain(context(), x, y, {.ridge = 0});
  EXPECT_GT(plain.fit().jitter, 0);
  EXPECT_THAT(plain.predict(x), is_near(y, 1e-9));

  const Matrix constant = column_of(std::vector(20, 0.1));
  EXPECT_THAT(Linear(context(), x, constant).predict(x), is_near(constant, 0));
  const auto [mean, variance] =
      Linear(context(), column_of({2}), column_of({7})).predict_with_variance(column_of({3}));
  EXPECT_EQ(mean(0, 0), 7);
  EXPECT_GT(variance(0, 0), 1);
}

TEST_P(LinearModels, GiveEachOutputItsNoiseAndEachFeatureItsChance) {
  const Matrix z = random_table(100, 4, 1);
  const Matrix x =
      table_of(100, 3, [&](Index r, Index k) { return k == 1 ? 1e-2 * z(r, 1) : 1e6 * z(r, 0); });
  const Matrix y = table_of(100, 3, [&](Index r, Index k) {
    return std::array{z(r, 0) + z(r, 1) + (0.01 * z(r, 2)), 1000 * z(r, 3), 0.1}.at(k);
  });
  const LinearFit fit = Linear(context(), x, y).fit();
  EXPECT_NEAR(fit.weights(1, 0), 100, 1);
  EXPECT_LT(1 / std::sqrt(fit.betas[0]), 0.1);
  EXPECT_NEAR(1 / std::sqrt(fit.betas[1]), 1000, 200);
  EXPECT_LT(1 / std::sqrt(fit.betas[2]), 1e-6);
}

TEST_P(LinearModels, LearnOnlyFromRowsWhosePastTheyKnow) {
  const Matrix x = random_table(9, 1, 1);
  const Matrix y = table_of(9, 1, [&](Index r, Index) { return r > 0 ? x(r - 1, 0) : 100; });
  Linear model(context(), rows_between(x, 0, 2), rows_between(y, 0, 2),
               {.expansion = TimeHistory{.lags = 1}});
  EXPECT_THAT([&] { model.add(rows_between(x, 2, 3), rows_between(y, 2, 3)); },
              fails_with("looks back 1"));
  for (Index r = 2; r < 9; ++r)
    model.add(rows_between(x, r - 1, r + 1), rows_between(y, r - 1, r + 1));
  EXPECT_THAT(model.fit().weights, is_near(column_of({0, 1}), 1e-9));
}

TEST_P(LargeLinearModels, FitCurvesOnRawData) {
  const auto raw = [](const Matrix& x) {
    return table_of(x.rows, 2, [&](Index r, Index k) {
      return k == 0 ? 2000 + (50 * x(r, k)) : 1e-4 * x(r, k);
    });
  };
  const Matrix x = random_table(5000, 2, 1);
  const Matrix y = targets_for(x, 1, 0.1);
  const Matrix queries = random_table(100, 2, 2);
  const auto error = [&](const Linear& model) {
    return root_mean_square(model.predict(raw(queries)), targets_for(queries, 1, 0));
  };
  EXPECT_LT(error(ExtremeLearningMachine(context(), raw(x), y, {.units = 100})), 0.02);
  EXPECT_LT(error(Linear(context(), raw(x), y, {.expansion = RadialBases{}})), 0.04);
  EXPECT_LT(error(Linear(context(), raw(x), y, {.expansion = RandomFeatures{.count = 100}})), 0.02);
}

TEST(LinearOptions, AreChecked) {
  Context context;
  const Matrix x = random_table(3, 40, 1);
  const auto fitting = [&](const LinearRegressionOptions& options) {
    return [=, &context] { Linear(context, x, x, options); };
  };
  const Matrix times = column_of({1.7e9, 1.7e9 + 1e5, 1.7e9 + 3e5});
  EXPECT_THAT([&] { Linear(context, times, times, {.expansion = PolynomialTerms{.degree = 3}}); },
              fails_with("subtract the mean"));
  EXPECT_THAT(fitting({.alpha = 0}), fails_with("alpha is 0"));
  EXPECT_THAT(fitting({.alpha = 1, .ridge = 1}), fails_with("either it or alpha"));
  EXPECT_THAT(fitting({.expansion = PolynomialTerms{.degree = 9}}),
              fails_with("has 2054455634 features"));
  EXPECT_THAT(fitting({.expansion = TimeHistory{.lags = -1}}), fails_with("lags is -1"));
  EXPECT_THAT(fitting({.expansion = TemporalFilters{}}), fails_with("bank has 0 rows"));
  EXPECT_THAT(fitting({.expansion = RadialBases{.centres = column_of({1})}}),
              fails_with("centres has 1 columns, but x has 40"));
  EXPECT_THAT(fitting({.expansion = RandomFeatures{.lengths = {1, 2}}}),
              fails_with("2 lengths, but 40 inputs"));
  EXPECT_THAT(fitting({.expansion = RandomUnits{.count = 900'000}}), fails_with<OutOfMemory>("GB"));
}

}  // namespace
}  // namespace syncline::test
