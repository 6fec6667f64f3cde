#include "syncline/gaussian_process.hpp"

#include <limits>
#include <numbers>

#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/tables.hpp"

namespace syncline::test {
namespace {

using namespace kernels;
using testing::Each;
using testing::Ge;

SYNCLINE_TEST_SUITE(Process, all_devices);
SYNCLINE_TEST_SUITE(LargeProcess, fast_devices);

GaussianProcessOptions as_given(Kernel kernel, double noise) {
  return {.kernel = std::move(kernel), .noise = noise, .optimize = false, .center = false};
}

void expect_alike(const GaussianProcess& a, const GaussianProcess& b, double tolerance) {
  const Matrix queries = random_table(7, a.inputs(), 5);
  const auto [mean, variance] = a.predict_with_variance(queries);
  const auto [other_mean, other_variance] = b.predict_with_variance(queries);
  EXPECT_THAT(mean, is_near(other_mean, tolerance));
  EXPECT_THAT(variance, is_near(other_variance, tolerance));
  EXPECT_NEAR(a.fit().log_evidence, b.fit().log_evidence, 1000 * tolerance);
}

TEST_P(Process, FollowsTheTextbook) {
  const Matrix x = random_table(131, 3, 1);
  const Matrix y = targets_for(x, 2, 0.1);
  const Matrix queries = random_table(33, 3, 2);
  GaussianProcessOptions options = as_given(2 * matern(2.5, {1, 2, 3}), 0.01);
  Matrix noisy = plus_diagonal(kernel_matrix(context(), options.kernel, x, x), 0.01);
  for (Index r = 0; r < x.rows; ++r)
    noisy(r, r) += options.row_noise.emplace_back(0.001 * static_cast<double>(r));
  const GaussianProcess process(context(), x, y, options);

  const auto [inverse, log_determinant] = invert(noisy);
  const Matrix cross = kernel_matrix(context(), options.kernel, queries, x);
  const Matrix prior = kernel_matrix(context(), options.kernel, queries, queries);
  const Matrix explained = times(times(cross, inverse), transposed(cross));
  const Matrix covariance =
      table_of(33, 33, [&](Index r, Index c) { return prior(r, c) - explained(r, c); });
  const auto [mean, variance] = process.predict_with_variance(queries);
  EXPECT_THAT(mean, is_near(times(cross, times(inverse, y)), 1e-10));
  EXPECT_THAT(variance,
              is_near(table_of(33, 2, [&](Index r, Index) { return covariance(r, r); }), 1e-10));
  EXPECT_THAT(process.covariance(queries), is_near(covariance, 1e-10));
  const Matrix misfits = times(transposed(y), times(inverse, y));
  EXPECT_NEAR(process.fit().log_evidence,
              (-(misfits(0, 0) + misfits(1, 1)) / 2) - log_determinant -
                  (131 * std::log(2 * std::numbers::pi)),
              1e-9);
  EXPECT_EQ(process.fit().jitter, 0);
}

TEST_P(Process, SamplesHaveItsMeanAndCovariance) {
  const Matrix x = random_table(5, 1, 1);
  const GaussianProcess process(context(), x, targets_for(x, 2, 0), as_given(gaussian({0.5}), 0));
  const Matrix queries = column_of({x(0, 0), 2.5, 2.5, 2.9});
  constexpr Index count = 4000;
  const Matrix samples = process.sample(queries, count, 3);
  const Matrix mean = process.predict(queries);
  const Matrix errors = table_of(4, 2 * count, [&](Index r, Index c) {
    return (samples(r, c) - mean(r, c / count)) / std::sqrt(2 * count);
  });
  EXPECT_THAT(times(errors, transposed(errors)), is_near(process.covariance(queries), 0.05));
  EXPECT_NEAR(samples(0, count), mean(0, 1), 1e-4);
  EXPECT_NEAR(samples(1, 7), samples(2, 7), 1e-4);
  EXPECT_EQ(process.sample(queries, count, 3).values, samples.values);
  EXPECT_NE(process.sample(queries, count, 4).values, samples.values);
}

TEST_P(Process, TakesInRowsAsIfItHadHadThem) {
  const Matrix x = random_table(60, 2, 1);
  const Matrix y = targets_for(x, 2, 0.1);
  for (const Matrix& points : {Matrix(), random_table(9, 2, 2)}) {
    GaussianProcessOptions options = as_given(gaussian({1}), 0.01);
    options.inducing_points = points;
    GaussianProcess growing(context(), rows_between(x, 0, 20), rows_between(y, 0, 20), options);
    growing.add(rows_between(x, 20, 21), rows_between(y, 20, 21));
    growing = GaussianProcess::from_bytes(context(), growing.to_bytes());
    EXPECT_THAT([&] { growing.add(x, x, {1}); }, fails_with("x has 60 rows, but the noise 1"));
    growing.add(rows_between(x, 21, 60), rows_between(y, 21, 60));
    expect_alike(growing, GaussianProcess(context(), x, y, options), 1e-10);
  }
}

TEST_P(Process, InducingPointsGiveABoundThatEveryRowMakesTight) {
  const Matrix x = random_table(40, 2, 1);
  const Matrix y = targets_for(x, 1, 0.1);
  GaussianProcessOptions options = as_given(matern(1.5, {1}), 0.02);
  const GaussianProcess exact(context(), x, y, options);
  options.inducing = 10;
  const GaussianProcess few(context(), x, y, options);
  EXPECT_EQ(few.inducing_points().rows, 10);
  EXPECT_LT(few.fit().log_evidence, exact.fit().log_evidence - 1);
  options.inducing = 100;
  const GaussianProcess all(context(), x, y, options);
  expect_alike(all, exact, 1e-6);
  EXPECT_THAT(all.covariance(x), is_near(exact.covariance(x), 1e-6));
  EXPECT_GT(all.fit().jitter, 0);
}

TEST_P(Process, IsAccurateOnRawDataAndFindsWhatMatters) {
  const Matrix standard = random_table(70, 3, 1);
  const auto raw = [](const Matrix& x) {
    return table_of(x.rows, 3, [&](Index r, Index k) {
      return std::array{1.7e9, 0.0, -5.0}.at(k) + (std::array{1e3, 1.0, 1e-6}.at(k) * x(r, k));
    });
  };
  const auto in_units = [](const Matrix& y) {
    return table_of(y.rows, 2, [&](Index r, Index k) {
      return k == 0 ? 300 + (1e-3 * y(r, k)) : 1e5 * y(r, k);
    });
  };
  const GaussianProcess process(context(), raw(standard), in_units(targets_for(standard, 2, 0.03)));
  const Matrix queries = rows_between(random_table(30, 3, 2), 0, 20);
  const Matrix mean = process.predict(raw(queries));
  const Matrix found = table_of(20, 2, [&](Index r, Index k) {
    return k == 0 ? (mean(r, k) - 300) / 1e-3 : mean(r, k) / 1e5;
  });
  EXPECT_LT(root_mean_square(found, targets_for(queries, 2, 0)), 0.04);
  const GaussianProcessFit& fit = process.fit();
  const std::vector<double> lengths = fit.kernel.factors()[0].lengths;
  EXPECT_GT(lengths[1], 10 * lengths[0] / 1e3);
  EXPECT_NEAR(std::sqrt(fit.noise) * fit.output_scales[1] / 1e5, 0.03, 0.01);
  EXPECT_TRUE(fit.converged);
  EXPECT_THAT(GaussianProcess::from_bytes(context(), process.to_bytes()).predict(raw(queries)),
              is_near(mean, 0));
}

TEST_P(LargeProcess, FindsFineDetailAndMendsAPoorStart) {
  const Matrix x = table_of(900, 1, [](Index r, Index) { return 10.0 * static_cast<double>(r); });
  const Matrix errors = random_table(900, 1, 1);
  const Matrix wave =
      table_of(900, 1, [&](Index r, Index) { return 500 * std::sin(x(r, 0) / 12); });
  const Matrix y =
      table_of(900, 1, [&](Index r, Index) { return wave(r, 0) + (25 * errors(r, 0)); });
  for (const Kernel& kernel : {matern(), 1 * gaussian({1})}) {
    const GaussianProcess process(context(), x, y, {.kernel = kernel});
    EXPECT_LT(root_mean_square(process.predict(x), wave), 30) << "and 350 if it passed for noise";
  }
}

TEST_P(LargeProcess, IsNotMisledByOutliersUnitsOrConstants) {
  const Matrix x = random_table(80, 1, 1);
  const Matrix wave = table_of(80, 1, [&](Index r, Index) { return 1000 * std::sin(3 * x(r, 0)); });
  const Matrix errors = random_table(80, 1, 2);
  const Matrix y =
      table_of(80, 1, [&](Index r, Index) { return wave(r, 0) + (100 * errors(r, 0)); });
  const auto error = [&](const auto& place, const GaussianProcessOptions& options = {}) {
    const Matrix rows = table_of(80, 2, place);
    return root_mean_square(GaussianProcess(context(), rows, y, options).predict(rows), wave);
  };
  const auto plain = [&](Index r, Index k) { return k == 0 ? x(r, 0) : 0; };
  EXPECT_LT(error(plain, {.kernel = (1 * gaussian()) + (1 * linear())}), 90);
  EXPECT_LT(error([&](Index r, Index k) { return r == 0 && k == 0 ? 99999 : plain(r, k); }), 90);
  EXPECT_LT(error([&](Index r, Index k) { return plain(r, k) + (k == 0 && r < 40 ? 3000 : 0); }),
            90);

  const Matrix both = table_of(80, 2, [&](Index r, Index k) { return k == 0 ? y(r, 0) : 1e-3; });
  const GaussianProcess process(context(), x, both);
  EXPECT_LT(process.predict_with_variance(x).variance(0, 1), 1e-14);
  EXPECT_NEAR(process.fit().noise / GaussianProcess(context(), x, y).fit().noise, 1, 1e-6);
}

TEST_P(LargeProcess, PlacesInducingPointsAlongTheInputsThatMatter) {
  const Matrix x = random_table(300, 10, 1);
  const Matrix y = table_of(300, 1, [&](Index r, Index) {
    return std::sin(3 * x(r, 0)) + (0.1 * std::sin(1e3 * x(r, 1)));
  });
  EXPECT_LT(root_mean_square(GaussianProcess(context(), x, y, {.inducing = 20}).predict(x), y),
            0.09);
}

TEST_P(LargeProcess, ThroughInducingPointsTunesOnManyRows) {
  const Matrix x = random_table(9000, 2, 1);
  const GaussianProcess process(context(), x, targets_for(x, 1, 0.2), {.inducing = 30});
  const Matrix queries = random_table(200, 2, 2);
  EXPECT_LT(root_mean_square(process.predict(queries), targets_for(queries, 1, 0)), 0.02);
  EXPECT_NEAR(std::sqrt(process.fit().noise), 0.2, 0.01);
}

TEST_P(Process, RepeatedRowsWithoutNoiseGetJitterThatIsReported) {
  const GaussianProcessOptions options = as_given(gaussian({1}), 0);
  const GaussianProcess process(context(), column_of({0, 1, 1, 2}), column_of({5, 6, 8, 9}),
                                options);
  EXPECT_EQ(process.fit().jitter, 1e-10);
  EXPECT_THAT(process.predict(column_of({0, 1, 2})), is_near(column_of({5, 7, 9}), 1e-5));
  EXPECT_EQ(GaussianProcess::from_bytes(context(), process.to_bytes()).fit().jitter, 1e-10);

  GaussianProcess growing(context(), column_of({0, 1}), column_of({5, 6}), options);
  EXPECT_EQ(growing.fit().jitter, 0);
  growing.add(column_of({1, 2}), column_of({8, 9}));
  EXPECT_EQ(growing.fit().jitter, 1e-10);
  EXPECT_THAT(growing.predict(column_of({0, 1, 2})), is_near(column_of({5, 7, 9}), 1e-5));

  const Matrix twice =
      table_of(24, 1, [](Index r, Index) { return 0.5 * static_cast<double>(r % 12); });
  const Matrix y = targets_for(twice, 1, 0);
  EXPECT_THAT(GaussianProcess(context(), twice, y).predict(twice), is_near(y, 1e-4));
}

TEST_P(Process, AConstantTargetOrInputIsNoTrouble) {
  const Matrix x = random_table(30, 1, 1);
  const Matrix queries = random_table(5, 1, 2);
  const auto constant = [](Index rows) { return column_of(std::vector(rows, 0.1)); };
  EXPECT_THAT(GaussianProcess(context(), x, constant(30)).predict(queries),
              is_near(constant(5), 0));

  const auto widened = [](const Matrix& narrow) {
    return table_of(narrow.rows, 2, [&](Index r, Index k) {
      return k == 0 ? narrow(r, 0) : std::nextafter(0.1, r % 2 == 0 ? 0.1 : 1);
    });
  };
  const GaussianProcess process(context(), widened(x), targets_for(x, 1, 0));
  EXPECT_THAT(process.predict(widened(queries)), is_near(targets_for(queries, 1, 0), 0.01));
}

TEST_P(Process, OneRowIsKnownAndAllElseIsNot) {
  const auto [mean, variance] = GaussianProcess(context(), column_of({2}), column_of({7}))
                                    .predict_with_variance(column_of({2, 50}));
  EXPECT_THAT(mean, is_near(column_of({7, 7}), 0));
  EXPECT_THAT(variance, is_near(column_of({0, 49}), 1e-6));
  GaussianProcess blind(context(), column_of({2}), column_of({7}));
  EXPECT_THAT([&] { blind.add(column_of({3}), column_of({8})); }, fails_with("never varied"));
}

TEST_P(Process, InputsThatAlmostCoincideKeepTheirDistance) {
  const Matrix x = column_of({31.55, 31.55 + 1e-8, 31.55 + 2e-8, 30, 33});
  const Matrix y = targets_for(x, 1, 0);
  EXPECT_NEAR(kernel_matrix(context(), matern(0.5, {1}), x, x)(0, 1), 1 - 1e-8, 1e-14);
  for (const double nu : {0.5, 1.5, 2.5}) {
    for (const GaussianProcessOptions& options :
         {as_given(matern(nu, {1}), 0), {.kernel = matern(nu)}}) {
      const auto [mean, variance] =
          GaussianProcess(context(), x, y, options).predict_with_variance(x);
      EXPECT_THAT(mean, is_near(y, 1e-4));
      EXPECT_THAT(variance.values, Each(testing::AllOf(Ge(0), testing::Lt(1e-6))));
    }
  }
}

TEST_P(Process, AQueryOnARowWithoutNoiseGivesItsTarget) {
  const Matrix x = random_table(20, 2, 1);
  const Matrix y = targets_for(x, 1, 1);
  const auto [mean, variance] =
      GaussianProcess(context(), x, y, as_given(matern(0.5, {1}), 0)).predict_with_variance(x);
  EXPECT_THAT(mean, is_near(y, 1e-12));
  EXPECT_THAT(variance.values, Each(testing::AllOf(Ge(0), testing::Lt(1e-14))));
}

TEST_P(Process, AQuadraticKernelWithNextToNoNoiseHasNoNegativeVariance) {
  const Matrix x = table_of(50, 1, [](Index r, Index) { return 0.2 * static_cast<double>(r); });
  const Matrix y = table_of(50, 1, [&](Index r, Index) { return std::pow(x(r, 0) - 3, 2); });
  const GaussianProcess process(context(), x, y, as_given(polynomial(2), 1e-10));
  const auto [mean, variance] = process.predict_with_variance(x);
  EXPECT_THAT(mean, is_near(y, 1e-5));
  EXPECT_THAT(variance.values, Each(Ge(0)));
  const Matrix covariance = process.covariance(x);
  for (Index r = 0; r < 50; ++r) EXPECT_GE(covariance(r, r), 0);
  EXPECT_NEAR(process.sample(x, 1)(20, 0), y(20, 0), 0.01);
}

TEST_P(Process, AQueryAloneGivesWhatItDoesInABatch) {
  const Matrix x = random_table(40, 2, 1);
  const GaussianProcess process(context(), x, targets_for(x, 2, 0.1), as_given(matern(), 0.01));
  const Matrix queries = random_table(300, 2, 2);
  const auto [mean, variance] = process.predict_with_variance(queries);
  for (const Index r : {0, 150, 299}) {
    const Prediction alone = process.predict_with_variance(rows_between(queries, r, r + 1));
    EXPECT_THAT(alone.mean, is_near(rows_between(mean, r, r + 1), 1e-12));
    EXPECT_THAT(alone.variance, is_near(rows_between(variance, r, r + 1), 1e-12));
  }
  EXPECT_EQ(process.predict(rows_between(queries, 0, 0)).rows, 0);
}

TEST_P(Process, NamesWhatIsWrong) {
  const Matrix x = random_table(9, 2, 1);
  Matrix bad = x;
  bad(6, 1) = std::numeric_limits<double>::quiet_NaN();
  const auto fitting = [&](const Matrix& inputs, const Matrix& targets,
                           const GaussianProcessOptions& options = {}) {
    return [=, this] { GaussianProcess(context(), inputs, targets, options); };
  };
  EXPECT_THAT(fitting(bad, x), fails_with("x holds NaN at row 6, column 1"));
  EXPECT_THAT(fitting(x, bad), fails_with("y holds NaN at row 6, column 1"));
  EXPECT_THAT(fitting(x, rows_between(x, 0, 8)), fails_with("x has 9 rows, but y has 8"));
  EXPECT_THAT(fitting(rows_between(x, 0, 0), rows_between(x, 0, 0)), fails_with("x has no rows"));
  EXPECT_THAT(fitting(x, x, {.noise = -1}), fails_with("noise is -1"));
  EXPECT_THAT(fitting(x, x, {.noise = 0, .inducing = 3}), fails_with("noise must be positive"));
  EXPECT_THAT(fitting(x, x, {.inducing_points = bad}),
              fails_with("inducing_points holds NaN or infinity in row 6"));
  EXPECT_THAT(
      fitting(x, x,
              {.progress = [](const Progress& at) { return at.stage != "tuning" || at.step < 2; }}),
      fails_with<Cancelled>("step 2 of the tuning"));
  const Matrix huge{.rows = 3'000'000, .columns = 1};
  EXPECT_THAT(fitting(huge, huge),
              fails_with<OutOfMemory>("approximate it with the option inducing"));

  const GaussianProcess process(context(), x, x, as_given(gaussian(), 1));
  EXPECT_THAT([&] { (void)process.predict(bad); }, fails_with("x holds NaN at row 6"));
  EXPECT_THAT([&] { (void)process.predict(column_of({1})); },
              fails_with("x has 1 columns, but the model has 2"));
}

TEST(ProcessOnThreads, GivesTheSameOnAnyNumber) {
  const Matrix x = random_table(700, 3, 1);
  const Matrix y = targets_for(x, 1, 0.1);
  const auto gradient = [&](int threads) {
    Context context({.device = "cpu", .threads = threads});
    return log_evidence(context, x, y, as_given(matern(), 0.01)).gradient;
  };
  EXPECT_EQ(gradient(1), gradient(3));
}

}  // namespace
}  // namespace syncline::test
