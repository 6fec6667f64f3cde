#include <limits>
#include <numeric>
#include <set>

#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/vectors.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(FeatureStep, all_devices_and_instruction_sets);

TEST_P(FeatureStep, FollowsTheEquations) {
  for (const auto& [size, dimensions] : {std::pair(2, 1), {31, 7}, {151, 33}}) {
    SCOPED_TRACE(testing::Message() << size << " x " << dimensions);
    Vectors x = planted_vectors(uneven_groups(size, 5, 1), dimensions, 1);
    std::fill_n(&x(1, 0), dimensions, 0);
    const Square f = cosine_matrix(x, 0.2);
    const GroupingOptions options{.labels = 7, .separation = 0.2};
    KuramotoNetwork network(context(), x.view(), options);
    for (int step = 0; step < 2; ++step) check_step(network, f, {}, 4);
    CompetitiveLayerModel model(context(), x.view(), options);
    check_step(model, f, options);
  }
}

SYNCLINE_TEST_SUITE(Features, all_devices);

TEST_P(Features, EndInALocalOptimumWithTheSupportTheyReport) {
  for (const int size : {1, 2, 97}) {
    const Vectors x = planted_vectors(uneven_groups(size, 30, 1), 5, 1);
    for (const Method method : methods) {
      const Grouping result =
          group(context(), x.view(), {.method = method, .labels = 20, .separation = 0.6});
      EXPECT_NEAR(result.support, support_of(cosine_matrix(x, 0.6), result.labels), 1e-3);
      expect_local_optimum(cosine_matrix(x, 0.6), result, 1e-3);
    }
  }
}

TEST_P(Features, ASampleIsExtendedToAll) {
  const auto truth = uneven_groups(1300, 40, 2);
  const Grouping result = group(context(), planted_vectors(truth, 48, 0.3F, 1).view());
  EXPECT_EQ(adjusted_rand_index(result.labels, truth), 1);
}

TEST_P(Features, TheDynamicsRunOnAllFeaturesToo) {
  const auto truth = uneven_groups(120, 12, 3);
  const Vectors x = planted_vectors(truth, 64, 0.3F);
  const GroupingOptions options{.labels = 4, .separation = 0.6};
  EXPECT_EQ(adjusted_rand_index(KuramotoNetwork(context(), x.view(), options).run().labels, truth),
            1);
  EXPECT_EQ(
      adjusted_rand_index(CompetitiveLayerModel(context(), x.view(), options).run().labels, truth),
      1);
}

TEST_P(Features, MayBeOfAnyTypeLengthAndStride) {
  const auto truth = uneven_groups(50, 4, 1);
  const Vectors x = planted_vectors(truth, 19, 0.3F);
  const auto check = [&](auto convert) {
    std::vector<decltype(convert(0.0F, Index{}))> padded(x.count * 21);
    for (Index i = 0; i < x.count * 19; ++i)
      padded[(i / 19 * 21) + (i % 19)] = convert(x.elements[i], i / 19);
    FeatureView view = feature_view(padded.data(), x.count, 19);
    view.vectors.row_stride = 21;
    EXPECT_EQ(adjusted_rand_index(group(context(), view).labels, truth), 1);
  };
  check([](float v, Index r) { return std::ldexp(double{v}, static_cast<int>(3 * r) - 75); });
  check([](float v, Index /*r*/) { return reference_half(v); });
  check([](float v, Index /*r*/) { return static_cast<std::uint8_t>(128 + (20 * v)); });
}

TEST_P(Features, ByDistanceReachALocalOptimumOfTheirMatrix) {
  const Vectors x = planted_vectors(uneven_groups(70, 5, 1), 3, 0.5F);
  const Square f = symmetric(x.count, [&](Index a, Index b) {
    double entry = 2;
    for (Index k = 0; k < 3; ++k) entry -= std::pow(x(a, k) - x(b, k), 2);
    return entry;
  });
  const FeatureView view = feature_view(x.elements.data(), x.count, 3, Metric::euclidean);
  for (const Method method : methods) {
    const Grouping result = group(context(), view, {.method = method, .separation = -2});
    EXPECT_EQ(result.separation, -2);
    expect_local_optimum(f, result, 1e-2);
  }
  EXPECT_THAT([&] { group(context(), view, {.separation = 2}); }, fails_with("minus the squared"));
}

TEST_P(Features, ByDistanceDependOnNeitherUnitNorOriginNorOutliers) {
  std::vector<Label> truth = shuffled_groups(4, 15, 1);
  const auto check = [&](double unit, double origin, double missing) {
    std::vector<double> x;
    for (Index r = 0; r < std::ssize(truth); ++r) {
      const double place = truth[r] + (0.03 * bell_noise(1, r));
      x.push_back(truth[r] < 4 ? origin + (unit * place) : missing);
    }
    const FeatureView view = feature_view(x.data(), std::ssize(x), 1, Metric::euclidean);
    EXPECT_EQ(adjusted_rand_index(group(context(), view).labels, truth), 1) << unit << missing;
  };
  check(1, 0, 0);
  check(1e-40, 0, 0);
  check(1, 1.7e9, 0);
  truth.insert(truth.end(), 3, 4);
  check(1, 0, -99999);
  EXPECT_THAT([&] { check(1, 0, 1e300); }, fails_with("row 60 lies over"));
}

TEST_P(Features, ByDistanceReportTheExactSupportAndRefuseWhatTheyCannotResolve) {
  std::vector<double> x{0, 1, 2, 30, 31, 32, 60, 61, 62, 9000, 9001};
  const auto grouping = [&](std::optional<double> separation) {
    const FeatureView view = feature_view(x.data(), std::ssize(x), 1, Metric::euclidean);
    return group(context(), view, {.separation = separation});
  };
  EXPECT_NEAR(grouping(-100).support, (3 * (300 - 6)) + 99, 1e-9);
  EXPECT_THAT([&] { grouping(-1e-3); }, fails_with("spread too widely"));

  x.assign(9000, 5);
  x[4001] = 5 + 1e-9;
  EXPECT_EQ(grouping(std::nullopt).groups, 2) << "the sample holds one place only";
}

TEST_P(Features, SendWhatHasTooLittleSupportToTheGround) {
  std::vector<Label> truth(20, 0);
  for (Label clutter = 2; clutter < 22; ++clutter) truth.push_back(clutter / 2);
  const Grouping result =
      group(context(), planted_vectors(truth, 64, 0.1F).view(), {.separation = 0.6, .ground = 2});
  std::ranges::replace_if(truth, [](Label label) { return label > 0; }, ground_label);
  EXPECT_EQ(result.labels, truth);
  EXPECT_EQ(group(context(), planted_vectors(truth, 8, 1).view(), {.ground = 100}).groups, 0);
}

TEST_P(Features, NameWhatIsWrong) {
  const auto grouping = [&](float element, double separation) {
    return [=, this] {
      Vectors x{.count = 9, .dimensions = 3};
      x(4, 2) = element;
      group(context(), x.view(), {.separation = separation});
    };
  };
  EXPECT_THAT(grouping(std::numeric_limits<float>::quiet_NaN(), 0),
              fails_with("NaN at row 4, column 2"));
  EXPECT_THAT(grouping(std::numeric_limits<float>::infinity(), 0), fails_with("infinity at row 4"));
  EXPECT_THAT(grouping(1e-35F, 0), fails_with("row 4 has the length 1e-35"));
  EXPECT_THAT(grouping(1, 30), fails_with("it is a cosine"));
  EXPECT_THAT([&] { group(context(), FeatureView{}); }, fails_with("there are no features"));
}

SYNCLINE_TEST_SUITE(ManyFeatures, fast_devices);

TEST_P(ManyFeatures, EndInALocalOptimumBeyondOneSample) {
  const Vectors x = planted_vectors(uneven_groups(2500, 300, 1), 6, 0.7F);
  const Square f = cosine_matrix(x, 0.8);
  const Grouping result = group(context(), x.view(), {.separation = 0.8});
  EXPECT_NEAR(result.support, support_of(f, result.labels), 1e-6 * result.support);
  expect_local_optimum(f, result, 5e-3);
}

TEST_P(ManyFeatures, TheDefaultSeparationIgnoresACommonComponent) {
  const auto truth = uneven_groups(25'000, 80, 1);
  for (const float common : {0.0F, 3.0F, 200.0F}) {
    const Method method = common == 3 ? Method::clm : Method::kuramoto;
    const Grouping result =
        group(context(), planted_vectors(truth, 96, 0.6F, common).view(), {.method = method});
    EXPECT_GE(adjusted_rand_index(result.labels, truth), 0.999) << common;
    EXPECT_NEAR(result.groups, 80, 2) << common;
  }
}

TEST_P(ManyFeatures, TheDefaultSeparationIsNotMisledByOutliers) {
  std::vector<Label> truth = uneven_groups(900, 6, 1);
  Vectors x = planted_vectors(truth, 64, 0.5F, 10);
  for (const Index r : {5, 500}) {
    for (Index k = 0; k < x.dimensions; ++k) x(r, k) = r == 5 ? 0 : bell_noise(9, k);
    truth[r] = static_cast<Label>(100 + r);
  }
  EXPECT_EQ(adjusted_rand_index(group(context(), x.view()).labels, truth), 1);
}

TEST_P(ManyFeatures, ManyLonersStayAlone) {
  std::vector<Label> truth = uneven_groups(22'000, 5, 1);
  std::iota(truth.begin() + 10'000, truth.end(), 5);
  const Grouping result =
      group(context(), planted_vectors(truth, 64, 0.2F).view(), {.separation = 0.8});
  EXPECT_EQ(adjusted_rand_index(result.labels, truth), 1);
  EXPECT_EQ(result.groups, 12'005);
}

TEST_P(ManyFeatures, OneCloudIsOneGroup) {
  const std::vector<Label> one(1500);
  for (const float noise : {0.0F, 0.2F}) {
    EXPECT_EQ(group(context(), planted_vectors(one, 64, noise).view()).labels, one) << noise;
  }
}

TEST(FeaturesOnTheCpu, GiveTheSameLabelsOnAnyNumberOfThreads) {
  const Vectors x = planted_vectors(uneven_groups(6000, 50, 1), 12, 1);
  std::set<std::vector<Label>> results;
  for (const int threads : {1, 2, 5}) {
    Context context({.device = "cpu", .threads = threads});
    results.insert(group(context, x.view()).labels);
  }
  EXPECT_EQ(results.size(), 1);
}

}  // namespace
}  // namespace syncline::test
