#include "host/pairs/neighbours.hpp"

#include <algorithm>
#include <cmath>
#include <nanoflann.hpp>
#include <utility>

#include "host/core/check.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/cpu/launch.hpp"
#include "kernels/dtype.hpp"

namespace syncline::detail {
namespace {

constexpr Index max_points = 500'000'000;
// Squares of distances must stay finite.
constexpr double max_coordinate = 1e100;

/// Points, as nanoflann reads them.
struct Cloud {
  const Points* points;

  [[nodiscard]] std::size_t kdtree_get_point_count() const { return points->size(); }
  [[nodiscard]] double kdtree_get_pt(std::uint32_t i, std::size_t axis) const {
    return (*points)[i][axis];
  }
  template <class Box>
  static bool kdtree_get_bbox(Box& /*box*/) {
    return false;
  }
};

using Tree =
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud>;

/// Hands on what a search finds within a reach.
struct Finds {
  double square;
  Index own;
  const std::function<void(Index, Index)>* use;

  // NOLINTBEGIN(readability-identifier-naming): nanoflann's names.
  using DistanceType = double;
  [[nodiscard]] double worstDist() const { return square; }
  [[nodiscard]] bool addPoint(double /*square*/, std::uint32_t other) const {
    if (std::cmp_greater(other, own)) (*use)(own, other);
    return true;
  }
  // NOLINTEND(readability-identifier-naming)
  static bool full() { return true; }
  static void sort() {}
};

/// Stops once it is full of points in the query's own place, so that a pile takes linear time.
struct Nearest : nanoflann::KNNResultSet<double, std::uint32_t> {
  using KNNResultSet::KNNResultSet;

  // NOLINTNEXTLINE(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  bool addPoint(double square, std::uint32_t other) {
    KNNResultSet::addPoint(square, other);
    return worstDist() > 0;
  }
};

}  // namespace

Points read_points(const MatrixView& rows, std::string_view what) {
  require(rows.rows > 0 && rows.columns > 0 && rows.data != nullptr, "the {} are empty", what);
  require(rows.gpu == host_memory, "the {} are on a GPU; copy them to the host", what);
  require(rows.rows <= max_points, "the {} have {} rows; the limit is {}", what, rows.rows,
          max_points);
  require(rows.row_stride >= rows.columns, "the {} have {} columns, but a row stride of {}", what,
          rows.columns, rows.row_stride);
  require_host_memory(8.0 * static_cast<double>(rows.rows) * static_cast<double>(rows.columns),
                      what);
  Points points{.dimensions = rows.columns,
                .coordinates = std::vector<double>(rows.rows * rows.columns)};
  for (Index r = 0; r < rows.rows; ++r) {
    for (Index k = 0; k < rows.columns; ++k) {
      const double value = element_at(rows.dtype, rows.data, (r * rows.row_stride) + k);
      require(std::fabs(value) <= max_coordinate,
              "the {} hold {} at row {}, column {} (counted from 0); they must be finite, and at "
              "most {}",
              what, value, r, k, max_coordinate);
      points.coordinates[(r * rows.columns) + k] = value;
    }
  }
  return points;
}

std::vector<std::int32_t> find_nearest(const Threads& threads, const Points& points, int count) {
  const Cloud cloud{&points};
  const Tree tree(static_cast<int>(points.dimensions), cloud);
  require_host_memory(4.0 * count * static_cast<double>(points.size()), "the table of neighbours");
  std::vector<std::int32_t> nearest(points.size() * count, -1);
  threads.for_ranges(points.size(), grain_for(threads, points.size(), 64), [&](Range range) {
    std::vector<std::uint32_t> found(count);
    std::vector<double> squares(count);
    for (Index r = range.begin; r < range.end; ++r) {
      Nearest search(count);
      search.init(found.data(), squares.data());
      tree.findNeighbors(search, points[r], {});
      const auto size = static_cast<Index>(search.size());
      // Among points in one place, a point need not find itself first, or at all.
      const auto others_end = std::remove(found.begin(), found.begin() + size - 1, r);
      if (others_end != found.begin() + size - 1) *others_end = found[size - 1];
      nearest[r * count] = static_cast<std::int32_t>(r);
      std::copy_n(found.begin(), size - 1, nearest.begin() + (r * count) + 1);
    }
  });
  return nearest;
}

void for_each_near_pair(const Points& points, double reach,
                        const std::function<void(Index, Index)>& use) {
  const Cloud cloud{&points};
  const Tree tree(static_cast<int>(points.dimensions), cloud);
  for (Index r = 0; r < points.size(); ++r) {
    Finds finds{.square = reach * reach, .own = r, .use = &use};
    tree.findNeighbors(finds, points[r], {});
  }
}

}  // namespace syncline::detail
