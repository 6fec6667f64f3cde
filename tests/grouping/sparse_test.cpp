#include <limits>
#include <set>

#include "host/core/backends.hpp"
#include "host/grouping/sparse/input.hpp"
#include "host/grouping/sparse/interaction.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/graphs.hpp"

namespace syncline::test {
namespace {

Square<> less(const Square<>& f, double separation) {
  return symmetric(f.size, [&](Index a, Index b) { return f(a, b) - separation; });
}

SYNCLINE_TEST_SUITE(Sparse, all_devices);

TEST_P(Sparse, StepsFollowTheEquations) {
  // The hubs' rows are long enough for each of a GPU's ways of gathering.
  for (const auto& [size, hubs] : {std::pair(1, 0), {33, 1}, {300, 2}}) {
    for (const double separation : {0.0, 0.01}) {
      SCOPED_TRACE(testing::Message() << size << " features, separation " << separation);
      const Square f = random_graph(size, 5, hubs, 1);
      const Rows rows = compress(f);
      const GroupingOptions options{.labels = 11, .separation = separation};
      KuramotoNetwork network(context(), rows.view(), options);
      for (int step = 0; step < 3; ++step) check_step(network, less(f, separation), {}, 2);
      CompetitiveLayerModel model(context(), rows.view(), options);
      check_step(model, less(f, separation), options);
    }
  }
}

TEST_P(Sparse, EndsInALocalOptimumWithTheSupportItReports) {
  unsigned seed = 0;
  for (const int size : {1, 2, 31, 150}) {
    for (const double separation : {0.0, 0.125}) {
      for (const Method method : methods) {
        SCOPED_TRACE(++seed);
        const Square f = random_graph(size, 6, size / 100, seed);
        const Grouping result =
            group(context(), compress(f).view(), {.method = method, .separation = separation});
        EXPECT_TRUE(result.converged);
        EXPECT_NEAR(result.support, support_of(less(f, separation), result.labels), 1e-4);
        expect_local_optimum(less(f, separation), result, 1e-5);
      }
    }
  }
}

TEST_P(Sparse, FindsTheRegionsOfAGridThroughSeveralLevels) {
  const auto truth = brick_wall(64, 16);
  const Rows f = planted_grid(truth, 64, 0.5F);
  const Grouping result = group(context(), f.view());
  EXPECT_GE(adjusted_rand_index(result.labels, truth), 0.999);
  EXPECT_NEAR(result.support, support_of(f, result.labels), 1e-6);
  EXPECT_LT(result.steps, 50);
}

TEST_P(Sparse, ContractsGroupsOfAnySize) {
  constexpr Index side = 52;
  const Rows rows = planted_grid(brick_wall(side, 8), side, 1);
  const auto loaded = detail::load(context().backends(), rows.view(), {});
  const auto& f = dynamic_cast<const detail::SparseInteraction&>(*loaded);
  // One group of three pieces, many small ones, an empty one and the ground.
  constexpr Label groups = 90;
  std::vector<Label> labels(side * side, 1);
  for (Index r = 0; r < std::ssize(labels); r += 7)
    labels[r] = r % 11 == 0 ? -1 : 2 + static_cast<Label>(r % 88);
  const auto coarse = f.contract({.labels = {f.backend(), labels}, .label_count = groups});

  for (const Label modulus : {1, 2, 3, 7}) {
    std::vector<Label> merged(groups);
    for (Label a = 0; a < groups; ++a) merged[a] = a % modulus;
    double expected = 0;
    for (Index r = 0; r < std::ssize(labels); ++r) {
      for (Index p = rows.offsets[r]; p < rows.offsets[r + 1]; ++p) {
        const Label a = labels[r];
        const Label b = labels[rows.columns[p]];
        if (a >= 0 && b > a && merged[a] == merged[b]) expected += rows.values[p];
      }
    }
    EXPECT_NEAR(coarse->measure_support({.labels = {f.backend(), merged}, .label_count = modulus}),
                expected, 1e-3);
  }
}

TEST_P(Sparse, SendsWhatHasTooLittleSupportToTheGround) {
  // A clique of 6 beside triples.
  const auto f = symmetric(60, [](Index a, Index b) { return b < 6 || a / 3 == b / 3 ? 1 : 0; });
  std::vector<Label> expected(60, ground_label);
  std::fill_n(expected.begin(), 6, 0);
  for (const Method method : methods) {
    const Grouping result = group(context(), compress(f).view(), {.method = method, .ground = 3});
    EXPECT_EQ(result.labels, expected);
    EXPECT_EQ(result.support, 15);
  }
}

TEST_P(Sparse, MaySendEverythingToTheGround) {
  const auto f = symmetric(60, [](Index a, Index b) { return a / 3 == b / 3 ? 1 : 0; });
  GroupingOptions options{.method = Method::clm, .ground = 50};
  options.clm.inhibition = 500;
  EXPECT_EQ(group(context(), compress(f).view(), options).labels, std::vector(60, ground_label));
}

TEST_P(Sparse, TakesRowsInAnyOrderTypeAndScale) {
  const Square f = random_graph(80, 5, 0, 2);
  const Rows tidy = compress(f);
  const Grouping expected = group(context(), tidy.view());
  for (const int exponent : {0, -600, 600}) {
    std::vector<std::uint16_t> offsets{0};
    std::vector<std::int64_t> columns;
    std::vector<double> values;
    for (Index r = 0; r < f.size; ++r) {
      columns.push_back(r);
      values.push_back(1e300);
      for (Index p = (2 * tidy.offsets[r + 1]) - 1; p >= 2 * tidy.offsets[r]; --p) {
        columns.push_back(tidy.columns[p / 2]);
        values.push_back(std::ldexp(double{tidy.values[p / 2]}, exponent - 1));
      }
      offsets.push_back(static_cast<std::uint16_t>(columns.size()));
    }
    const Grouping result = group(context(), sparse_view(offsets, columns, values));
    EXPECT_EQ(result.labels, expected.labels);
    EXPECT_DOUBLE_EQ(result.support, std::ldexp(expected.support, exponent));
  }
}

TEST_P(Sparse, NamesWhatIsWrong) {
  const auto grouping = [&](const auto& spoil) {
    return [&, spoil] {
      Rows rows = compress(symmetric(20, [](Index a, Index b) { return b == a + 1 ? 2 : 0; }));
      spoil(rows);
      group(context(), rows.view());
    };
  };
  EXPECT_THAT(grouping([](Rows& f) { f.values[3] = 5; }),
              fails_with("row 1, column 2 holds 2, but row 2, column 1 holds 5"));
  EXPECT_THAT(grouping([](Rows& f) { f.add(4, -1), ++f.offsets.back(); }),
              fails_with("row 19, column 4 holds -1, but row 4, column 19 holds 0"));
  EXPECT_THAT(grouping([](Rows& f) { f.values[3] = std::numeric_limits<float>::quiet_NaN(); }),
              fails_with("NaN at row 2, column 1"));
  EXPECT_THAT(grouping([](Rows& f) { f.columns[3] = 20; }),
              fails_with("row 2 of the matrix has the column 20"));
  EXPECT_THAT(grouping([](Rows& f) { f.offsets[5] = 1; }), fails_with("offset 5 is 1"));
  EXPECT_THAT(grouping([](Rows& f) { f.values.pop_back(); }), fails_with("at most its 37 entries"));
  EXPECT_THAT(grouping([](Rows& f) { f = {}; }), fails_with("empty"));
}

SYNCLINE_TEST_SUITE(LargeSparse, fast_devices);

TEST_P(LargeSparse, HasAsManyGroupsAsTheDataHolds) {
  const auto truth = brick_wall(330, 3);
  const Rows f = planted_grid(truth, 330, 0.2F);
  for (const Method method : methods) {
    const Grouping result = group(context(), f.view(), {.method = method});
    EXPECT_EQ(result.groups, std::set(truth.begin(), truth.end()).size());
    EXPECT_EQ(adjusted_rand_index(result.labels, truth), 1);
  }
}

TEST_P(LargeSparse, AUniformRepulsionDividesWhatOnlyAttracts) {
  // 60 cliques of 30, each linked to the next by one edge.
  const auto f =
      symmetric(1800, [](Index a, Index b) { return a / 30 == b / 30 || b == a + 1 ? 1 : 0; });
  const Rows rows = compress(f);
  EXPECT_EQ(group(context(), rows.view()).groups, 1);
  for (const Method method : methods) {
    const Grouping result = group(context(), rows.view(), {.method = method, .separation = 0.01});
    EXPECT_EQ(result.groups, 60);
    EXPECT_NEAR(result.support, 60 * 435 * 0.99, 1e-6);
  }
}

TEST_P(LargeSparse, ARepulsionLimitsHowManyJoinAHub) {
  const auto star = symmetric(2000, [](Index a, Index /*b*/) { return a == 0 ? 1 : 0; });
  const Grouping result = group(context(), compress(star).view(), {.separation = 0.03});
  // The k-th to join gains 1 - 0.03 k.
  EXPECT_EQ(result.groups, 2000 - 33);
}

TEST_P(LargeSparse, ANegativeSeparationJoinsWhatHasNoEdge) {
  const auto f = symmetric(40, [](Index a, Index b) { return a == 0 && b < 5 ? -10 : 0; });
  const Grouping result = group(context(), compress(f).view(), {.separation = -0.5});
  EXPECT_EQ(result.groups, 2);
  EXPECT_EQ(result.support, 39 * 38 / 4.0);
}

TEST(SparseOnTheCpu, GivesTheSameLabelsOnAnyNumberOfThreads) {
  const Rows f = planted_grid(brick_wall(150, 20), 150, 2.5F);
  for (const double separation : {0.0, 0.001}) {
    std::set<std::vector<Label>> results;
    for (const int threads : {1, 2, 5}) {
      Context context({.device = "cpu", .threads = threads});
      results.insert(group(context, f.view(), {.separation = separation}).labels);
    }
    EXPECT_EQ(results.size(), 1);
  }
}

}  // namespace
}  // namespace syncline::test
