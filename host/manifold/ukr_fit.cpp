// The starts compete on a sample, each scaled and then briefly optimised. The winner places all
// rows.

#include "host/manifold/ukr_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "host/core/quantile.hpp"
#include "host/manifold/embeddings.hpp"
#include "host/manifold/projection.hpp"
#include "host/manifold/short_path.hpp"

namespace syncline::detail {
namespace {

constexpr Index most_sample_rows = 2000;
constexpr std::array<Index, 3> neighbourhoods{6, 12, 24};
constexpr Index most_path_rows =
    1000;  // More leave no gaps, and a path would wander in their noise.
constexpr int trial_steps = 100;
constexpr double first_spread = 8;  // In bandwidths.
constexpr double homotopy_shrinkage = 0.125;

double deviation_of(const std::vector<double>& values, double& mean) {
  mean = 0;
  double squares = 0;
  for (const double value : values) mean += value / static_cast<double>(values.size());
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size()));
}

/// On clean data the error falls until the map is a staircase from one value to the next.
double largest_scale_for(std::vector<double> values, UkrKernel kernel) {
  constexpr std::size_t few_values = 20;
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  if (values.size() < 2) return 1;
  const double mean_gap = (values.back() - values.front()) / static_cast<double>(values.size() - 1);
  const double widest = values.size() < few_values ? 3 : 1.2;
  return widest / mean_gap / (kernel == UkrKernel::quartic ? 4 : 1);
}

/// Centres the plain axes, and brings the widest to the first spread.
void normalize(Layout& layout) {
  double widest = 0;
  for (const Index a : axes_of(layout.chart, false)) {
    if (layout.chart.axes[a].period > 0) continue;
    double mean = 0;
    widest = std::max(widest, deviation_of(column_of(layout.latent, a), mean));
    for (Index r = 0; r < layout.latent.rows; ++r) layout.latent(r, a) -= mean;
  }
  for (const Index a : axes_of(layout.chart, false)) {
    if (layout.chart.axes[a].period == 0 && widest > 0) layout.stretch(a, first_spread / widest);
  }
}

/// A periodic axis takes the angle in two of the columns.
Layout fill_free_axes(Layout layout, const Matrix& columns, bool reversed) {
  std::vector<Index> axes = axes_of(layout.chart, false);
  if (reversed) std::ranges::reverse(axes);
  Index k = 0;
  for (const Index a : axes) {
    const double period = layout.chart.axes[a].period;
    for (Index r = 0; r < columns.rows; ++r) {
      layout.latent(r, a) = period > 0 ? period * std::atan2(columns(r, k + 1), columns(r, k)) /
                                             (2 * std::numbers::pi)
                                       : columns(r, k);
    }
    k += period > 0 ? 2 : 1;
  }
  return layout;
}

Layout with_given(Layout layout, const Matrix& start) {
  for (const Index a : axes_of(layout.chart, false)) {
    for (Index r = 0; r < start.rows; ++r) layout.latent(r, a) = start(r, a);
  }
  return layout;
}

/// What the fixed axes leave to the free ones.
Matrix unexplained(Algebra& algebra, Smoother& smoother, Layout& fixed) {
  Matrix rest = smoother.data();
  const std::vector<Index> axes = axes_of(fixed.chart, true);
  if (axes.empty()) return rest;
  choose_scales(algebra, smoother, fixed, axes, 256);
  smoother.place(fixed.embed());
  std::ranges::transform(rest.values, smoother.evaluate(fixed.embed(), false).values.values,
                         rest.values.begin(), std::minus());
  return rest;
}

/// The squared distances between the rows that follow each other along a curve, a few places apart.
double coarse_error(const Matrix& y, const Matrix& curve) {
  std::vector<Index> order = count_to(y.rows);
  std::ranges::stable_sort(order, {}, [&](Index r) { return curve(r, 0); });
  const Index lag = std::max<Index>(2, y.rows / 50);
  double sum = 0;
  for (Index k = lag; k < y.rows; ++k) {
    for (Index c = 0; c < y.columns; ++c) sum += std::pow(y(order[k], c) - y(order[k - lag], c), 2);
  }
  return sum;
}

std::vector<FittedLayout> list_starts(Algebra& algebra, const Algebra& host, Smoother& smoother,
                                      const UkrOptions& options) {
  Layout fixed = fixed_layout(options, smoother.data().rows);
  const Matrix y = unexplained(algebra, smoother, fixed);
  std::vector<FittedLayout> starts;
  starts.reserve(options.starts.size());
  for (const Matrix& given : options.starts)
    starts.push_back({.layout = with_given(fixed, given), .start = "given"});

  const std::vector<Index> free = axes_of(fixed.chart, false);
  const Index periodic =
      std::ranges::count_if(free, [&](Index a) { return fixed.chart.axes[a].period > 0; });
  const Index columns = std::ssize(free) + periodic;
  const auto add = [&](const Matrix& embedding, const char* name) {
    algebra.pulse();
    starts.push_back({.layout = fill_free_axes(fixed, embedding, false), .start = name});
    // The circle may be wider than the rest, or narrower.
    if (periodic > 0 && periodic < std::ssize(free))
      starts.push_back({.layout = fill_free_axes(fixed, embedding, true), .start = name});
  };
  if (options.starts_from_pca) add(principal_components(host, y, columns), "pca");
  if (options.starts_from_spectral) {
    const Matrix squares = squared_distances(host, y);
    const bool tries_path = columns == 1 && y.rows <= most_path_rows;
    double least = std::numeric_limits<double>::infinity();
    for (const Index neighbours : neighbourhoods) {
      const Matrix embedding = isomap(host, squares, neighbours, columns);
      if (tries_path) least = std::min(least, coarse_error(y, embedding));
      add(embedding, "spectral");
    }
    // A path that wanders in the noise has a low error too, so it must be the better from afar.
    if (const Matrix path = tries_path ? rank_on_short_path(squares) : Matrix();
        tries_path && coarse_error(y, path) < 0.8 * least)
      add(path, "spectral");
  }
  return starts;
}

FittedLayout choose_start(Algebra& algebra, const Algebra& host, const Matrix& y,
                          const UkrOptions& options) {
  Smoother smoother(algebra.backend(), y, options.kernel);
  const int steps = std::min(options.steps / 2, trial_steps);
  FittedLayout best{.layout = {}};
  const auto compete = [&](FittedLayout trial, int fading_steps) {
    trial.descent = descend(algebra, smoother, trial.layout, steps, fading_steps);
    if (best.start.empty() || trial.descent.error < best.descent.error) best = std::move(trial);
  };
  Index done = 0;
  for (FittedLayout& start : list_starts(algebra, host, smoother, options)) {
    algebra.report("starts", done++);
    normalize(start.layout);
    const std::vector<Index> free = axes_of(start.layout.chart, false);
    choose_scales(algebra, smoother, start.layout, free, 64);
    compete(start, 0);
    if (!options.homotopy || steps == 0) continue;
    for (const Index a : free) start.layout.stretch(a, homotopy_shrinkage);
    compete(start, 2 * steps / 3);
  }
  return best;
}

/// Without the rows that are far from their neighbours, which would bridge folds, and whose errors
/// would decide the contest.
std::vector<Index> choose_sample(const Algebra& host, const Matrix& y) {
  constexpr Index least_rows = 30;
  std::vector<Index> sample = sample_rows(y.rows, most_sample_rows);
  if (y.rows < least_rows) return sample;
  const Matrix distances = squared_distances(host, select_rows(y, sample));
  std::vector<bool> strays(sample.size());
  // Alone, or in a group of up to three; against the squared distances of nineteen in twenty.
  for (const auto& [neighbour, factor] : {std::pair{1, 5}, {3, 9}}) {
    const std::vector<double> squares = nth_nearest(distances, neighbour);
    std::vector<double> sorted = squares;
    const double limit = factor * quantile(sorted, 0.95);
    for (std::size_t k = 0; k < sample.size(); ++k)
      strays[k] = strays[k] || (limit > 0 && squares[k] > limit);
  }
  std::vector<Index> kept;
  for (std::size_t k = 0; k < sample.size(); ++k) {
    if (!strays[k]) kept.push_back(sample[k]);
  }
  return kept;
}

/// The fixed coordinates as more columns, which tell apart rows that are alike.
Matrix with_known(const Matrix& y, const Layout& fixed) {
  const Matrix known = fixed.embed();
  Matrix rows = make_matrix(y.rows, y.columns + known.columns);
  for (Index r = 0; r < y.rows; ++r) {
    for (Index c = 0; c < rows.columns; ++c)
      rows(r, c) = c < y.columns ? y(r, c) : known(r, c - y.columns) / first_spread;
  }
  return rows;
}

/// The sample's rows keep their places, and the others are projected.
Layout extend(Algebra& algebra, const Layout& part, std::span<const Index> sample, const Matrix& y,
              const UkrOptions& options) {
  const Layout fixed = fixed_layout(options, y.rows);
  const Matrix rows = axes_of(fixed.chart, true).empty() ? y : with_known(y, fixed);
  const Matrix sample_rows = select_rows(rows, sample);
  Smoother smoother(algebra.backend(), sample_rows, options.kernel);
  smoother.place(part.embed());
  Matrix latent = Projector(algebra, smoother, part).project(algebra, rows);
  for (Index k = 0; k < std::ssize(sample); ++k) {
    for (Index a = 0; a < latent.columns; ++a) latent(sample[k], a) = part.latent(k, a);
  }
  Layout whole = with_given(fixed, latent);
  for (Index a = 0; a < latent.columns; ++a) whole.chart.axes[a].scale = part.chart.axes[a].scale;
  return whole;
}

}  // namespace

std::vector<Index> axes_of(const Chart& chart, bool fixed) {
  std::vector<Index> axes = count_to(chart.size());
  std::erase_if(axes, [&](Index a) { return chart.axes[a].is_fixed != fixed; });
  return axes;
}

UkrOptions select_rows(const UkrOptions& options, std::span<const Index> rows) {
  UkrOptions chosen = options;
  for (Matrix& start : chosen.starts) start = select_rows(start, rows);
  for (LatentAxis& axis : chosen.axes) {
    if (!axis.values.empty())
      axis.values =
          select_rows({.rows = std::ssize(axis.values), .columns = 1, .values = axis.values}, rows)
              .values;
  }
  return chosen;
}

Layout fixed_layout(const UkrOptions& options, Index rows) {
  Layout layout{.chart = {}, .latent = make_matrix(rows, std::ssize(options.axes))};
  for (const auto& [period, values] : options.axes) {
    Chart::Axis axis{.period = period.value_or(0), .is_fixed = !values.empty()};
    if (period) axis.scale = 4 * first_spread / *period;
    if (axis.is_fixed) {
      const double deviation = deviation_of(values, axis.origin);
      axis.largest_scale = largest_scale_for(values, options.kernel);
      axis.scale = std::min(deviation > 0 ? first_spread / deviation : 1, axis.largest_scale);
      for (Index r = 0; r < rows; ++r) layout.latent(r, layout.chart.size()) = values[r];
    }
    layout.chart.axes.push_back(axis);
  }
  return layout;
}

FittedLayout fit_layout(Algebra& algebra, const Algebra& host, const Matrix& y,
                        const UkrOptions& options) {
  Smoother smoother(algebra.backend(), y, options.kernel);
  FittedLayout fit{.layout = fixed_layout(options, y.rows), .start = "fixed"};
  const std::vector<Index> all_axes = count_to(fit.layout.chart.size());
  if (axes_of(fit.layout.chart, false).empty()) {
    choose_scales(algebra, smoother, fit.layout, all_axes, 256);
  } else {
    const std::vector<Index> sample = choose_sample(host, y);
    const Matrix sample_y = select_rows(y, sample);
    fit = choose_start(algebra, host, sample_y, select_rows(options, sample));
    if (std::ssize(sample) < y.rows) {
      // With no steps to take, a given start must come back as it was, but for its scale.
      const bool is_as_given =
          options.steps == 0 && fit.start == "given" && options.starts.size() == 1;
      fit.layout = is_as_given ? with_given(fixed_layout(options, y.rows), options.starts[0])
                               : extend(algebra, fit.layout, sample, y, options);
      if (is_as_given) normalize(fit.layout);
      if (is_as_given || y.rows > most_sample_rows)
        choose_scales(algebra, smoother, fit.layout, all_axes, is_as_given ? 64 : 4);
    }
  }
  const int taken = fit.descent.steps;
  fit.descent = descend(algebra, smoother, fit.layout, options.steps - taken);
  fit.descent.steps += taken;
  fit.layout.chart.wrap(fit.layout.latent);
  return fit;
}

}  // namespace syncline::detail
