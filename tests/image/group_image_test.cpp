#include <cmath>
#include <set>

#include "syncline/image.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/pictures.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(Photo, all_devices_and_instruction_sets);

TEST_P(Photo, RegionsAreFoundToThePixel) {
  const Picture picture = landscape(333, 505, 12);
  const ImageGrouping result = group_image(context(), picture.view());
  EXPECT_EQ(result.groups, 3);
  EXPECT_GE(share_equal(result.labels, picture.truth), 0.9999);
  EXPECT_TRUE(result.converged);
}

SYNCLINE_TEST_SUITE(Image, fast_devices);

TEST_P(Image, BordersAreExactAtAnySizeWithBothMethods) {
  for (const auto& [height, width] :
       {std::pair(24, 31), {150, 100}, {320, 480}, {321, 481}, {322, 483}, {1300, 1900}}) {
    const Picture picture = landscape(height, width);
    const Method method = height == 150 ? Method::clm : Method::kuramoto;
    const ImageGrouping result = group_image(context(), picture.view(), {.method = method});
    EXPECT_EQ(result.height, height);
    EXPECT_EQ(result.width, width);
    EXPECT_EQ(share_equal(result.labels, picture.truth), 1) << height;
  }
}

TEST_P(Image, AnEvenOneIsOneGroupDownToOnePixel) {
  for (const auto& [height, width] : {std::pair(1, 1), {1, 2}, {3, 1}, {1, 20000}, {200, 300}}) {
    const std::vector<std::uint8_t> grey(Index{height} * width, height == 3 ? 0 : 90);
    const ImageGrouping result = group_image(context(), image_view(grey.data(), height, width, 1));
    EXPECT_EQ(result.labels, std::vector<Label>(grey.size(), 1)) << height << " x " << width;
  }
}

TEST_P(Image, RegionsKeepTheirLabelsInTheNextFrame) {
  const Picture frame = landscape(120, 160, 5);
  ImageOptions options;
  options.start.labels = frame.truth;
  std::ranges::rotate(options.start.labels, options.start.labels.begin() + 6);  // The camera pans.
  std::ranges::replace(options.start.labels, 1, 40);
  std::ranges::replace(options.start.labels, 3, 40);  // The disc is new.
  std::vector<Label> expected = frame.truth;
  std::ranges::replace(expected, 1, 40);
  std::ranges::replace(expected, 3, 41);
  const ImageGrouping result = group_image(context(), frame.view(), options);
  EXPECT_GE(share_equal(result.labels, expected), 0.999);
  EXPECT_EQ(result.next_label, 42);
}

TEST_P(Image, TwoPixelsCanBeTwoGroups) {
  const std::vector<std::uint8_t> mask{0, 1};
  EXPECT_THAT(group_image(context(), image_view(mask.data(), 1, 2, 1)).labels,
              testing::ElementsAre(1, 2));
}

TEST_P(Image, TheRangeOfTheSamplesDoesNotMatter) {
  const Picture picture = landscape(160, 240, 5);
  const auto score = [&](auto convert) {
    std::vector<decltype(convert(0))> grey(picture.truth.size());
    for (std::size_t i = 0; i < grey.size(); ++i) grey[i] = convert(picture.rgb[3 * i]);
    grey[500] = convert(20000);  // A hot pixel.
    return share_equal(group_image(context(), image_view(grey.data(), 160, 240, 1)).labels,
                       picture.truth);
  };
  EXPECT_GE(score([](int v) { return static_cast<std::uint16_t>(v); }), 0.999);
  EXPECT_GE(score([](int v) { return static_cast<std::uint16_t>(std::min(v, 255) * 257); }), 0.999);
  EXPECT_GE(score([](int v) { return static_cast<std::uint16_t>(30000 + v); }), 0.999);
  EXPECT_GE(score([](int v) { return static_cast<std::uint8_t>(220 + (std::min(v, 255) / 10)); }),
            0.999);
  EXPECT_GE(score([](int v) { return v < 100 ? -9999.0F : static_cast<float>(v); }), 0.999);
  EXPECT_GE(score([](int v) { return static_cast<float>(v) / 255; }), 0.999);
  EXPECT_GE(score([](int v) { return (v * 1e-12) - 1e-9; }), 0.999);
}

TEST_P(Image, TransparentPixelsAreGroundWhateverColourTheyHide) {
  // Two white squares, and noise under the transparency.
  constexpr Index side = 100;
  std::mt19937 random(1);
  std::vector<std::uint8_t> rgba;
  std::vector<Label> truth;
  for (Index i = 0; i < side * side; ++i) {
    const Index y = i / side;
    const Index x = i % side;
    const Label label = (x < 50 && y < 50 ? 1 : 0) + (x > 70 && y > 70 ? 2 : 0);
    truth.push_back(label);
    for (int c = 0; c < 3; ++c)
      rgba.push_back(label > 0 ? 255 : static_cast<std::uint8_t>(random()));
    rgba.push_back(label > 0 ? 255 : 0);
  }
  EXPECT_EQ(group_image(context(), image_view(rgba.data(), side, side, 4)).labels, truth);
}

TEST_P(Image, SeparationMovesFromFewGroupsToMany) {
  const Picture picture = landscape(200, 300, 15);
  EXPECT_EQ(group_image(context(), picture.view(), {.separation = -20}).groups, 1);
  EXPECT_GT(group_image(context(), picture.view(), {.separation = 20}).groups, 100);
}

TEST(ImageOnTheCpu, GivesTheSameLabelsOnAnyNumberOfThreads) {
  const Picture picture = landscape(200, 300, 19);
  std::set<std::vector<Label>> results;
  for (const int threads : {1, 3}) {
    Context context({.device = "cpu", .threads = threads});
    results.insert(group_image(context, picture.view(), {.separation = 4}).labels);
  }
  EXPECT_EQ(results.size(), 1);
}

TEST(ImageInput, IsChecked) {
  Context context;
  std::vector<float> samples(24);
  samples[17] = std::nanf("");
  const auto with = [&](Index height, Index width, int channels) {
    return [&, height, width, channels] {
      group_image(context, image_view(samples.data(), height, width, channels));
    };
  };
  EXPECT_THAT(with(2, 4, 3), fails_with("NaN or infinity at row 1, column 1"));
  EXPECT_THAT(with(0, 4, 3), fails_with("empty"));
  EXPECT_THAT(with(2, 2, 5), fails_with("5 channels"));
  EXPECT_THAT(with(Index{1} << 40U, Index{1} << 40U, 1), fails_with("the limit is"));
}

TEST(Overlay, TintsEachGroupAndDrawsTheBorders) {
  Context context;
  const std::vector<std::uint8_t> black(4);
  const ImageView image = image_view(black.data(), 1, 4, 1);
  ImageGrouping grouping{{}, 1, 4, {1, 1, 2, 2}};
  const std::vector<std::uint8_t> rgb = draw_overlay(context, image, grouping);
  const auto pixel = [&](Index x) {
    return std::vector(rgb.begin() + (3 * x), rgb.begin() + (3 * x) + 3);
  };
  EXPECT_THAT(pixel(1), testing::Each(255));
  EXPECT_NE(pixel(0), pixel(2));
  EXPECT_EQ(pixel(2), pixel(3));

  grouping.labels.pop_back();
  EXPECT_THAT([&] { draw_overlay(context, image, grouping); }, fails_with("with 3 labels"));
}

}  // namespace
}  // namespace syncline::test
