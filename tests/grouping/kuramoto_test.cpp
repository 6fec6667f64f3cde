#include <cmath>
#include <random>

#include "syncline/dynamics.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/expectations.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(KuramotoStep, all_devices_and_instruction_sets);

TEST_P(KuramotoStep, FollowsTheEquations) {
  for (const Storage storage : {Storage::float32, Storage::float16, Storage::int8}) {
    for (const auto& [size, labels] :
         {std::pair(1, 3), {2, 1}, {31, 100}, {33, 4}, {1025, 2}, {601, 300}}) {
      SCOPED_TRACE(testing::Message()
                   << size << " features, storage " << static_cast<int>(storage));
      const Square f = matrix_for(storage, size, 1);
      KuramotoNetwork network(context(), f.view(), {.labels = labels, .storage = storage});
      check_step(network, f, {});
      check_step(network, f, {});
    }
  }
}

TEST_P(KuramotoStep, UsesItsConstants) {
  const Square f = gaussian_matrix(70, 2, -0.5F);
  for (const auto normalization : {Normalization::row_strength, Normalization::feature_count}) {
    const KuramotoOptions constants{.coupling = 3,
                                    .time_step = 0.2,
                                    .base_frequency = turn / 9,
                                    .normalization = normalization};
    KuramotoNetwork network(context(), f.view(), {.labels = 9, .kuramoto = constants});
    check_step(network, f, constants);
  }
}

TEST_P(KuramotoStep, LeavesOutTheDiagonalHoweverLarge) {
  Square f = gaussian_matrix(67, 3);
  for (Index r = 0; r < f.size; ++r) f(r, r) = 1e30F;
  KuramotoNetwork network(context(), f.view(), {.labels = 5});
  check_step(network, f, {});

  Square small = matrix_for(Storage::int8, 67, 3);
  for (Index r = 0; r < f.size; ++r) small(r, r) = 127;
  const Square bytes = small.map([](float value) { return static_cast<std::int8_t>(value); });
  const Square halves = small.map(reference_half);
  for (const auto& [view, storage] :
       {std::pair(bytes.view(), Storage::int8), {halves.view(), Storage::float16}}) {
    KuramotoNetwork narrow(context(), view, {.labels = 5, .storage = storage});
    check_step(narrow, small, {});
  }
}

TEST_P(KuramotoStep, StartsFromTheGivenStateAndKeepsALabelOnATie) {
  Square f(4);
  f.set_pair(0, 1, 1);
  f.set_pair(0, 2, 1);
  KuramotoNetwork network(context(), f.view(), {.labels = 6});
  network.set_labels(std::vector{4, 2, 4, 5});
  network.set_phases(std::vector<float>{0, 0, 0, -1});
  EXPECT_NEAR(network.phases()[3], turn - 1, 1e-6);
  EXPECT_EQ(network.step(), 1);
  EXPECT_THAT(network.labels(), testing::ElementsAre(4, 4, 4, 5));
}

SYNCLINE_TEST_SUITE(Kuramoto, all_devices);

TEST_P(Kuramoto, ARunNeverReturnsLessSupportThanItStartedWith) {
  const Square f = gaussian_matrix(120, 4);
  const Grouping good = group(context(), f.view(), {.method = Method::clm});
  KuramotoNetwork network(context(), f.view(), {.finish = false});
  network.set_labels(good.labels);
  EXPECT_GE(network.run().support, good.support - 1e-3);
}

TEST_P(Kuramoto, OutlivesItsContext) {
  const Square f = planted_matrix(shuffled_groups(3, 20, 1), 0, 1);
  KuramotoNetwork network(context(), f.view());
  context() = Context();
  EXPECT_EQ(network.run().groups, 3);
}

TEST_P(Kuramoto, NamesABadState) {
  const Square f(2);
  KuramotoNetwork network(context(), f.view(), {.labels = 3});
  EXPECT_THAT([&] { network.set_labels(std::vector{0, 3}); }, fails_with("label 1 is 3"));
  EXPECT_THAT([&] { network.set_labels(std::vector{0}); }, fails_with("1 labels for 2 features"));
  EXPECT_THAT([&] { network.set_phases(std::vector<float>{0, NAN}); },
              fails_with("phase 1 is nan"));
}

}  // namespace
}  // namespace syncline::test
