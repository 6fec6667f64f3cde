#include "host/image/image_input.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "host/core/check.hpp"
#include "host/core/quantile.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {
namespace {

constexpr Index sampled_pixels = 16384;
// This share of the samples may lie outside the range, so that a hot pixel does not set it.
constexpr double clipped_share = 0.001;

/// Widens the range to all samples.
template <class T>
void cover_all(const T* samples, Index count, Index step, double& lowest, double& highest) {
  for (Index i = 0; i < count; i += step) {
    lowest = std::min(lowest, to_double(samples[i]));
    highest = std::max(highest, to_double(samples[i]));
  }
}

/// Removes a value such as -9999, which stands for missing data: negative, and far below the rest.
/// Returns whether there was one.
bool drop_no_data(std::vector<double>& values) {
  if (values.empty()) return false;
  const double lowest = std::ranges::min(values);
  const double highest = quantile(values, 1 - clipped_share);
  double next = highest;
  for (const double value : values) next = value > lowest ? std::min(next, value) : next;
  return lowest < 0 && next < highest && next - lowest > 2 * (highest - next) &&
         std::erase(values, lowest) > 0;
}

SampleRange find_sample_range(const ImageView& image) {
  const Index pixels = image.height * image.width;
  const int colors = image.channels >= 3 ? 3 : 1;
  const bool has_alpha = image.channels > colors;
  const auto cover_channel = [&](int channel, double& lowest, double& highest) {
    visit_elements(image.dtype, image.data, [&](const auto* samples) {
      cover_all(samples + channel, (pixels * image.channels) - channel, image.channels, lowest,
                highest);
    });
  };

  std::vector<double> values;
  for (Index i = 0; i < std::min(pixels, sampled_pixels); ++i) {
    const Index pixel = pixels > sampled_pixels ? RandomStream{}.at(i).below(pixels) : i;
    const auto sample = [&](int channel) {
      return element_at(image.dtype, image.data, (pixel * image.channels) + channel);
    };
    if (has_alpha && sample(colors) <= 0) continue;
    for (int c = 0; c < colors; ++c) values.push_back(sample(c));
  }

  const bool has_no_data = drop_no_data(values);
  double darkest = values.empty() ? 0 : quantile(values, clipped_share);
  double brightest = values.empty() ? 0 : quantile(values, 1 - clipped_share);
  // A few pixels on an even background are the picture, not outliers.
  if (darkest == brightest) {
    for (int c = 0; c < colors; ++c) cover_channel(c, darkest, brightest);
  }

  SampleRange range{.black = 0, .white = 1, .opaque = 0};
  if (darkest < brightest) {
    // Samples that all lie near the top have an offset, such as haze or a sensor's bias.
    range.black = darkest < 0 || darkest > brightest / 2 ? darkest : 0;
    // Missing data turns black, and so nothing else may.
    if (has_no_data) range.black = darkest - ((brightest - darkest) / 4);
    range.white = brightest;
  } else if (brightest > 0) {
    range.white = brightest;
  }
  if (double lowest = 0; has_alpha) cover_channel(colors, lowest, range.opaque);
  if (range.opaque <= 0) range.opaque = 1;
  return range;
}

void require_valid_shape(const ImageView& image) {
  require(image.height > 0 && image.width > 0, "the image is empty: it is {} x {} pixels",
          image.width, image.height);
  require(image.width <= max_pixels / image.height,
          "the image is {} x {} pixels; the limit is {} in all", image.width, image.height,
          max_pixels);
  require(image.channels >= 1 && image.channels <= 4,
          "the image has {} channels; use grey or RGB, with or without alpha", image.channels);
  require(image.data != nullptr, "the image has no data");
}

void require_finite(const ImageView& image) {
  if (!is_floating(image.dtype)) return;

  const Index count = image.height * image.width * image.channels;
  const Index bad = visit_elements(image.dtype, image.data, [&](const auto* samples) {
    const auto is_finite = [](auto sample) { return std::isfinite(to_double(sample)); };
    return std::find_if_not(samples, samples + count, is_finite) - samples;
  });
  const Index pixel = bad / image.channels;
  require(bad == count, "the image holds NaN or infinity at row {}, column {} (counted from 0)",
          pixel / image.width, pixel % image.width);
}

}  // namespace

ImageInput::ImageInput(Backends& backends, const ImageView& image)
    : copies_(backends), given_(image) {
  require_valid_shape(image);
  on_host_ = copies_(image);
  require_finite(on_host_);
}

SourceImage describe(const ImageView& image) {
  return {
      .data = image.data,
      .dtype = image.dtype,
      .extent = {.height = static_cast<int>(image.height), .width = static_cast<int>(image.width)},
      .channels = image.channels,
      .range = find_sample_range(image)};
}

}  // namespace syncline::detail
