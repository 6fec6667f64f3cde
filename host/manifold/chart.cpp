#include "host/manifold/chart.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/algebra/table.hpp"

namespace syncline::detail {
namespace {

constexpr double turn = 2 * std::numbers::pi;

Index width_of(const Chart::Axis& axis) { return axis.period > 0 ? 2 : 1; }

Index embedded_width(const Chart& chart) {
  Index width = 0;
  for (const Chart::Axis& axis : chart.axes) width += width_of(axis);
  return width;
}

}  // namespace

Matrix Chart::embed(const Matrix& latent) const {
  Matrix points = make_matrix(latent.rows, embedded_width(*this));
  auto next = points.values.begin();
  for (Index r = 0; r < latent.rows; ++r) {
    for (Index a = 0; a < size(); ++a) {
      const Axis& axis = axes[a];
      if (axis.period == 0) {
        *next++ = axis.scale * (latent(r, a) - axis.origin);
        continue;
      }
      const double radius = axis.scale * axis.period / turn;
      *next++ = radius * std::cos(turn * latent(r, a) / axis.period);
      *next++ = radius * std::sin(turn * latent(r, a) / axis.period);
    }
  }
  return points;
}

Matrix Chart::pull_back(const Matrix& latent, const Matrix& slopes) const {
  const Index width = embedded_width(*this);
  const Index sets = slopes.columns / width;
  Matrix result = make_matrix(slopes.rows, sets * size());
  for (Index r = 0; r < slopes.rows; ++r) {
    for (Index a = 0, k = 0; a < size(); k += width_of(axes[a++])) {
      const Axis& axis = axes[a];
      const double angle = axis.period > 0 ? turn * latent(r, a) / axis.period : 0;
      const double along_first = axis.scale * (axis.period > 0 ? -std::sin(angle) : 1);
      const double along_second = axis.period > 0 ? axis.scale * std::cos(angle) : 0;
      for (Index s = 0; s < sets; ++s) {
        result(r, (s * size()) + a) =
            (along_first * slopes(r, (s * width) + k)) +
            (along_second * slopes(r, (s * width) + k + width_of(axis) - 1));
      }
    }
  }
  return result;
}

std::vector<double> Chart::scale_slopes(const Matrix& embedded, const Matrix& slopes) const {
  std::vector<double> sums(axes.size());
  for (Index a = 0, first = 0; a < size(); first += width_of(axes[a++])) {
    for (Index r = 0; r < slopes.rows && axes[a].learns_scale(); ++r) {
      for (Index k = first; k < first + width_of(axes[a]); ++k)
        sums[a] += embedded(r, k) * slopes(r, k);
    }
  }
  return sums;
}

void Chart::wrap(Matrix& latent) const {
  for (Index a = 0; a < size(); ++a) {
    const double period = axes[a].period;
    for (Index r = 0; r < latent.rows && period > 0; ++r)
      latent(r, a) -= period * std::floor(latent(r, a) / period);
  }
}

void Layout::stretch(Index axis, double factor) {
  if (Chart::Axis& own = chart.axes[axis]; own.learns_scale()) {
    own.scale = std::min(own.scale * factor, own.largest_scale);
    return;
  }
  for (Index r = 0; r < latent.rows; ++r) latent(r, axis) *= factor;
}

}  // namespace syncline::detail
