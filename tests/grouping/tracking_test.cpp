// Groupings that continue an earlier one.

#include <limits>

#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/vectors.hpp"

namespace syncline::test {
namespace {

/// Labels before and after a change, in which 5 stays, 9 loses a part, 2 joins 30, and features
/// that had no label form a group. All is in whole rows of a square.
struct Change {
  explicit Change(Index side) {
    constexpr std::array<Label, 10> earlier{5, 5, 9, 9, 9, 30, 30, 2, -1, -1};
    constexpr std::array<Label, 10> later{5, 5, 9, 9, 41, 30, 30, 30, 40, 40};
    for (Index r = 0; r < side * side; ++r) {
      options.start.labels.push_back(earlier[r * 10 / (side * side)]);
      truth.push_back(later[r * 10 / (side * side)]);
    }
    options.start.next_label = 40;
  }

  GroupingOptions options{.labels = 10};
  std::vector<Label> truth;
};

void check_every_form(Context& context, Index side) {
  Change change(side);
  const Square dense = planted_matrix(change.truth, 0.03, 1);
  const Rows sparse = planted_grid(change.truth, side, 0.2F);
  const Vectors vectors = planted_vectors(change.truth, 48, 0.3F);
  for (const InteractionView& f :
       std::array<InteractionView, 3>{dense.view(), sparse.view(), vectors.view()}) {
    for (const Method method : methods) {
      SCOPED_TRACE(testing::Message()
                   << "form " << f.index() << ", method " << static_cast<int>(method));
      change.options.method = method;
      const Grouping result = group(context, f, change.options);
      EXPECT_EQ(result.labels, change.truth);
      EXPECT_EQ(result.groups, 5);
      EXPECT_EQ(result.next_label, 42);
    }
  }
}

SYNCLINE_TEST_SUITE(Tracking, all_devices);

TEST_P(Tracking, GroupsSplitAndMergeAndKeepTheirLabels) { check_every_form(context(), 10); }

TEST_P(Tracking, NamesWhatIsWrongWithTheStart) {
  const Square f = planted_matrix(std::array{0, 0, 1}, 0, 1);
  const auto starting = [&](const std::vector<Label>& labels) {
    return [=, this] {
      GroupingOptions options;
      options.start.labels = labels;
      group(context(), f.view(), options);
    };
  };
  constexpr Label largest = std::numeric_limits<Label>::max();
  EXPECT_THAT(starting({0, 1}), fails_with("the start has 2 labels, but needs 3"));
  EXPECT_THAT(starting({0, -2, 1}), fails_with("label 1 of the start is -2"));
  EXPECT_THAT(starting({largest, largest, -1}), fails_with("no new one is left"));
}

SYNCLINE_TEST_SUITE(LargeTracking, fast_devices);

TEST_P(LargeTracking, GroupsSplitAndMergeThroughLevelsAndSamples) {
  check_every_form(context(), 40);
}

TEST_P(LargeTracking, AStartIsNeverMadeWorse) {
  const Square dense = gaussian_matrix(60, 1);
  const Rows sparse = planted_grid(brick_wall(40, 10), 40, 3);
  const Vectors vectors = planted_vectors(uneven_groups(1200, 50, 1), 6, 1);
  for (const InteractionView& f :
       std::array<InteractionView, 3>{dense.view(), sparse.view(), vectors.view()}) {
    const Grouping best = group(context(), f, {.effort = Effort::best});
    for (const Method method : methods) {
      GroupingOptions options{.method = method, .seed = 5};
      options.start = best.as_start();
      EXPECT_GE(group(context(), f, options).support, best.support * (1 - 1e-9)) << f.index();
    }
  }
}

template <class Dynamics>
void check_split_and_merge(Context& context) {
  const auto halves = shuffled_groups(20, 20, 1);
  std::vector<Label> wholes = halves;
  for (Label& label : wholes) label /= 2;
  const Square before = planted_matrix(wholes, 0.1, 1);
  const Square after = planted_matrix(halves, 0.1, 2);
  Dynamics dynamics(context, before.view());
  const Grouping first = dynamics.run();
  ASSERT_EQ(adjusted_rand_index(first.labels, wholes), 1);

  const std::vector<Label> state = dynamics.labels();
  EXPECT_THAT([&] { dynamics.set_interaction(context, Square(3).view()); },
              fails_with("has 3 features"));
  dynamics.set_interaction(context, after.view());
  EXPECT_EQ(dynamics.labels(), state);
  const Grouping split = dynamics.run();
  EXPECT_EQ(adjusted_rand_index(split.labels, halves), 1);
  Index kept = 0;
  for (std::size_t r = 0; r < halves.size(); ++r)
    kept += split.labels[r] == first.labels[r] ? 1 : 0;
  EXPECT_EQ(kept, 200);

  dynamics.set_interaction(context, before.view());
  const Grouping merged = dynamics.run();
  EXPECT_EQ(adjusted_rand_index(merged.labels, wholes), 1);
  EXPECT_EQ(merged.next_label, 20);
}

TEST_P(LargeTracking, TheDynamicsContinueFromTheirState) {
  check_split_and_merge<KuramotoNetwork>(context());
  check_split_and_merge<CompetitiveLayerModel>(context());
}

}  // namespace
}  // namespace syncline::test
