// Free to move, the points of a demonstration would leave all others, since their own neighbours
// in time predict them best. So the demonstrations are laid out as whole vectors, and then set just
// far enough apart that each can be replayed and the map still blends between them.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/core/quantile.hpp"
#include "host/manifold/embeddings.hpp"
#include "host/manifold/ukr_fit.hpp"

namespace syncline::detail {
namespace {

constexpr Index compared_steps = 50;

double spacing_for(UkrKernel kernel) { return kernel == UkrKernel::gaussian ? 3 : 0.95; }

/// A row for each demonstration, with its steps at equal shares of its length.
Matrix as_vectors(const Matrix& y, std::span<const Index> lengths) {
  std::vector<Index> rows;
  Index first = 0;
  for (const Index length : lengths) {
    for (Index k = 0; k < compared_steps; ++k)
      rows.push_back(first + (k * (length - 1) / (compared_steps - 1)));
    first += length;
  }
  return {.rows = std::ssize(lengths),
          .columns = compared_steps * y.columns,
          .values = select_rows(y, rows).values};
}

/// One axis keeps only their order. Several are stretched until the usual gap is the spacing.
void space_out(const Algebra& host, Layout& places, double spacing) {
  Matrix& latent = places.latent;
  if (places.chart.size() == 1) {
    std::vector<Index> order = count_to(latent.rows);
    std::ranges::stable_sort(order, {}, [&](Index r) { return latent(r, 0); });
    Chart::Axis& axis = places.chart.axes[0];
    const double gap = axis.period > 0 ? axis.period / static_cast<double>(latent.rows) : spacing;
    for (Index k = 0; k < latent.rows; ++k) latent(order[k], 0) = gap * static_cast<double>(k);
    // On a circle the kernel measures the chord.
    const double half_angle = std::numbers::pi / static_cast<double>(latent.rows);
    axis.scale = spacing / gap * (axis.period > 0 ? half_angle / std::sin(half_angle) : 1);
    return;
  }
  Matrix squares = squared_distances(host, places.embed());
  // Recordings that nearly repeat each other may share a place.
  const double largest = std::ranges::max(squares.values);
  std::ranges::replace_if(
      squares.values,
      [&](double square) { return square < 1e-3 * largest / static_cast<double>(latent.rows); },
      largest);
  std::vector<double> nearest = nth_nearest(squares, 0);
  const double gap = std::sqrt(quantile(nearest, 0.4));
  for (Index a = 0; a < places.chart.size() && gap > 0; ++a) places.stretch(a, spacing / gap);
}

}  // namespace

FittedLayout fit_demonstrations(Algebra& algebra, const Algebra& host, const Matrix& y,
                                const UkrOptions& options) {
  FittedLayout fit{.layout = fixed_layout(options, y.rows), .start = "fixed"};
  const std::vector<Index> free = axes_of(fit.layout.chart, false);
  if (!free.empty() && options.lengths.size() > 1) {
    UkrOptions among = options;
    std::erase_if(among.axes, [](const LatentAxis& axis) { return !axis.values.empty(); });
    // On so few points, the descent would only pair them off.
    if (free.size() > 1) among.steps = 0;
    FittedLayout places = fit_layout(algebra, host, as_vectors(y, options.lengths), among);
    space_out(host, places.layout, spacing_for(options.kernel));
    fit.start = places.start;
    for (Index k = 0; k < std::ssize(free); ++k) {
      fit.layout.chart.axes[free[k]] = places.layout.chart.axes[k];
      for (Index d = 0, r = 0; d < std::ssize(options.lengths); ++d) {
        for (const Index end = r + options.lengths[d]; r < end; ++r)
          fit.layout.latent(r, free[k]) = places.layout.latent(d, k);
      }
    }
  }
  Smoother smoother(algebra.backend(), y, options.kernel);
  fit.descent.error =
      choose_scales(algebra, smoother, fit.layout, axes_of(fit.layout.chart, true), 256);
  fit.layout.chart.wrap(fit.layout.latent);
  return fit;
}

}  // namespace syncline::detail
