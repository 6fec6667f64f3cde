// What a finished grouping promises, with both methods on every back end.

#include <cmath>
#include <set>

#include "syncline/grouping.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/expectations.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(Finishing, all_devices_and_instruction_sets);

TEST_P(Finishing, EndsInALocalOptimumWithTheSupportItReports) {
  unsigned seed = 0;
  for (const Storage storage : {Storage::float32, Storage::float16, Storage::int8}) {
    for (const int size : {1, 2, 31, 97}) {
      for (const Method method : methods) {
        SCOPED_TRACE(++seed);
        const Square f = matrix_for(storage, size, seed);
        const int labels = seed % 3 == 0 ? 1 : 20;
        const Grouping result = group(context(), f.view(), {.method = method, .labels = labels});
        EXPECT_TRUE(result.converged);
        EXPECT_NEAR(result.support, support_of(f, result.labels), 1e-9);
        expect_local_optimum(f, result, 1e-9);
      }
    }
  }
}

SYNCLINE_TEST_SUITE(Group, all_devices);

TEST_P(Group, NumbersLargerGroupsFirst) {
  const std::vector<Label> truth{3, 1, 0, 2, 0, 1, 2, 0};
  const Square f = planted_matrix(truth, 0, 1);
  for (const Method method : methods) {
    const Grouping result = group(context(), f.view(), {.method = method});
    EXPECT_EQ(result.labels, truth);
    EXPECT_EQ(result.groups, 4);
    EXPECT_EQ(result.support, 5);
  }
}

TEST_P(Group, FinishingNeverLosesSupport) {
  const Square f = gaussian_matrix(90, 1, -0.2F);
  for (const Method method : methods) {
    const Grouping raw = group(context(), f.view(), {.method = method, .finish = false});
    EXPECT_NEAR(raw.support, support_of(f, raw.labels), 1e-9);
    EXPECT_GE(group(context(), f.view(), {.method = method}).support, raw.support);
  }
}

TEST_P(Group, AddsLabelsWhenTheDataNeedsThem) {
  const auto truth = shuffled_groups(40, 4, 1);
  const Square f = planted_matrix(truth, 0, 1);
  for (const Method method : methods) {
    const Grouping result = group(context(), f.view(), {.method = method, .labels = 2});
    EXPECT_EQ(adjusted_rand_index(result.labels, truth), 1);
  }
}

TEST_P(Group, KeepsApartWhatNothingAttracts) {
  const auto blocks = symmetric(60, [](Index a, Index b) { return a / 6 == b / 6 ? 1 : 0; });
  const auto chains = symmetric(60, [](Index a, Index b) { return b == a + 3 ? 1 : 0; });
  const auto repelling = symmetric(60, [](Index, Index) { return -1; });
  const auto attracting = symmetric(60, [](Index, Index) { return 1; });
  for (const Method method : methods) {
    const auto groups = [&](const Square<>& f) {
      return group(context(), f.view(), {.method = method, .labels = 3}).groups;
    };
    EXPECT_EQ(groups(blocks), 10);
    EXPECT_EQ(groups(chains), 3);
    EXPECT_EQ(groups(Square(60)), 60);
    EXPECT_EQ(groups(repelling), 60);
    EXPECT_EQ(groups(attracting), 1);
  }
}

TEST_P(Group, PartsGroupsThatBarelyRepel) {
  const auto truth = shuffled_groups(6, 30, 1);
  Square f = gaussian_matrix(180, 1);
  f = symmetric(
      180, [&](Index a, Index b) { return (truth[a] == truth[b] ? 1 : -0.05) + (0.2 * f(a, b)); });
  for (const Method method : methods) {
    const Grouping result = group(context(), f.view(), {.method = method, .labels = 2});
    EXPECT_EQ(adjusted_rand_index(result.labels, truth), 1);
  }
}

TEST_P(Group, HugeRepulsionsDoNotDrownTheRest) {
  const auto truth = shuffled_groups(4, 25, 1);
  for (const double never : {-1e6, -1e30, -1e308}) {
    Square f = planted_matrix(truth, 0.1, 1).map([](float v) { return v / 128.0; });
    for (Index r = 1; r < f.size; ++r) {
      if (truth[r] != truth[r - 1]) f.set_pair(r, r - 1, never);
    }
    const auto narrow = f.map([](double v) { return static_cast<float>(std::max(v, -1e38)); });
    for (const Method method : methods) {
      const Grouping result = group(context(), never < -1e38 ? f.view() : narrow.view(),
                                    {.method = method, .labels = 20});
      EXPECT_EQ(adjusted_rand_index(result.labels, truth), 1) << never;
      EXPECT_EQ(result.support, support_of(f, truth));
      EXPECT_TRUE(result.converged);
    }
  }
}

TEST_P(Group, DoesNotDependOnTheScaleOfF) {
  const Square f = gaussian_matrix(80, 2);
  for (const Method method : methods) {
    const Grouping plain = group(context(), f.view(), {.method = method});
    for (const int exponent : {-900, -90, -20, 30, 120, 900}) {
      const auto scaled = f.map([&](float v) { return std::ldexp(double{v}, exponent); });
      const auto narrow =
          scaled.map([](double v) { return static_cast<float>(std::clamp(v, -1e38, 1e38)); });
      const Grouping result = group(
          context(), std::abs(exponent) < 127 ? narrow.view() : scaled.view(), {.method = method});
      EXPECT_EQ(result.labels, plain.labels) << exponent;
      EXPECT_DOUBLE_EQ(result.support, std::ldexp(plain.support, exponent));
    }
  }
}

TEST_P(Group, SendsWhatHasTooLittleSupportToTheGround) {
  // Groups of 12 and 9, each member with a support of 11 or 8, beside triples and loners.
  std::vector<Label> truth(12, 0);
  truth.resize(21, 1);
  for (Label clutter = 0; clutter < 40; ++clutter)
    truth.push_back(clutter < 30 ? 2 + (clutter / 3) : clutter);
  const Square f =
      planted_matrix(truth, 0, 1).map([](float v) { return v > 0 ? 1e-30F : -1e-31F; });
  for (const Method method : methods) {
    for (const auto& [threshold, kept] : {std::pair(4e-30, 2), {9e-30, 1}, {12e-30, 0}}) {
      const Grouping result = group(context(), f.view(), {.method = method, .ground = threshold});
      std::vector<Label> expected = truth;
      std::ranges::replace_if(
          expected, [limit = kept](Label label) { return label >= limit; }, ground_label);
      EXPECT_EQ(result.labels, expected) << threshold;
      EXPECT_EQ(result.groups, kept);
    }
  }
}

TEST_P(Group, SubtractsTheSeparation) {
  const auto similarity = symmetric(24, [](Index a, Index b) {
    if (a / 4 == b / 4) return 0.9;
    return a / 12 == b / 12 ? 0.5 : 0.1;
  });
  EXPECT_EQ(group(context(), similarity.view()).groups, 1);
  EXPECT_EQ(group(context(), similarity.view(), {.separation = 0.3}).groups, 2);
  const Grouping fine = group(context(), similarity.view(), {.separation = 0.7});
  EXPECT_EQ(fine.groups, 6);
  EXPECT_NEAR(fine.support, 36 * 0.2, 1e-5);
}

TEST_P(Group, TheSeedDecidesTheResult) {
  const Square f = gaussian_matrix(100, 3);
  for (const Method method : methods) {
    const auto labels = [&](std::uint64_t seed) {
      return group(context(), f.view(), {.method = method, .seed = seed}).labels;
    };
    EXPECT_EQ(labels(5), labels(5));
    EXPECT_NE(labels(5), labels(6));
  }
}

TEST_P(Group, SaysWhenItWasCutShort) {
  const Square f = gaussian_matrix(60, 4);
  for (const Method method : methods) {
    const Grouping result = group(context(), f.view(), {.method = method, .max_steps = 2});
    EXPECT_FALSE(result.converged);
    EXPECT_EQ(result.steps, 2);
    expect_local_optimum(f, result, 1e-9);
  }
}

TEST_P(Group, CanBeCancelledInEveryStage) {
  const Square f = gaussian_matrix(60, 5);
  for (const std::string stage : {"oscillators", "annealing", "finishing"}) {
    const GroupingOptions options{
        .method = stage == "annealing" ? Method::clm : Method::kuramoto,
        .progress = [&](const Progress& now) { return now.stage != stage || now.step < 1; }};
    EXPECT_THAT([&] { group(context(), f.view(), options); },
                fails_with<Cancelled>("step 1 of the " + stage));
  }
}

TEST(GroupOnTheCpu, GivesTheSameLabelsOnAnyNumberOfThreads) {
  const Square f = gaussian_matrix(777, 6);
  for (const Method method : methods) {
    std::set<std::vector<Label>> results;
    for (const int threads : {1, 2, 5}) {
      Context context({.device = "cpu", .threads = threads});
      results.insert(group(context, f.view(), {.method = method, .labels = 20}).labels);
    }
    EXPECT_EQ(results.size(), 1);
  }
}

}  // namespace
}  // namespace syncline::test
