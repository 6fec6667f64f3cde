// Levenberg and Marquardt's method from the nearest image of a known point. Far from all points the
// map is flat and means nothing, so a step may not go where the density is below theirs.

#include "host/manifold/projection.hpp"

#include <cmath>
#include <limits>

namespace syncline::detail {
namespace {

constexpr int most_steps = 30;
// In bandwidths.
constexpr double longest_step = 1;
constexpr double shortest_step = 1e-4;

struct Search {
  Index row;
  double damping = 1e-3;
  NormalEquations equations;

  /// Returns false if it is too short to matter.
  bool propose(const Chart& chart, const Matrix& latent, double* target) const {
    const ManifoldPoint step = equations.solve(damping);
    const double length = std::ranges::max(step, {}, [](double v) { return std::fabs(v); });
    const double share = std::min(1.0, longest_step / std::fabs(length));
    for (Index a = 0; a < chart.size(); ++a)
      target[a] = latent(row, a) + (share * step[a] / chart.axes[a].scale);
    return std::fabs(length) > shortest_step;
  }
};

/// From far enough off only the direction counts, which float32 would lose.
Matrix drawn_in(Matrix rows) {
  constexpr double farthest = 1e4;
  for (Index r = 0; r < rows.rows; ++r) {
    double largest = farthest;
    for (Index c = 0; c < rows.columns; ++c) largest = std::fmax(largest, std::fabs(rows(r, c)));
    for (Index c = 0; c < rows.columns; ++c) rows(r, c) *= farthest / largest;
  }
  return rows;
}

}  // namespace

Projector::Projector(Algebra& algebra, const Smoother& smoother, const Layout& layout)
    : smoother_(&smoother),
      layout_(&layout),
      least_weight_(std::numeric_limits<double>::infinity()) {
  Matrix images{.rows = layout.latent.rows, .columns = smoother.data().columns, .values = {}};
  for_query_batches(algebra, smoother, images.rows, [&](Range rows) {
    const Smoother::Values found =
        smoother.evaluate(layout.chart.embed(slice_rows(layout.latent, rows)), false);
    images.values.insert(images.values.end(), found.values.values.begin(),
                         found.values.values.end());
    least_weight_ = std::min(least_weight_, std::ranges::min(found.weights));
  });
  // Between two points it may be less than on either.
  least_weight_ *= 0.25;
  images_ = OwnedTiles(smoother.backend(), images, count_to(images.rows), images.columns);
}

Matrix Projector::project_batch(const Algebra& algebra, const Matrix& rows) const {
  const Chart& chart = layout_->chart;
  const auto axes = static_cast<int>(chart.size());
  Matrix latent = select_rows(layout_->latent, match_rows(smoother_->backend(), images_, rows));
  std::vector<Search> searches;
  searches.reserve(rows.rows);
  for (Index r = 0; r < rows.rows; ++r)
    searches.push_back(
        {.row = r, .equations = {.axes = axes, .square = std::numeric_limits<double>::infinity()}});
  Matrix trials = latent;
  for (int step = 0; step < most_steps && !searches.empty(); ++step) {
    algebra.pulse();
    const Smoother::Values found = smoother_->evaluate(chart.embed(trials), true);
    const Matrix slopes = chart.pull_back(trials, found.slopes);
    Index running = 0;
    for (Index s = 0; s < std::ssize(searches); ++s) {
      Search& search = searches[s];
      NormalEquations there{.axes = axes};
      for (Index k = 0; k < rows.columns; ++k) {
        if (std::isnan(rows(search.row, k))) continue;
        there.add(1, rows(search.row, k) - found.values(s, k),
                  [&](int a) { return slopes(s, (k * axes) + a) / chart.axes[a].scale; });
      }
      const bool gains =
          there.square < search.equations.square && found.weights[s] >= least_weight_;
      search.damping = gains ? 0.2 * search.damping : std::max(8 * search.damping, 0.3);
      if (gains) {
        search.equations = there;
        std::copy_n(&trials(s, 0), axes, &latent(search.row, 0));
      }
      if (search.propose(chart, latent, &trials(running, 0))) searches[running++] = search;
    }
    searches.resize(running, searches.front());
    trials = slice_rows(trials, {.begin = 0, .end = running});
  }
  return latent;
}

Matrix Projector::project(Algebra& algebra, const Matrix& rows) const {
  Matrix latent = make_matrix(rows.rows, layout_->chart.size());
  for_query_batches(algebra, *smoother_, rows.rows, [&](Range some) {
    std::ranges::copy(project_batch(algebra, drawn_in(slice_rows(rows, some))).values,
                      &latent(some.begin, 0));
  });
  layout_->chart.wrap(latent);
  return latent;
}

}  // namespace syncline::detail
