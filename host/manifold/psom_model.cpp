#include "host/manifold/psom_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/core/check.hpp"

namespace syncline::detail {
namespace {

constexpr Index max_nodes = 100'000'000;
constexpr int local_window = 6;
// By this a polynomial may magnify errors in the nodes. Nine even ones give 11.
constexpr double most_magnification = 12;

std::vector<double> own_places(const std::vector<double>& given, PsomAxis& axis) {
  axis.nodes = static_cast<int>(given.size());
  axis.centre = std::midpoint(given.front(), given.back());
  axis.scale = (given.back() - given.front()) / (2 * PsomAxis::end);
  std::vector<double> places = given;
  for (double& place : places) place = axis.own(place);
  return places;
}

std::vector<double> window_factors(std::span<const double> places, int window) {
  std::vector<double> factors;
  for (std::size_t first = 0; first + window <= places.size(); ++first) {
    const std::span own = places.subspan(first, window);
    for (const double& place : own) {
      double product = 1;
      for (const double& other : own) product *= &other == &place ? 1 : place - other;
      factors.push_back(1 / product);
    }
  }
  return factors;
}

/// Whether one polynomial through all the nodes has too large a Lebesgue constant.
bool would_ring(const std::vector<double>& given) {
  PsomAxis axis;
  const std::vector<double> places = own_places(given, axis);
  axis.window = axis.nodes;
  const std::vector<double> factors = window_factors(places, axis.window);
  axis.places = places.data();
  axis.factors = factors.data();
  std::vector<double> values(places.size());
  std::vector<double> slopes(places.size());
  for (std::size_t i = 1; i < places.size(); ++i) {
    axis.expand(std::midpoint(places[i - 1], places[i]), values.data(), slopes.data());
    double sum = 0;
    for (const double value : values) sum += std::fabs(value);
    if (!(sum <= most_magnification)) return true;
  }
  return false;
}

std::vector<double> ranges_of(const Matrix& nodes) {
  std::vector<double> ranges;
  for (Index c = 0; c < nodes.columns; ++c) {
    const auto [low, high] = std::ranges::minmax(column_of(nodes, c));
    ranges.push_back(std::max({high - low, 1e-7 * std::fabs(high), 1e-100}));
  }
  return ranges;
}

void require_valid(const InversionOptions& options, const Matrix& partial, Index axes) {
  const auto is_size = [](double value) { return value >= 0 && value <= ReadBlock::largest; };
  require(options.weights.empty() || (std::ssize(options.weights) == partial.columns &&
                                      std::ranges::all_of(options.weights, is_size)),
          "there must be a weight for each of the {} components, finite and not negative",
          partial.columns);
  require(is_size(options.tolerance) && options.tolerance > 0,
          "tolerance is {}; it must be positive and finite", options.tolerance);
  require(options.margin >= 0 && options.margin <= 10, "margin is {}; use 0 to 10", options.margin);
  require(options.attempts >= 1, "attempts is {}; use at least 1", options.attempts);
  if (options.start.rows == 0) return;
  require_filled(options.start, "start");
  require(options.start.rows == partial.rows && options.start.columns == axes,
          "start has the shape ({}, {}), but needs ({}, {})", options.start.rows,
          options.start.columns, partial.rows, axes);
}

}  // namespace

Index count_nodes(const GridAxes& axes) {
  require(!axes.empty() && axes.size() <= max_manifold_axes, "the grid has {} axes; use 1 to {}",
          axes.size(), max_manifold_axes);
  Index count = 1;
  for (const std::vector<double>& axis : axes) {
    const auto does_not_rise = [](double a, double b) { return !(a < b); };
    require(axis.size() >= 2 && std::ranges::adjacent_find(axis, does_not_rise) == axis.end() &&
                std::isnormal(axis.back() - axis.front()),
            "axis {} needs at least two finite coordinates, which rise", &axis - axes.data());
    count *= std::ssize(axis);
    require(count <= max_nodes, "the grid has more than {} nodes", max_nodes);
  }
  return count;
}

std::vector<int> choose_windows(const GridAxes& axes, std::optional<int> window) {
  require(window.value_or(2) >= 2, "window is {}; use at least 2", window.value_or(2));
  Index all_nodes = 0;
  for (const std::vector<double>& axis : axes) all_nodes += std::ssize(axis);
  const Index widest =
      PsomGrid::max_window_sum / (all_nodes <= PsomGrid::max_window_sum ? 1 : std::ssize(axes));
  std::vector<int> windows;
  for (const std::vector<double>& axis : axes) {
    const auto nodes = static_cast<int>(axis.size());
    const bool is_whole = !window && nodes <= widest && !would_ring(axis);
    windows.push_back(is_whole ? nodes : std::min(nodes, window.value_or(local_window)));
  }
  return windows;
}

PsomModel::PsomModel(std::shared_ptr<Backend> backend, GridAxes axes, std::vector<int> windows,
                     Matrix nodes)
    : backend_(std::move(backend)),
      axes_(std::move(axes)),
      windows_(std::move(windows)),
      nodes_(std::move(nodes)),
      ranges_(ranges_of(nodes_)),
      grid_{.axis_count = static_cast<int>(axes_.size()),
            .node_count = nodes_.rows,
            .components = nodes_.columns} {
  const Index window_sum = std::reduce(windows_.begin(), windows_.end(), Index{0});
  require(window_sum <= PsomGrid::max_window_sum, "the axes' windows add up to {}; the limit is {}",
          window_sum, PsomGrid::max_window_sum);
  const auto upload = [&](std::span<const double> values) {
    return arrays_.emplace_back(*backend_, values).data();
  };
  Index stride = nodes_.rows;
  for (int a = 0; a < grid_.axis_count; ++a) {
    PsomAxis& axis = grid_.axes[a];
    const std::vector<double> places = own_places(axes_[a], axis);
    axis.window = windows_[a];
    axis.stride = stride /= axis.nodes;
    axis.places = upload(places);
    const std::vector<double> factors = window_factors(places, axis.window);
    require(std::ranges::all_of(factors, [](double factor) { return std::isnormal(factor); }),
            "some nodes of axis {} are too close for a window of {}", a, axis.window);
    axis.factors = upload(factors);
  }
  Matrix padded = make_matrix(nodes_.rows, grid_.row_size());
  for (Index n = 0; n < nodes_.rows; ++n) std::copy_n(&nodes_(n, 0), nodes_.columns, &padded(n, 0));
  grid_.nodes = upload(padded.values);
}

Index PsomModel::batch_rows(Index work) const {
  const Index budget = backend_->is_host() ? Index{1} << 28U : Index{1} << 34U;
  return std::clamp<Index>(budget / (work * grid_.row_size()), 512, Index{1} << 20U);
}

Matrix PsomModel::map(Algebra& algebra, const Matrix& points, bool differentiates) const {
  Matrix result = make_matrix(points.rows, nodes_.columns * (differentiates ? points.columns : 1));
  const Index batch =
      batch_rows(std::reduce(windows_.begin(), windows_.end(), Index{4}, std::multiplies()));
  for (Index first = 0; first < points.rows; first += batch) {
    algebra.report("mapping", first);
    const Index count = std::min(batch, points.rows - first);
    const Buffer<double> some(
        *backend_,
        std::span(points.values).subspan(first * points.columns, count * points.columns));
    const Buffer<double> found(*backend_, count * result.columns);
    backend_->run(MapPsom{.grid = grid_,
                          .point_count = count,
                          .points = some.data(),
                          .differentiates = differentiates,
                          .results = found.data()});
    backend_->download(&result(first, 0), found.data(), sizeof(double) * found.size());
  }
  return result;
}

Inversion PsomModel::search(Algebra& algebra, const Matrix& partial,
                            const InversionOptions& options) const {
  std::vector<double> allowed = ranges_;
  for (double& range : allowed) range *= options.tolerance;
  const Buffer<double> tolerances(*backend_, allowed);
  const Buffer<double> weights(*backend_, options.weights);
  Inversion result{.coordinates = make_matrix(partial.rows, grid_.axis_count),
                   .values = {},
                   .reached = std::vector<std::uint8_t>(partial.rows)};
  const Index batch = batch_rows(20 * nodes_.rows);
  for (Index first = 0; first < partial.rows; first += batch) {
    algebra.report("inversion", first);
    const Range rows{.begin = first, .end = std::min(first + batch, partial.rows)};
    const Buffer<double> targets(*backend_, slice_rows(partial, rows).values);
    const Buffer<double> starts =
        options.start.rows > 0 ? Buffer<double>(*backend_, slice_rows(options.start, rows).values)
                               : Buffer<double>();
    const Buffer<double> points(*backend_, rows.size() * grid_.axis_count);
    const Buffer<std::uint8_t> reached(*backend_, rows.size());
    backend_->run(InvertPsom{.grid = grid_,
                             .target_count = rows.size(),
                             .targets = targets.data(),
                             .weights = weights.data(),
                             .tolerances = tolerances.data(),
                             .starts = starts.data(),
                             .limit = PsomAxis::end * (1 + (2 * options.margin)),
                             .attempts = options.attempts,
                             .points = points.data(),
                             .reached = reached.data()});
    backend_->download(&result.coordinates(first, 0), points.data(),
                       sizeof(double) * points.size());
    backend_->download(&result.reached[first], reached.data(), rows.size());
  }
  return result;
}

// A descent crawls if the components' sizes differ, so it first takes each in its own range.
Inversion PsomModel::invert(Algebra& algebra, const Matrix& partial,
                            const InversionOptions& options) const {
  require_partial(partial, nodes_.columns, "the query");
  require_valid(options, partial, grid_.axis_count);
  InversionOptions given = options;
  given.weights.resize(nodes_.columns, 1);
  InversionOptions balanced = given;
  for (Index c = 0; c < nodes_.columns; ++c) {
    // A constant component must not drown the others.
    const double range = std::max(ranges_[c], 1e-6 * std::fabs(nodes_(0, c)));
    balanced.weights[c] =
        given.weights[c] > 0 ? std::pow(std::max(range, 1e-12 * std::ranges::max(ranges_)), -2) : 0;
  }
  Inversion result = search(algebra, partial, balanced);

  std::vector<Index> missed = count_to(partial.rows);
  std::erase_if(missed, [&](Index r) { return result.reached[r] != 0; });
  given.start = select_rows(result.coordinates, missed);
  given.attempts = 1;
  const Inversion nearest = search(algebra, select_rows(partial, missed), given);
  place_rows(nearest.coordinates, missed, result.coordinates);
  for (Index k = 0; k < std::ssize(missed); ++k) result.reached[missed[k]] = nearest.reached[k];
  result.values = map(algebra, result.coordinates, false);
  return result;
}

}  // namespace syncline::detail
