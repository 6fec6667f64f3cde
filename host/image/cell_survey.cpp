#include "host/image/cell_survey.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "host/core/quantile.hpp"

namespace syncline::detail {
namespace {

constexpr Index surveyed_pixels = 200'000;
constexpr Index fewest_rows = 64;
constexpr std::size_t level_count = 256;

struct Rows {
  std::vector<double> greys;  ///< Of visible pixels, as medians of three by three.
  std::vector<std::size_t> ends;
  double noise = 0;  ///< The deviation of single pixels.
};

double median(double a, double b, double c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

/// Where most neighbours are equal, noise still shows as specks that the median removes.
double noise_of(std::vector<double> steps, std::vector<double> specks) {
  constexpr std::size_t one_in = 50;
  const double usual_step = steps.empty() ? 0 : quantile(steps, 0.5);
  return usual_step == 0 && one_in * specks.size() > steps.size() ? quantile(specks, 0.5)
                                                                  : usual_step;
}

template <class T>
Rows read_rows(const SourceImage& image, const T* samples) {
  const auto [height, width] = image.extent;
  const Index count = std::min<Index>(height, std::max(fewest_rows, surveyed_pixels / width));
  Rows rows;
  std::vector<double> steps;
  std::vector<double> specks;
  std::vector<double> line;
  std::vector<double> plain;
  for (Index i = 0; i < count; ++i) {
    const Index y = (((2 * i) + 1) * height) / (2 * count);
    line.clear();
    plain.clear();
    for (Index x = 0; x < width; ++x) {
      const auto pixel = [&](Index row) {
        return samples + (((std::clamp<Index>(row, 0, height - 1) * width) + x) * image.channels);
      };
      if (!image.is_visible(pixel(y))) continue;
      plain.push_back(image.grey(pixel(y)));
      line.push_back(
          median(image.grey(pixel(y - 1)), image.grey(pixel(y)), image.grey(pixel(y + 1))));
      if (x % 8 == 0) steps.push_back(std::fabs(image.grey(pixel(y + 1)) - image.grey(pixel(y))));
    }
    for (std::size_t x = 0; x < line.size(); ++x) {
      rows.greys.push_back(
          median(line[x > 0 ? x - 1 : x], line[x], line[std::min(x + 1, line.size() - 1)]));
      if (x % 8 == 0 && plain[x] != rows.greys.back())
        specks.push_back(std::fabs(plain[x] - rows.greys.back()));
    }
    rows.ends.push_back(rows.greys.size());
  }
  rows.noise = noise_of(std::move(steps), std::move(specks));
  return rows;
}

std::vector<double> some_greys(const Rows& rows) {
  std::vector<double> some;
  for (std::size_t i = 0; i < rows.greys.size(); i += 1 + (rows.greys.size() / 50'000))
    some.push_back(rows.greys[i]);
  return some;
}

/// Stitching and alignment fill what was not seen with one value, far below a background that has
/// cells on it. Turns that into background, and returns it.
double remove_padding(Rows& rows) {
  if (rows.greys.empty()) return no_padding;
  const double lowest = std::ranges::min(rows.greys);
  std::vector<double> rest = some_greys(rows);
  if (const std::size_t count = std::erase(rest, lowest); count == 0 || count >= rest.size())
    return no_padding;
  const double middle = quantile(rest, 0.5);
  const double spread = 4 * (middle - quantile(rest, 0.02));
  if (middle - lowest <= spread + (4 * rows.noise) || quantile(rest, 0.999) - middle <= spread)
    return no_padding;
  std::ranges::replace(rows.greys, lowest, middle);
  return lowest;
}

/// The darkest and the brightest grey that matter.
std::pair<double, double> find_range(const Rows& rows) {
  std::vector<double> some = some_greys(rows);
  const double low = quantile(some, 0.001);
  const double high = quantile(some, 0.999);
  // Where these two span only noise, any cells are fewer than they leave out.
  if (high - low > 4 * rows.noise) return {low, high};
  const auto [lowest, highest] = std::ranges::minmax(rows.greys);
  return {lowest, highest};
}

struct Side {
  double count = 0;
  double sum = 0;
  double squares = 0;

  [[nodiscard]] double mean() const { return sum / count; }
  [[nodiscard]] double variance() const { return (squares / count) - (mean() * mean()); }
};

/// Otsu's split of a histogram: the dark side, and the bright one.
std::array<Side, 2> split(std::span<const double> histogram) {
  const auto side_of = [&](std::size_t begin, std::size_t end) {
    Side side;
    for (std::size_t k = begin; k < end; ++k) {
      const auto level = static_cast<double>(k);
      side = {.count = side.count + histogram[k],
              .sum = side.sum + (histogram[k] * level),
              .squares = side.squares + (histogram[k] * level * level)};
    }
    return side;
  };
  std::array<Side, 2> best;
  double most = -1;
  for (std::size_t cut = 1; cut < histogram.size(); ++cut) {
    const Side dark = side_of(0, cut);
    const Side bright = side_of(cut, histogram.size());
    const double between = dark.count * bright.count * std::pow(bright.mean() - dark.mean(), 2);
    if (between > most) {
      most = between;
      best = {dark, bright};
    }
  }
  return best;
}

/// The length of the stretch of cell that a pixel of one usually lies in.
double usual_chord(const Rows& rows, double threshold, double sign) {
  std::vector<double> chords;
  std::size_t x = 0;
  for (const std::size_t end : rows.ends) {
    for (std::size_t length = 0; x <= end; ++x) {
      if (x < end && sign * (rows.greys[x] - threshold) > 0) {
        ++length;
      } else {
        chords.insert(chords.end(), length, static_cast<double>(length));
        length = 0;
      }
    }
    x = end;
  }
  return chords.empty() ? 0 : quantile(chords, 0.4);
}

}  // namespace

CellSurvey survey_cells(const SourceImage& image) {
  Rows rows = visit_elements(image.dtype, image.data,
                             [&](const auto* samples) { return read_rows(image, samples); });
  const double padding = remove_padding(rows);
  const auto [low, high] = rows.greys.empty() ? std::pair(0.0, 0.0) : find_range(rows);
  if (!(high > low))
    return {.levels = {.background = low,
                       .bright = std::max(image.range.white, low + std::fabs(low) + 1e-30),
                       .padding = padding},
            .diameter = 0};

  const double step = (high - low) / (level_count - 1);
  std::array<double, level_count> histogram{};
  for (const double grey : rows.greys)
    ++histogram[std::lround((std::clamp(grey, low, high) - low) / step)];
  const auto [dark, bright] = split(histogram);
  // A background takes up most of the image, and is the more even.
  const bool dark_cells =
      bright.count > 1.8 * dark.count && bright.variance() <= 1.5 * dark.variance();
  const double sign = dark_cells ? -1 : 1;
  const double diameter = usual_chord(rows, low + (step * (dark.mean() + bright.mean()) / 2), sign);

  const double background = quantile(rows.greys, dark_cells ? 0.98 : 0.02);
  // Noise alone must not be stretched until it looks like cells.
  const double least_contrast = 7 * rows.noise;
  const double contrast =
      std::max({sign * ((dark_cells ? low : high) - background), least_contrast, step});
  const bool only_noise = step * (bright.mean() - dark.mean()) < 1.1 * rows.noise;
  return {.levels = {.background = background,
                     .bright = background + (sign * contrast),
                     .padding = padding},
          .diameter = only_noise ? 0 : diameter};
}

}  // namespace syncline::detail
