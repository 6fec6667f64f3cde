// How well planted groups are recovered.

#include "syncline/grouping.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/expectations.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(Quality, fast_devices);

TEST_P(Quality, TenGroupsOfAHundredWithUpTo35PercentInvertedSigns) {
  constexpr unsigned seeds = 3;
  for (const double inverted : {0.0, 0.2, 0.35}) {
    for (const Method method : methods) {
      SCOPED_TRACE(testing::Message()
                   << inverted << " inverted, method " << static_cast<int>(method));
      double dynamics_alone = 0;
      for (unsigned seed = 0; seed < seeds; ++seed) {
        const auto truth = shuffled_groups(10, 100, seed);
        const Square f = planted_matrix(truth, inverted, seed);
        const auto score = [&](bool finish) {
          const GroupingOptions options{.method = method, .finish = finish, .seed = seed};
          return adjusted_rand_index(group(context(), f.view(), options).labels, truth);
        };
        EXPECT_GE(score(true), 0.98);
        dynamics_alone += score(false) / seeds;
      }
      EXPECT_GE(dynamics_alone, 0.95);
    }
  }
}

TEST_P(Quality, ThreeHundredGroupsComeOutAsThreeHundred) {
  const auto truth = shuffled_groups(300, 7, 1);
  const Square f = planted_matrix(truth, 0, 1);
  for (const Method method : methods) {
    const Grouping result = group(context(), f.view(), {.method = method});
    EXPECT_EQ(result.groups, 300);
    EXPECT_EQ(adjusted_rand_index(result.labels, truth), 1);
  }
}

TEST_P(Quality, MoreNoisyGroupsThanLabels) {
  const auto truth = shuffled_groups(60, 20, 1);
  const Square f = planted_matrix(truth, 0.15, 1);
  for (const Method method : methods) {
    const Grouping result = group(context(), f.view(), {.method = method, .labels = 10});
    EXPECT_GE(adjusted_rand_index(result.labels, truth), 0.98) << static_cast<int>(method);
  }
}

}  // namespace
}  // namespace syncline::test
