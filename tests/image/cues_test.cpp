#include <map>
#include <set>

#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/problems.hpp"
#include "tests/support/scenes.hpp"

namespace syncline::test {
namespace {

constexpr std::array cues{Cue::color, Cue::texture, Cue::cells, Cue::contour};

/// How many true groups have a found one that overlaps them by more than this share of the union.
int count_matches(const std::vector<Label>& found, const std::vector<Label>& truth,
                  double overlap) {
  std::map<std::pair<Label, Label>, double> shared;
  for (std::size_t i = 0; i < truth.size(); ++i) ++shared[{found[i], truth[i]}];
  return static_cast<int>(std::ranges::count_if(shared, [&](const auto& entry) {
    const auto [a, b] = entry.first;
    const auto sizes =
        static_cast<double>(std::ranges::count(found, a) + std::ranges::count(truth, b));
    return a > 0 && b > 0 && entry.second > overlap * (sizes - entry.second);
  }));
}

SYNCLINE_TEST_SUITE(EachCue, all_devices_and_instruction_sets);

TEST_P(EachCue, TextureTellsGratingsApart) {
  const Scene scene = gratings(150, 2);
  const ImageGrouping result = group_image(context(), scene.view(), {.cue = Cue::texture});
  EXPECT_EQ(result.groups, 2);
  EXPECT_EQ(count_matches(result.labels, scene.truth, 0.93), 2);
}

TEST_P(EachCue, CellsThatTouchAreSplit) {
  const Scene scene = cells(18);
  const ImageGrouping result = group_image(context(), scene.view(), {.cue = Cue::cells});
  EXPECT_EQ(result.groups, 12);
  EXPECT_EQ(count_matches(result.labels, scene.truth, 0.8), 12);
}

TEST_P(EachCue, ContoursCrossAndClutterIsGround) {
  const Scene scene = line_drawing();
  const ImageGrouping result = group_image(context(), scene.view(), {.cue = Cue::contour});
  EXPECT_EQ(result.groups, 2);
  double on_lines = 0;
  double right = 0;
  for (std::size_t i = 0; i < scene.truth.size(); ++i) {
    on_lines += scene.truth[i] > 0 ? 1 : 0;
    right += scene.truth[i] > 0 && scene.truth[i] == result.labels[i] ? 1 : 0;
  }
  EXPECT_GT(right / on_lines, 0.95);
  EXPECT_EQ(result.labels[(8 * scene.width) + 180], 0);
  EXPECT_EQ(result.labels[(70 * scene.width) + 60], 0);
}

SYNCLINE_TEST_SUITE(Cues, fast_devices);

TEST_P(Cues, TextureFindsHowManyThereAre) {
  for (const int count : {1, 3}) {
    const Scene scene = gratings(300, count);
    const ImageGrouping result = group_image(context(), scene.view(), {.cue = Cue::texture});
    EXPECT_EQ(result.groups, count);
    EXPECT_EQ(count_matches(result.labels, scene.truth, 0.88), count);
  }
}

TEST_P(Cues, CellsMayHaveAnySize) {
  for (const double diameter : {7, 45, 150}) {
    const Scene scene = cells(diameter);
    const ImageGrouping result = group_image(context(), scene.view(), {.cue = Cue::cells});
    EXPECT_EQ(result.groups, 12) << diameter;
    EXPECT_EQ(count_matches(result.labels, scene.truth, 0.7), 12) << diameter;
  }
}

TEST_P(Cues, SmallCellsAreNotLostBesideLargeOnes) {
  const Scene scene = draw(260, 400, 0.02F, [](double y, double x) {
    const double pitch = y < 130 ? 130 : 43.3;
    const double radius = y < 130 ? 48 : 6;
    const bool inside = x < 390 && std::hypot(std::fmod(y, pitch) - (pitch / 2),
                                              std::fmod(x, pitch) - (pitch / 2)) < radius;
    const Label label = 1 + (10 * static_cast<Label>(y / pitch)) + static_cast<Label>(x / pitch);
    return std::pair(inside ? 0.7 : 0.1, inside ? label : 0);
  });
  const ImageGrouping result = group_image(context(), scene.view(), {.cue = Cue::cells});
  EXPECT_EQ(count_matches(result.labels, scene.truth, 0.7), 30);
}

TEST_P(Cues, CellsMayBeDarkOrUseLittleOfTheRange) {
  const Scene scene = cells(24);
  for (const float gain : {60.0F, -60.0F}) {
    std::vector<std::uint16_t> samples;
    samples.reserve(scene.greys.size());
    for (const float grey : scene.greys)
      samples.push_back(static_cast<std::uint16_t>(20'000 + (gain * grey)));
    samples[300] = 65535;
    const ImageGrouping result = group_image(
        context(), image_view(samples.data(), scene.height, scene.width, 1), {.cue = Cue::cells});
    EXPECT_EQ(result.groups, 12) << gain;
    EXPECT_EQ(count_matches(result.labels, scene.truth, 0.8), 12) << gain;
  }
}

TEST_P(Cues, PaddingIsNotTheBackgroundOfCellsButAMasksZerosAre) {
  Scene scene = cells(20);
  for (float& grey : scene.greys) grey = 1000 + (300 * grey);
  scene.height += 30;
  scene.greys.resize(scene.height * scene.width, 0);
  scene.truth.resize(scene.greys.size(), 0);
  EXPECT_EQ(count_matches(group_image(context(), scene.view(), {.cue = Cue::cells}).labels,
                          scene.truth, 0.8),
            12);
  std::ranges::transform(scene.truth, scene.greys.begin(),
                         [](Label label) { return label > 0 ? 1 : 0; });
  EXPECT_EQ(count_matches(group_image(context(), scene.view(), {.cue = Cue::cells}).labels,
                          scene.truth, 0.7),
            12);
}

TEST_P(Cues, NoiseOfOneGreyLevelHoldsNoCells) {
  Scene scene =
      draw(120, 140, 0.2F, [](double /*y*/, double /*x*/) { return std::pair(10.33, 0); });
  for (float& grey : scene.greys) grey = std::round(grey);
  EXPECT_EQ(group_image(context(), scene.view(), {.cue = Cue::cells}).groups, 0);
}

TEST_P(Cues, NoiseAndEvenImagesHoldNothing) {
  for (const auto& [height, width] : {std::pair(1, 1), {2, 3}, {1, 700}, {33, 5}, {150, 130}}) {
    for (const float noise : {0.0F, 0.03F}) {
      const Scene scene =
          draw(height, width, noise, [](double /*y*/, double /*x*/) { return std::pair(0.5, 0); });
      for (const Cue cue : {Cue::texture, Cue::cells, Cue::contour}) {
        SCOPED_TRACE(testing::Message()
                     << name_of(cue) << " on " << height << " x " << width << ", noise " << noise);
        const ImageGrouping result = group_image(context(), scene.view(), {.cue = cue});
        EXPECT_EQ(result.labels.size(), scene.greys.size());
        // A few noisy pixels may be anything.
        if (noise > 0 && height < 100) continue;
        EXPECT_THAT(result.labels, testing::Each(cue == Cue::texture ? 1 : 0));
      }
    }
  }
}

TEST_P(Cues, SeparationMovesFromFewGroupsToMany) {
  for (const auto& [cue, scene] : {std::pair(Cue::texture, gratings(200, 3)),
                                   {Cue::cells, cells(20)},
                                   {Cue::contour, line_drawing()}}) {
    const auto groups = [&, &cue = cue, &scene = scene](double separation) {
      return group_image(context(), scene.view(), {.cue = cue, .separation = separation}).groups;
    };
    EXPECT_LT(groups(-6), groups(0)) << name_of(cue);
    EXPECT_GT(groups(cue == Cue::contour ? 3 : 12), groups(0)) << name_of(cue);
  }
}

TEST_P(Cues, MoreSeparationNeverGivesFewerTextures) {
  const Scene scene = gratings(200, 3);
  int before = 1;
  for (const double separation : {-3, 0, 2, 4, 6, 20}) {
    const int groups =
        group_image(context(), scene.view(), {.cue = Cue::texture, .separation = separation})
            .groups;
    EXPECT_GE(groups, std::exchange(before, groups)) << separation;
  }
}

TEST_P(Cues, RingsAreOneContourEachAtAnyWidth) {
  for (const double width : {2, 8}) {
    const Scene scene = draw(480, 480, 0.01F, [=](double y, double x) {
      const double radius = std::hypot(y - 240, x - 240);
      const auto ring = static_cast<Label>(std::clamp(std::lround(radius / 50), 2L, 4L));
      const double off = std::fabs(radius - (50 * ring));
      return std::pair(0.1 + (0.8 * std::clamp(off - (width / 2) + 0.5, 0.0, 1.0)),
                       off < 1 ? ring : 0);
    });
    const ImageGrouping result = group_image(context(), scene.view(), {.cue = Cue::contour});
    EXPECT_EQ(result.groups, 3) << width;
    EXPECT_EQ(count_matches(result.labels, scene.truth, 0.1), 3) << width;
  }
}

TEST_P(Cues, GroupsKeepTheLabelsOfAStart) {
  constexpr Label offset = 2'000'000'000;
  for (const auto& [cue, scene] : {std::pair(Cue::texture, gratings(200, 3)),
                                   {Cue::cells, cells(20)},
                                   {Cue::contour, line_drawing()}}) {
    ImageGrouping first = group_image(context(), scene.view(), {.cue = cue});
    for (Label& label : first.labels) label += label > 0 ? offset : 0;
    const ImageGrouping next =
        group_image(context(), scene.view(), {.cue = cue, .start = first.as_start()});
    EXPECT_EQ(std::set(next.labels.begin(), next.labels.end()),
              std::set(first.labels.begin(), first.labels.end()))
        << name_of(cue);
    EXPECT_EQ(count_matches(next.labels, first.labels, 0.9), first.groups) << name_of(cue);
  }
}

TEST_P(Cues, TheLowestDoubleIsAValueLikeAnyOther) {
  std::vector<double> samples(std::size_t{700} * 500, 1);
  std::fill_n(samples.begin(), samples.size() / 3, std::numeric_limits<double>::lowest());
  for (const Cue cue : cues) {
    EXPECT_LE(group_image(context(), image_view(samples.data(), 700, 500, 1), {.cue = cue}).groups,
              3)
        << name_of(cue);
  }
}

TEST(CuesOnTheCpu, GiveTheSameLabelsOnAnyNumberOfThreads) {
  const Scene scene = cells(16, 0.15F);
  for (const Cue cue : cues) {
    std::set<std::vector<Label>> results;
    for (const int threads : {1, 3}) {
      Context context({.device = "cpu", .threads = threads});
      results.insert(group_image(context, scene.view(), {.cue = cue, .separation = 1}).labels);
    }
    EXPECT_EQ(results.size(), 1) << name_of(cue);
  }
}

}  // namespace
}  // namespace syncline::test
