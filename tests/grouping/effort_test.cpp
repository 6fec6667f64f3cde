#include <set>

#include "host/core/backends.hpp"
#include "host/grouping/dense/interaction.hpp"
#include "kernels/grouping/kernels.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/vectors.hpp"

namespace syncline::test {
namespace {

/// The most support of any partition that starts with these labels.
double brute_force(const Square<>& f, std::vector<Label>& labels, Label used) {
  const Index r = std::ssize(labels);
  if (r == f.size) return 0;
  double best = -1e300;
  for (Label label = 0; label <= used; ++label) {
    double gain = 0;
    for (Index s = 0; s < r; ++s) gain += labels[s] == label ? f(r, s) : 0;
    labels.push_back(label);
    best = std::max(best, gain + brute_force(f, labels, std::max(used, label + 1)));
    labels.pop_back();
  }
  return best;
}

SYNCLINE_TEST_SUITE(ThermalChains, all_devices_and_instruction_sets);

TEST_P(ThermalChains, WithoutNoiseMakeEachFeaturesBestMoveInTurn) {
  constexpr Index size = 75;
  constexpr Index stride = detail::table_stride(size);
  constexpr Label label_count = 12;
  Square f = matrix_for(Storage::int8, size, 1);
  std::vector<Label> start(2 * stride);
  for (Index r = 0; r < size; ++r) {
    f(r, r) = 99;
    start[r] = static_cast<Label>(r % 2);
    start[stride + r] = r == 40 ? ground_label : static_cast<Label>(r % 11);
  }
  std::vector<Label> expected = start;
  for (Index visit = 0; visit < 2 * size * 3; ++visit) {
    Label* labels = &expected[visit / (3 * size) * stride];
    const Index r = visit % size;
    if (labels[r] == ground_label) continue;
    std::vector<double> sums(label_count);
    for (Index s = 0; s < size; ++s) {
      if (s != r && labels[s] != ground_label) sums[labels[s]] += f(r, s);
    }
    const auto best = std::ranges::max_element(sums);
    if (*best > sums[labels[r]]) labels[r] = static_cast<Label>(best - sums.begin());
  }

  for (const Storage storage : {Storage::float32, Storage::float16, Storage::int8}) {
    const detail::DenseInteraction stored(context().backends(), f.view(), {.storage = storage});
    const detail::Buffer<Label> labels(stored.backend(), start);
    const detail::Buffer<float> tables(stored.backend(), 2 * stride * label_count);
    stored.backend().run(detail::AnnealChains{.matrix = stored.matrix(),
                                              .chains = 2,
                                              .stride = stride,
                                              .label_count = label_count,
                                              .labels = labels.data(),
                                              .tables = tables.data(),
                                              .refill = true,
                                              .floor = -1000,
                                              .sweeps = 3,
                                              .temperature = 0,
                                              .cooling = 1,
                                              .random = {}});
    EXPECT_EQ(labels.download(), expected);
  }
}

SYNCLINE_TEST_SUITE(BestEffort, all_devices);

TEST_P(BestEffort, FindsTheOptimumOfASmallMatrix) {
  const Square f = gaussian_matrix(7, 1);
  std::vector<Label> none;
  EXPECT_NEAR(group(context(), f.view(), {.effort = Effort::best}).support, brute_force(f, none, 0),
              1e-9);
}

TEST_P(BestEffort, GainsOnASparseMatrix) {
  const Square f = random_graph(200, 10, 0, 1);
  const Grouping best = group(context(), compress(f).view(), {.effort = Effort::best});
  EXPECT_GT(best.support, group(context(), compress(f).view()).support);
  EXPECT_NEAR(best.support, support_of(f, best.labels), 1e-6);
  expect_local_optimum(f, best, 1e-5);
}

SYNCLINE_TEST_SUITE(Efforts, fast_devices);

TEST_P(Efforts, MoreFindsMoreOnARandomMatrix) {
  const Square f = gaussian_matrix(120, 1);
  const auto support = [&](Effort effort) {
    return group(context(), f.view(), {.effort = effort}).support;
  };
  EXPECT_GE(support(Effort::normal), support(Effort::fast));
  EXPECT_GT(support(Effort::best), support(Effort::normal));
}

TEST_P(Efforts, BestFindsGroupsUnder40PercentInvertedSigns) {
  const auto truth = shuffled_groups(10, 100, 1);
  const Grouping result =
      group(context(), planted_matrix(truth, 0.4, 1).view(), {.effort = Effort::best});
  EXPECT_GE(adjusted_rand_index(result.labels, truth), 0.9);
}

TEST_P(Efforts, EachFindsClearGroupsInEveryForm) {
  const auto regions = brick_wall(48, 12);
  const auto groups = uneven_groups(1500, 20, 1);
  for (const Effort effort : {Effort::fast, Effort::best}) {
    const Grouping sparse =
        group(context(), planted_grid(regions, 48, 0.3F).view(), {.effort = effort});
    EXPECT_EQ(adjusted_rand_index(sparse.labels, regions), 1);
    const Grouping vectors =
        group(context(), planted_vectors(groups, 64, 0.4F).view(), {.effort = effort});
    EXPECT_EQ(adjusted_rand_index(vectors.labels, groups), 1);
  }
}

TEST_P(Efforts, CanBeCancelledInTheLongStages) {
  const Rows f = planted_grid(brick_wall(40, 10), 40, 1);
  const Square dense = gaussian_matrix(50, 1);
  const auto cancelling = [&](const InteractionView& view, const std::string& stage) {
    return [=, this] {
      group(context(), view, {.effort = Effort::best, .progress = [&](const Progress& now) {
                                return now.stage != stage;
                              }});
    };
  };
  EXPECT_THAT(cancelling(f.view(), "coarsening"), fails_with<Cancelled>("coarsening"));
  EXPECT_THAT(cancelling(f.view(), "thermal annealing"), fails_with<Cancelled>("thermal"));
  EXPECT_THAT(cancelling(dense.view(), "thermal annealing"), fails_with<Cancelled>("thermal"));
}

TEST(BestEffortOnTheCpu, GivesTheSameLabelsOnAnyNumberOfThreads) {
  const Square f = gaussian_matrix(40, 6);
  std::set<std::vector<Label>> results;
  for (const int threads : {1, 2, 5}) {
    Context context({.device = "cpu", .threads = threads});
    results.insert(group(context, f.view(), {.effort = Effort::best}).labels);
  }
  EXPECT_EQ(results.size(), 1);
}

}  // namespace
}  // namespace syncline::test
