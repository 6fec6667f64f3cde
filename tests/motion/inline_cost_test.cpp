#include <gmock/gmock.h>

#include "syncline/policy_search.hpp"
#include "tests/motion/own_cost.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/movements.hpp"

namespace syncline::test {
namespace {

void expect_as_built_in(Context& context, const Cost& own) {
  const Cost built_in = costs::acceleration() + costs::via_point(2, {5, NAN});
  for (const Optimizer optimizer : {Optimizer::pi_bb, Optimizer::pi2}) {
    const PolicySearchOptions options{.optimizer = optimizer, .rollouts = 200, .steps = 100};
    PolicySearch expected(context, swerving({.bases = 12}), 3 * built_in, options);
    PolicySearch found(context, swerving({.bases = 12}), (2 * own) + built_in, options);
    EXPECT_NEAR(found.run(1).curve().mean[0], expected.run(1).curve().mean[0] + (2 * 0.5), 0.01);
    // The way that is left differs between the rollouts, and full PI² sees that.
    EXPECT_LT(
        root_mean_square(found.mean().weights(), expected.mean().weights()),
        0.05 * root_mean_square(expected.mean().weights(), swerving({.bases = 12}).weights()));
  }
}

TEST(InlineCosts, AgreeWithBuiltInOnes) {
  Context context({.device = "cpu"});
  expect_as_built_in(context, costs::inlined<2>(OwnCost{5}));
}

TEST(InlineCosts, NeedNvccForAGpuAndTheRightJoints) {
  Context gpu(emulated_gpu());
  const Cost cost = costs::inlined<2>(OwnCost{5});
  EXPECT_THAT([&] { PolicySearch(gpu, swerving(), cost); }, fails_with("nvcc did not compile it"));
  EXPECT_THAT([&] { PolicySearch(gpu, DMP::reach(gpu, {0}, {1}, 1), cost); },
              fails_with("has 1 joints"));
}

#if SYNCLINE_WITH_CUDA
SYNCLINE_TEST_SUITE(InlineCostsByNvcc, fast_devices);

TEST_P(InlineCostsByNvcc, AgreeWithBuiltInOnes) {
  expect_as_built_in(context(), inlined_by_nvcc({5}));
}
#endif

}  // namespace
}  // namespace syncline::test
