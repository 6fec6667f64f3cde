#include "syncline/learning.hpp"

#include <set>

#include "host/io/npz.hpp"
#include "host/learning/fitting.hpp"
#include "host/learning/prototypes.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/scenes.hpp"
#include "tests/support/vectors.hpp"

namespace syncline::test {
namespace {

constexpr std::array learners{Learner::network, Learner::prototypes};

/// Groups on a grid in the first two dimensions. The other six are far larger, and say nothing.
Vectors hidden_groups(std::span<const Label> truth, int columns, unsigned seed) {
  Vectors x{.count = std::ssize(truth), .dimensions = 8};
  for (Index r = 0; r < x.count; ++r) {
    const std::array place{truth[r] % columns, truth[r] / columns};
    for (Index k = 0; k < 8; ++k) {
      const float noise = bell_noise(seed, (8 * r) + k);
      x(r, k) = k < 2 ? static_cast<float>(place[k] + seed) + (0.08F * noise) : 1000 + (50 * noise);
    }
  }
  return x;
}

InteractionModel learn_hidden_groups(Context& context, const LearningOptions& options) {
  const auto truth = shuffled_groups(6, 20, 1);
  return learn(context, hidden_groups(truth, 3, 1).view(), truth, options);
}

SYNCLINE_TEST_SUITE(Learning, all_devices);

TEST_P(Learning, AModelOfVectorsFindsOtherGroups) {
  for (const Learner learner : learners) {
    const InteractionModel model =
        learn_hidden_groups(context(), {.learner = learner, .hidden_units = 8, .prototypes = 16});
    for (const int size : {7, 8}) {
      const auto truth = shuffled_groups(9, size, 2);
      EXPECT_EQ(adjusted_rand_index(
                    group(context(), hidden_groups(truth, 2, 20).view(), model).labels, truth),
                1);
    }
  }
}

TEST_P(Learning, PrototypesCountThePairsOfEachKind) {
  // At 0, 30 pairs within groups and 10 across; at 5, 10 and 70.
  detail::Lessons lessons(0);
  for (int i = 0; i < 120; ++i)
    lessons.add(std::array{i < 40 ? 0.0F : 5.0F}, 1, i < 30 || i >= 110 ? 1 : 0);
  const detail::Model model = fit_model(context().backends(), lessons.examples(),
                                        {.learner = Learner::prototypes, .prototypes = 12});
  const detail::Prototypes prototypes = model.prototypes.value_or(detail::Prototypes{});
  const auto near = std::ranges::find(prototypes.centres, 0) - prototypes.centres.begin();
  const auto far = std::ranges::find(prototypes.centres, 5) - prototypes.centres.begin();
  EXPECT_NEAR(prototypes.positive.at(near), 30.0 / 40, 1e-5);
  EXPECT_NEAR(prototypes.negative.at(near), 10.0 / 80, 1e-5);
  const std::vector<float> f = interactions_of(prototypes, 0);
  EXPECT_NEAR(f.at(near) / f.at(far), (30.0 - 10) / (10 - 70), 1e-5);
  EXPECT_NEAR(interactions_of(prototypes, std::log(3)).at(near), 0, 1e-4);
}

/// Upright bands of grey, of which only the large steps count.
Scene bands(double shift) {
  return draw(60, 90, 0.005F, [=](double /*y*/, double x) {
    const auto band = static_cast<int>((x + shift) / 16);
    const Label pair = band / 2;
    return std::pair((pair % 2 == 0 ? 0.1 : 0.7) + (band % 2 == 0 ? 0 : 0.15), pair);
  });
}

SYNCLINE_TEST_SUITE(ImageLearning, fast_devices);

TEST_P(ImageLearning, AModelOverrulesTheCuesOwnInteraction) {
  const Scene other = bands(5);
  EXPECT_GT(group_image(context(), other.view()).groups, 3);
  for (const Learner learner : learners) {
    ImageTrainer trainer({.learner = learner, .prototypes = 48});
    for (const double shift : {0, 9})
      trainer.add(context(), bands(shift).view(), bands(shift).truth);
    const ImageGrouping result =
        group_image(context(), other.view(), {.model = trainer.fit(context())});
    EXPECT_GE(adjusted_rand_index(result.labels, other.truth), 0.99);
  }
}

TEST_P(ImageLearning, EachCueLearnsItsExample) {
  for (const auto& [cue, scene] : {std::pair(Cue::texture, gratings(200, 3)),
                                   {Cue::cells, cells(18)},
                                   {Cue::contour, line_drawing()}}) {
    for (const Learner learner : learners) {
      ImageTrainer trainer({.cue = cue, .learner = learner, .prototypes = 32});
      trainer.add(context(), scene.view(), scene.truth);
      EXPECT_EQ(group_image(context(), scene.view(), {.model = trainer.fit(context())}).groups,
                std::ranges::max(scene.truth))
          << name_of(cue);
    }
  }
}

TEST(LearningInput, IsChecked) {
  Context context;
  const Scene scene = bands(0);
  const Vectors x = hidden_groups(std::array{0, 0, 1}, 2, 1);
  const InteractionModel model =
      learn_hidden_groups(context, {.learner = Learner::prototypes, .prototypes = 4});
  EXPECT_THAT([&] { learn(context, x.view(), std::array{0, 1}); },
              fails_with("3 vectors, but 2 labels"));
  EXPECT_THAT([&] { learn(context, x.view(), std::array{4, 4, 4}); },
              fails_with("all vectors lie in one group"));
  EXPECT_THAT([&] { learn(context, x.view(), std::array{-1, -1, 4}); },
              fails_with("no two vectors"));
  EXPECT_THAT([&] { group(context, feature_view(x.elements.data(), 3, 2), model); },
              fails_with("2 dimensions, but the model was learned on 8"));
  EXPECT_THAT([&] { group_image(context, scene.view(), {.model = model}); },
              fails_with("learned for feature vectors, not for the cue color"));
  ImageTrainer trainer;
  EXPECT_THAT([&] { trainer.add(context, scene.view(), std::array{1, 2}); },
              fails_with("90 x 60 pixels, but there are 2 labels"));
  EXPECT_THAT([&] { return trainer.fit(context); }, fails_with("nothing to learn"));
  Scene masked = cells(12);
  for (Label& label : masked.truth) label = label > 0 ? 255 : 0;
  EXPECT_THAT([&] { ImageTrainer({.cue = Cue::cells}).add(context, masked.view(), masked.truth); },
              fails_with("9 separate cells all have the label 255"));
}

using ModelFile = InFolder;

TEST_F(ModelFile, IsTheSameOnAnyNumberOfThreadsAndAfterLoading) {
  for (const Learner learner : learners) {
    std::set<std::string> files;
    for (const int threads : {1, 3}) {
      Context context({.device = "cpu", .threads = threads});
      learn_hidden_groups(context, {.learner = learner, .hidden_units = 5, .prototypes = 7})
          .save(path("a.npz"));
      const InteractionModel loaded = InteractionModel::load(path("a.npz"));
      EXPECT_EQ(loaded.learner(), learner);
      loaded.save(path("b.npz"));
      files.insert({read("a.npz"), read("b.npz")});
    }
    EXPECT_EQ(files.size(), 1);
  }
}

TEST_F(ModelFile, NamesWhatIsWrong) {
  const auto pack = [](std::string_view kind, int version, Index inputs) {
    io::NpzWriter archive;
    archive.add("kind", kind);
    archive.add("format_version", version);
    archive.add("input", "cells");
    archive.add("weights_0", std::vector<float>(inputs, 1), {inputs, 1});
    archive.add("biases_0", std::array{0.0F}, {1});
    return archive.pack();
  };
  const auto loading = [&](const std::string& bytes) {
    write("m.npz", bytes);
    return [&] { return InteractionModel::load(path("m.npz")); };
  };
  const std::string good = pack("interaction", 1, 12);
  EXPECT_EQ(loading(good)().cue(), Cue::cells);
  EXPECT_THAT(loading(pack("interaction", 2, 12)),
              fails_with("m.npz: it has the format version 2"));
  EXPECT_THAT(loading(pack("reservoir", 1, 12)), fails_with(R"(not "interaction")"));
  EXPECT_THAT(loading(pack("interaction", 1, 11)), fails_with("11 inputs, but gets 12"));
  EXPECT_THAT(loading(good.substr(0, good.size() / 2)), fails_with("truncated"));
  std::string flipped = good;
  flipped[60] = static_cast<char>(~flipped[60]);
  EXPECT_THAT(loading(flipped), fails_with("damaged"));
}

}  // namespace
}  // namespace syncline::test
