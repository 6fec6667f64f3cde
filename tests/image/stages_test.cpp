#include <cmath>
#include <random>

#include "host/core/backends.hpp"
#include "host/core/raster.hpp"
#include "host/image/regions.hpp"
#include "kernels/image/kernels.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/problems.hpp"

namespace syncline::test {
namespace {

using namespace detail;

SYNCLINE_TEST_SUITE(ImageKernels, all_devices_and_instruction_sets);

TEST_P(ImageKernels, LabMatchesPublishedValues) {
  const std::vector<Color> rgb{{{0, 0, 0}},
                               {{1, 1, 1}},
                               {{1, 0, 0}},
                               {{0, 1, 0}},
                               {{0, 0, 1}},
                               {{0.5F, 0.5F, 0.5F}},
                               {{0.02F, 0.02F, 0.02F}}};
  const std::vector<Color> expected{{{0, 0, 0}},
                                    {{100, 0, 0}},
                                    {{53.24F, 80.09F, 67.20F}},
                                    {{87.73F, -86.18F, 83.18F}},
                                    {{32.30F, 79.19F, -107.86F}},
                                    {{53.39F, 0, 0}},
                                    {{1.40F, 0, 0}}};
  const auto backend = context().backends().choose({});
  Raster<Color> input(*backend, {.height = 1, .width = 7});
  const Raster<Color> output(*backend, input.plane.extent);
  input.buffer.upload(rgb);
  backend->run(ConvertToLab{.rgb = input.plane, .lab = output.plane});
  const std::vector<Color> lab = output.buffer.download();
  for (std::size_t i = 0; i < lab.size(); ++i)
    EXPECT_LT(std::sqrt(squared_distance(lab[i], expected[i])), 0.1) << i;
}

TEST_P(ImageKernels, BlurRepeatsTheBorder) {
  const auto backend = context().backends().choose({});
  for (const bool vertical : {false, true}) {
    Raster<Color> input(*backend, {.height = vertical ? 4 : 1, .width = vertical ? 1 : 4});
    const Raster<Color> output(*backend, input.plane.extent);
    input.buffer.upload(std::vector<Color>{{{1}}, {{10}}, {{100}}, {{1000}}});
    backend->run(Blur{.source = maps_of(input.plane),
                      .target = maps_of(output.plane),
                      .vertical = vertical,
                      .radius = 2,
                      .weights = {3, 2, 1}});
    std::vector<float> blurred;
    for (const Color& color : output.buffer.download()) blurred.push_back(color[0]);
    EXPECT_THAT(blurred, testing::ElementsAre(126, 1233, 3321, 6210));
  }
}

/// Numbers the 4-connected regions by flood fill.
std::vector<Label> flood(const std::vector<Label>& labels, Extent extent) {
  std::vector<Label> regions(labels.size());
  const auto fill = [&](const auto& self, int y, int x, Label label, Label region) -> void {
    const int i = (y * extent.width) + x;
    if (!extent.contains(y, x) || labels[i] != label || regions[i] != 0) return;
    regions[i] = region;
    for (const int step : {-1, 1}) {
      self(self, y + step, x, label, region);
      self(self, y, x + step, label, region);
    }
  };
  for (int i = 0; i < extent.area(); ++i) {
    if (labels[i] != ground_label) fill(fill, i / extent.width, i % extent.width, labels[i], i + 1);
  }
  return regions;
}

TEST(Regions, AreThoseOfAFloodFill) {
  std::mt19937 random(1);
  for (const Extent extent : {Extent{1, 40}, Extent{40, 1}, Extent{23, 31}}) {
    std::vector<Label> labels(extent.area());
    for (Label& label : labels) label = std::discrete_distribution({1, 5, 3})(random) - 1;
    const std::vector<Label> expected = flood(labels, extent);
    const int count = label_regions({.data = labels.data(), .extent = extent}, 0);
    EXPECT_EQ(adjusted_rand_index(labels, expected), 1);
    EXPECT_EQ(count, std::ranges::max(labels));
    for (Label label = 1; label < count; ++label) {
      EXPECT_GE(std::ranges::count(labels, label), std::ranges::count(labels, label + 1));
    }
  }
}

TEST(Regions, ASmallOneJoinsItsLongestBorderButNeverTheGround) {
  std::vector<Label> labels{5, 5, 7, 7, 7, -1, -1,  //
                            5, 5, 9, 7, 7, -1, 3,   //
                            5, 5, 7, 7, 7, -1, -1};
  EXPECT_EQ(label_regions({.data = labels.data(), .extent = {.height = 3, .width = 7}}, 3), 3);
  EXPECT_THAT(labels, testing::ElementsAre(2, 2, 1, 1, 1, 0, 0,  //
                                           2, 2, 1, 1, 1, 0, 3,  //
                                           2, 2, 1, 1, 1, 0, 0));
}

}  // namespace
}  // namespace syncline::test
