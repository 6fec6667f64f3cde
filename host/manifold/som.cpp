// Kohonen's batch algorithm orders the nodes, from a flat start along the principal axes. Its nodes
// are means, which lie inside bends and short of the borders. So they are then refitted as a PSOM.
// That is slow to mend a distorted grid, so a refit over the principal components competes.

#include <algorithm>
#include <cmath>

#include "host/manifold/data_frame.hpp"
#include "host/manifold/embeddings.hpp"
#include "host/manifold/psom_model.hpp"
#include "host/regression/ridge.hpp"

namespace syncline::detail {
namespace {

constexpr Index most_refined_nodes = 2000;
constexpr Index samples_per_node = 100;
constexpr double last_width = 0.4;  // Of the neighbourhood, in nodes.
// The weight of a node's old value, against that of its share of the samples.
constexpr double inertia = 1e-3;
// Likewise of each second difference, which is all that holds a node without samples.
constexpr double stiffness = 3e-3;

/// Adds to each row its neighbours along every axis, under a Gaussian.
void blur(Matrix& rows, const GridAxes& axes, double width) {
  Index stride = rows.rows;
  for (const std::vector<double>& axis : axes) {
    const Index size = std::ssize(axis);
    stride /= size;
    const Matrix before = rows;
    const Index reach = std::min(size - 1, static_cast<Index>(std::ceil(4 * width)));
    for (Index offset = -reach; offset <= reach; ++offset) {
      const double weight =
          offset == 0 ? 0 : std::exp(-0.5 * std::pow(static_cast<double>(offset) / width, 2));
      for (Index n = 0; n < rows.rows; ++n) {
        if (const Index other = (n / stride % size) + offset; other < 0 || other >= size) continue;
        for (Index c = 0; c < rows.columns; ++c)
          rows(n, c) += weight * before(n + (offset * stride), c);
      }
    }
  }
}

/// Each node becomes the mean of the samples at and around it. One with none near stays.
void average(Matrix& nodes, const GridAxes& axes, const Matrix& samples,
             std::span<const Index> winners, double width) {
  Matrix sums = make_matrix(nodes.rows, nodes.columns + 1);
  for (Index r = 0; r < samples.rows; ++r) {
    for (Index c = 0; c < nodes.columns; ++c) sums(winners[r], c) += samples(r, c);
    sums(winners[r], nodes.columns) += 1;
  }
  blur(sums, axes, width);
  for (Index n = 0; n < nodes.rows; ++n) {
    for (Index c = 0; c < nodes.columns && sums(n, nodes.columns) > 0; ++c)
      nodes(n, c) = sums(n, c) / sums(n, nodes.columns);
  }
}

void find_winners(Algebra& algebra, const Matrix& nodes, const Matrix& samples,
                  std::vector<Index>& winners) {
  const OwnedTiles candidates(algebra.backend(), nodes, count_to(nodes.rows), nodes.columns);
  const auto match = [&](Range rows) {
    std::ranges::copy(match_rows(algebra.backend(), candidates, slice_rows(samples, rows)),
                      winners.begin() + rows.begin);
  };
  for_each_batch(algebra, "organising", samples.rows, samples.columns, match);
}

/// A column for each axis. The longest goes along the first principal component.
Matrix flat_places(const Algebra& host, const GridAxes& axes, const Matrix& samples) {
  const Matrix scores = principal_components(host, samples, std::ssize(axes));
  std::vector<Index> by_length = count_to(std::ssize(axes));
  std::ranges::stable_sort(by_length, std::greater(), [&](Index a) { return axes[a].size(); });
  Matrix places = scores;
  for (Index r = 0; r < places.rows; ++r) {
    for (Index k = 0; k < places.columns; ++k) places(r, by_length[k]) = scores(r, k);
  }
  return places;
}

std::vector<Index> first_winners(const GridAxes& axes, const Matrix& places) {
  std::vector<Index> winners(places.rows);
  for (Index a = 0; a < std::ssize(axes); ++a) {
    std::vector<Index> order = count_to(places.rows);
    std::ranges::stable_sort(order, {}, [&](Index r) { return places(r, a); });
    const Index size = std::ssize(axes[a]);
    for (Index rank = 0; rank < places.rows; ++rank)
      winners[order[rank]] = (winners[order[rank]] * size) + (rank * size / places.rows);
  }
  return winners;
}

/// A row for each second difference of the nodes, along one axis or two.
Matrix second_differences(const GridAxes& axes, Index nodes, double weight) {
  Matrix rows{.rows = 0, .columns = nodes};
  std::vector<Index> strides(axes.size(), 1);
  for (std::size_t a = axes.size() - 1; a > 0; --a)
    strides[a - 1] = strides[a] * std::ssize(axes[a]);
  for (Index n = 0; n < nodes; ++n) {
    const auto room = [&](std::size_t a) {
      return std::ssize(axes[a]) - 1 - (n / strides[a] % std::ssize(axes[a]));
    };
    for (std::size_t a = 0; a < axes.size(); ++a) {
      for (std::size_t b = 0; b <= a; ++b) {
        if (std::min(room(a), room(b)) < (a == b ? 2 : 1)) continue;
        rows.values.resize(++rows.rows * nodes);
        for (const Index other : {n, n + strides[a] + strides[b]})
          rows(rows.rows - 1, other) += weight;
        for (const Index other : {n + strides[a], n + strides[b]})
          rows(rows.rows - 1, other) -= weight;
      }
    }
  }
  return rows;
}

/// Stretches the places over the grid. Returns where its nodes lay before.
Matrix fill_grid(const GridAxes& axes, Matrix& places) {
  Matrix before = grid_points(axes);
  for (Index a = 0; a < places.columns; ++a) {
    const auto [low, high] = std::ranges::minmax(column_of(places, a));
    const std::vector<double>& axis = axes[a];
    const double stretch = (high - low) / (axis.back() - axis.front());
    for (Index r = 0; r < places.rows; ++r)
      places(r, a) = axis.front() + (stretch > 0 ? (places(r, a) - low) / stretch : 0);
    for (Index n = 0; n < before.rows; ++n)
      before(n, a) = low + ((before(n, a) - axis.front()) * stretch);
  }
  return before;
}

/// Fits nodes to the samples by least squares.
class Refiner {
 public:
  Refiner(Algebra& algebra, const std::shared_ptr<Backend>& backend, const GridAxes& axes,
          std::optional<int> window, Matrix samples)
      : algebra_(&algebra),
        backend_(backend),
        basis_(backend, axes, choose_windows(axes, window), identity(count_nodes(axes))),
        samples_(std::move(samples)) {}

  /// With the samples at these places.
  [[nodiscard]] Matrix fit(const Matrix& places, const Matrix& old_nodes) const {
    Algebra& algebra = *algebra_;
    const OwnedBlock nodes = algebra.upload(old_nodes);
    Ridge sums(algebra, nodes.rows, nodes.columns, false);
    const auto add = [&](const Matrix& rows, const OwnedBlock& misses) {
      const OwnedBlock shares = algebra.upload(rows);
      algebra.multiply({.left = shares, .right = nodes, .result = misses, .factor = -1, .kept = 1});
      sums.add(algebra, shares, misses);
    };
    const auto add_samples = [&](Range rows) {
      add(basis_.map(algebra, slice_rows(places, rows), false),
          algebra.upload(slice_rows(samples_, rows)));
    };
    for_each_batch(algebra, "refinement", samples_.rows, nodes.rows, add_samples, true);
    const double share = static_cast<double>(samples_.rows) / static_cast<double>(nodes.rows);
    const Matrix bends =
        second_differences(basis_.axes(), nodes.rows, std::sqrt(stiffness * share));
    if (bends.rows > 0) add(bends, algebra.filled(bends.rows, nodes.columns, 0));
    algebra.combine(
        {.target = nodes, .kept = 1, .source = sums.solve(algebra, inertia * share).weights});
    return algebra.download(nodes);
  }

  /// Each round places the samples on the map, and fits anew.
  [[nodiscard]] Matrix refine(Matrix nodes, int rounds) const {
    for (int round = 0; round < rounds; ++round) {
      const PsomModel map = map_of(nodes);
      Matrix places = place(map, 0.1).coordinates;
      const Matrix before = fill_grid(map.axes(), places);
      nodes = fit(places, map.map(*algebra_, before, false));
    }
    return nodes;
  }

  /// The samples' squared distances from the map.
  [[nodiscard]] double misfit(const Matrix& nodes) const {
    const Matrix found = place(map_of(nodes), 0).values;
    double sum = 0;
    for (std::size_t i = 0; i < found.values.size(); ++i)
      sum += std::pow(found.values[i] - samples_.values[i], 2);
    return sum;
  }

 private:
  /// With this for its nodes, a PSOM gives its own basis.
  static Matrix identity(Index size) {
    Matrix matrix = make_matrix(size, size);
    for (Index n = 0; n < size; ++n) matrix(n, n) = 1;
    return matrix;
  }
  [[nodiscard]] PsomModel map_of(const Matrix& nodes) const {
    return {backend_, basis_.axes(), basis_.windows(), nodes};
  }
  [[nodiscard]] Inversion place(const PsomModel& map, double margin) const {
    return map.invert(*algebra_, samples_, {.tolerance = 1e-4, .margin = margin, .attempts = 1});
  }

  Algebra* algebra_;
  std::shared_ptr<Backend> backend_;
  PsomModel basis_;
  Matrix samples_;
};

}  // namespace

Matrix organize_nodes(Algebra& algebra, const Algebra& host,
                      const std::shared_ptr<Backend>& backend, const GridAxes& axes,
                      const Matrix& samples, const SomOptions& options) {
  const DataFrame frame = DataFrame::of(samples, options.standardize);
  const Matrix own = frame.own(samples);
  Matrix nodes = make_matrix(count_nodes(axes), own.columns);
  const auto longest =
      static_cast<double>(std::ranges::max(axes, {}, &std::vector<double>::size).size());
  const double first_width = std::max(last_width, longest / 4);
  const Matrix flat = flat_places(host, axes, own);
  std::vector<Index> winners = first_winners(axes, flat);
  for (int epoch = 0; epoch < options.epochs; ++epoch) {
    if (epoch > 0) find_winners(algebra, nodes, own, winners);
    const double share = static_cast<double>(epoch + 1) / options.epochs;
    average(nodes, axes, own, winners, first_width * std::pow(last_width / first_width, share));
  }
  if (nodes.rows > most_refined_nodes || options.refinements == 0)
    return frame.given(std::move(nodes));

  const std::vector<Index> some =
      sample_rows(own.rows, std::clamp<Index>(samples_per_node * nodes.rows, 4000, 20'000));
  const Refiner refiner(algebra, backend, axes, options.window, select_rows(own, some));
  Matrix places = select_rows(flat, some);
  fill_grid(axes, places);
  Matrix plain = refiner.fit(places, refiner.fit(places, make_matrix(nodes.rows, nodes.columns)));
  plain = refiner.refine(std::move(plain), options.refinements);
  nodes = refiner.refine(std::move(nodes), options.refinements);
  // The first cannot start out folded, which the misfit would not show.
  return frame.given(refiner.misfit(plain) <= 2 * refiner.misfit(nodes) ? plain : nodes);
}

}  // namespace syncline::detail
