#include "host/manifold/smoother.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace syncline::detail {
namespace {

constexpr int placings_per_sort = 16;
constexpr double flat_square = 1e4;  // This far from all points, a slope is only rounding.
constexpr Index tile = PointTiles::size;

/// As a k-d tree does, with whole tiles and groups on each side of a cut.
void sort_by_place(const Matrix& x, std::span<Index> order) {
  const Index count = std::ssize(order);
  if (count <= 8) return;
  std::pair<double, Index> widest{-1, 0};
  for (Index a = 0; a < x.columns; ++a) {
    const auto [low, high] = std::ranges::minmax(order, {}, [&](Index r) { return x(r, a); });
    widest = std::max(widest, {x(high, a) - x(low, a), a});
  }
  const auto half = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(2 * count / 3)));
  std::ranges::nth_element(order, order.begin() + half, {},
                           [&](Index r) { return std::pair{x(r, widest.second), r}; });
  sort_by_place(x, order.first(half));
  sort_by_place(x, order.subspan(half));
}

std::vector<Index> order_of(const Matrix& x) {
  std::vector<Index> order = count_to(x.rows);
  sort_by_place(x, order);
  return order;
}

double sum_layers(const PointTiles& tiles, Index first, Index count, Index point, Index k) {
  double sum = 0;
  for (Index layer = first; layer < first + count; ++layer) sum += tiles.layer(layer)(point, k);
  return sum;
}

/// Keeps a long pass responsive.
template <TileKernel Kernel>
void run_in_slices(const Algebra& algebra, Kernel kernel) {
  const bool is_host = algebra.backend().is_host();
  const Index work = tile * kernel.sources.x.points * (kernel.sources.y.width + 16);
  const Index slice =
      std::max<Index>(is_host ? 256 : 8192, (Index{1} << (is_host ? 32U : 40U)) / work);
  for (const Index end = kernel.jobs.end; kernel.jobs.begin < end; kernel.jobs.begin += slice) {
    algebra.pulse();
    kernel.jobs.end = std::min(end, kernel.jobs.begin + slice);
    algebra.backend().run(kernel);
    if (kernel.jobs.end < end) algebra.backend().wait();
  }
}

}  // namespace

Smoother::Smoother(Backend& backend, const Matrix& y, UkrKernel kernel)
    : backend_(&backend), y_(&y) {
  sources_.rule.is_quartic = kernel == UkrKernel::quartic;
}

void Smoother::place(const Matrix& x, bool jumped) {
  if (jumped) placings_ = 0;
  if (placings_++ % placings_per_sort == 0) {
    order_ = order_of(x);
    y_tiles_ = OwnedTiles(*backend_, *y_, order_, round_up(y_->columns, 4));
  }
  x_tiles_ = OwnedTiles(*backend_, x, order_, x.columns);
  sources_.x = x_tiles_;
  sources_.y = y_tiles_;
  bound_tiles(x);
}

void Smoother::bound_tiles(const Matrix& x) {
  const Index tiles = sources_.x.tiles();
  std::vector<float> boxes;
  for (Index i = 0; i < (tiles + sources_.groups()) * x.columns; ++i)
    boxes.insert(boxes.end(),
                 {std::numeric_limits<float>::max(), std::numeric_limits<float>::lowest()});
  for (Index p = 0; p < x.rows; ++p) {
    for (const Index box : {p / tile, tiles + (p / tile / LatentSources::group)}) {
      float* ends = &boxes[2 * box * x.columns];
      for (Index a = 0; a < x.columns; ++a, ends += 2) {
        const float value = narrowed(x(order_[p], a));
        ends[0] = std::min(ends[0], value);
        ends[1] = std::max(ends[1], value);
      }
    }
  }
  boxes_ = Buffer<float>(*backend_, boxes);
  sources_.boxes = boxes_.data();
}

LatentSources Smoother::sources_for(Index jobs) const {
  constexpr Index enough_warps = 4096;
  LatentSources sources = sources_;
  if (!backend_->is_host())
    sources.segments = std::clamp<Index>(std::min(enough_warps / jobs, sources.x.tiles()), 1, 8);
  return sources;
}

double Smoother::error(const Algebra& algebra, Matrix* gradient) const {
  const LatentSources sources = sources_for(sources_.x.tiles());
  const Index points = sources.x.points;
  const OwnedTiles sums(*backend_, points, sources.y.width + 1, sources.segments);
  const OwnedTiles pulls(*backend_, points, sums.width);
  const OwnedTiles reaches(*backend_, points, 1);
  const Buffer<double> errors(*backend_, points);
  run_in_slices(algebra, SmoothData{.sources = sources,
                                    .queries = sources.x,
                                    .leaves_out = true,
                                    .variants = 1,
                                    .sums = sums,
                                    .reaches = reaches.data});
  backend_->run(FindResiduals{.sources = sources,
                              .sums = sums,
                              .reaches = reaches.data,
                              .pulls = pulls,
                              .errors = errors.data()});
  if (gradient != nullptr) {
    const Buffer<float> bounds(*backend_, sources.x.tiles() + sources.groups());
    const OwnedTiles forces(*backend_, points, sources.x.width, sources.segments);
    backend_->run(
        BoundReaches{.sources = sources, .reaches = reaches.data, .bounds = bounds.data()});
    run_in_slices(algebra, SumForces{.sources = sources,
                                     .pulls = pulls,
                                     .reaches = reaches.data,
                                     .bounds = bounds.data(),
                                     .forces = forces});
    std::vector<float> memory;
    const PointTiles found = forces.download(memory);
    *gradient = make_matrix(points, found.width);
    for (Index p = 0; p < points; ++p) {
      for (Index a = 0; a < found.width; ++a)
        (*gradient)(order_[p], a) =
            2 * sum_layers(found, 0, sources.segments, p, a) / static_cast<double>(points);
    }
  }
  double total = 0;
  backend_->sum(errors.data(), points, {&total, 1});
  return total / static_cast<double>(points);
}

Smoother::Values Smoother::evaluate(const Matrix& queries, bool with_slopes) const {
  const Index axes = with_slopes ? queries.columns : 0;
  const std::vector<Index> order = order_of(queries);
  const OwnedTiles points(*backend_, queries, order, queries.columns);
  const LatentSources sources = sources_for(points.tiles() * (1 + axes));
  const OwnedTiles sums(*backend_, queries.rows, sources.y.width + 1,
                        (1 + axes) * sources.segments);
  const OwnedTiles reaches(*backend_, queries.rows, 1);
  backend_->run(SmoothData{.sources = sources,
                           .queries = points,
                           .leaves_out = false,
                           .variants = 1 + axes,
                           .sums = sums,
                           .reaches = reaches.data});
  std::array<std::vector<float>, 2> memory;
  const PointTiles found = sums.download(memory[0]);
  const PointTiles reach = reaches.download(memory[1]);

  Values result{.values = make_matrix(queries.rows, y_->columns),
                .slopes = make_matrix(queries.rows, y_->columns * axes),
                .weights = std::vector<double>(queries.rows)};
  for (Index p = 0; p < queries.rows; ++p) {
    const auto total = [&](Index variant, Index k) {
      return sum_layers(found, variant * sources.segments, sources.segments, p, k);
    };
    const Index r = order[p];
    const double weight = total(0, sources.y.width);
    const double shift = reach(p, 0) - sources.rule.usual_reach();
    const bool is_alone = sources.rule.is_quartic && shift != 0;
    result.weights[r] = is_alone ? 0 : weight * std::exp(-shift / 2);
    for (Index k = 0; k < y_->columns; ++k) {
      const double value = result.values(r, k) = total(0, k) / weight;
      for (Index a = 0; a < axes && !is_alone && shift < flat_square; ++a)
        result.slopes(r, (k * axes) + a) =
            (total(1 + a, k) - (value * total(1 + a, sources.y.width))) / weight;
    }
  }
  return result;
}

}  // namespace syncline::detail
