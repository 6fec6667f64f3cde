#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "syncline/grouping.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/vectors.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(Checkpoints, all_devices);

/// Is written at every step, and removed at the end.
struct Scratch : CheckpointOptions {
  Scratch()
      : CheckpointOptions{.path = testing::TempDir() + std::to_string(std::random_device()()),
                          .seconds = 0} {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code missing;
    std::filesystem::remove(path, missing);
  }
};

/// Stops a grouping at a report, and resumes it. Returns the first report after that.
std::pair<std::string, int> stop_and_resume(Context& context, const InteractionView& f,
                                            GroupingOptions options, Progress stop) {
  const Grouping expected = group(context, f, options);
  const Scratch scratch;
  options.progress = [&](const Progress& at) {
    return at.stage != stop.stage || at.step < stop.step;
  };
  EXPECT_THROW(group(context, f, options, scratch), Cancelled);
  std::vector<std::pair<std::string, int>> reports;
  options.progress = [&](const Progress& at) {
    reports.emplace_back(at.stage, at.step);
    return true;
  };
  const Grouping resumed = group(context, f, options, scratch);
  EXPECT_EQ(resumed.labels, expected.labels);
  EXPECT_EQ(resumed.support, expected.support);
  EXPECT_EQ(resumed.steps, expected.steps);
  return reports.at(0);
}

TEST_P(Checkpoints, AStoppedGroupingGoesOnWhereItWasToTheSameResult) {
  const Square<> f = planted_matrix(shuffled_groups(4, 15, 1), 0.4, 1);
  for (const bool finish : {false, true}) {
    EXPECT_THAT(stop_and_resume(context(), f.view(), {.labels = 8, .finish = finish},
                                {.stage = "oscillators", .step = 3}),
                testing::Pair("oscillators", 3));
  }
  EXPECT_THAT(stop_and_resume(context(), f.view(), {.method = Method::clm, .labels = 6},
                              {.stage = "annealing", .step = 4}),
              testing::Pair("annealing", 4));
  EXPECT_THAT(stop_and_resume(context(), f.view(), {.labels = 8}, {.stage = "finishing"}),
              testing::Pair("finishing", 0));
}

TEST(Checkpoint, OfVectorsOrOfASparseMatrixSkipsTheDynamics) {
  Context context({.device = "cpu"});
  const std::vector<Label> truth = shuffled_groups(5, 30, 2);
  const auto x = planted_vectors(truth, 8, 0.1F);
  const auto sparse = compress(planted_matrix(truth, 0.2, 2));
  for (const InteractionView& f :
       {InteractionView(feature_view(x.elements.data(), 150, 8)),
        InteractionView(sparse_view(sparse.offsets, sparse.columns, sparse.values))}) {
    const Scratch scratch;
    const Grouping first = group(context, f, {.finish = false}, scratch);
    const GroupingOptions silent{.finish = false,
                                 .progress = [](const Progress&) { return false; }};
    EXPECT_EQ(group(context, f, silent, scratch).labels, first.labels);
  }
}

TEST(Checkpoint, AnotherFileIsRefusedAndKept) {
  Context context({.device = "cpu"});
  const Square<> f = planted_matrix(shuffled_groups(4, 15, 1), 0.2, 1);
  const Square<> other = planted_matrix(shuffled_groups(4, 15, 1), 0.2, 2);
  const Scratch scratch;
  group(context, f.view(), {}, scratch);
  EXPECT_THAT([&] { group(context, other.view(), {}, scratch); }, fails_with("another input"));
  EXPECT_THAT([&] { group(context, f.view(), {.seed = 1}, scratch); }, fails_with("other options"));
  std::ofstream(scratch.path) << "notes";
  EXPECT_THAT([&] { group(context, f.view(), {}, scratch); }, fails_with(scratch.path));
  EXPECT_EQ(file_size(scratch.path), 5);
  EXPECT_THAT([&] { group(context, f.view(), {}, {.path = scratch.path / "below"}); },
              fails_with<Error>("cannot write it"));
}

}  // namespace
}  // namespace syncline::test
