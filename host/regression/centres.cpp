#include "host/regression/centres.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "host/learning/prototypes.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {
namespace {

constexpr int rounds = 10;

using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

auto map_of(const Matrix& matrix) {
  return Rows::Map(matrix.values.data(), matrix.rows, matrix.columns);
}

/// About their mean, and in lengths.
Eigen::MatrixXf scaled(const Matrix& matrix, std::span<const double> lengths) {
  const auto units = Eigen::VectorXd::Map(lengths.data(), matrix.columns);
  const Eigen::RowVectorXd mean = map_of(matrix).colwise().mean();
  return ((map_of(matrix).rowwise() - mean) * units.cwiseInverse().asDiagonal()).cast<float>();
}

Eigen::ArrayXf squared_distances(const Eigen::MatrixXf& points, Index from) {
  Eigen::ArrayXf squares = Eigen::ArrayXf::Zero(points.rows());
  for (Index k = 0; k < points.cols(); ++k)
    squares += (points.col(k).array() - points(from, k)).square();
  return squares;
}

/// Draws each by its squared distance from those before (Arthur and Vassilvitskii 2007).
std::vector<Index> draw_seeds(Algebra& algebra, const Eigen::MatrixXf& points, Index count,
                              Draws draws) {
  std::vector<Index> seeds{draws.below(points.rows())};
  Eigen::ArrayXf squares = squared_distances(points, seeds[0]);
  while (std::ssize(seeds) < count && squares.maxCoeff() > 0) {
    if (seeds.size() % 64 == 0) algebra.report("centres", std::ssize(seeds));
    double left = draws.uniform() * squares.cast<double>().sum();
    Index drawn = 0;
    for (Index r = 0; r < points.rows() && left >= 0; ++r) {
      drawn = squares[r] > 0 ? r : drawn;
      left -= squares[r];
    }
    seeds.push_back(drawn);
    squares = squares.min(squared_distances(points, drawn));
  }
  return seeds;
}

std::vector<float> by_rows(const Eigen::MatrixXf& points) {
  const auto elements = points.reshaped<Eigen::RowMajor>();
  return {elements.begin(), elements.end()};
}

}  // namespace

std::vector<std::int32_t> draw_subset(Index size, Index count, std::uint64_t seed) {
  count = std::min(count, size);
  std::vector<std::int32_t> indices(count);
  for (Index i = 0; i < count; ++i) {
    const Range stretch{.begin = i * size / count, .end = (i + 1) * size / count};
    indices[i] = static_cast<std::int32_t>(stretch.begin +
                                           RandomStream{.seed = seed}.at(i).below(stretch.size()));
  }
  return indices;
}

Index rows_for_centres(Index count) { return std::max<Index>(2000, 20 * count); }

Matrix find_centres(Algebra& algebra, const Matrix& rows, std::span<const double> lengths,
                    Index count, std::uint64_t seed) {
  const Eigen::MatrixXf points = scaled(rows, lengths);
  const std::vector<Index> seeds =
      draw_seeds(algebra, points, count, RandomStream{.seed = seed, .stream = 1}.at(0));
  Matrix centres{.rows = std::ssize(seeds), .columns = rows.columns};
  auto places = Rows::Map(centres.values.data(), centres.rows, centres.columns);
  places = map_of(rows)(seeds, Eigen::indexing::all);
  if (centres.rows < count || centres.rows == rows.rows) return centres;

  Prototypes prototypes{.scales = std::vector<float>(rows.columns, 1),
                        .centres = by_rows(points(seeds, Eigen::indexing::all))};
  const std::vector<std::int32_t> nearest =
      run_k_means(algebra.backend(), prototypes, by_rows(points), rounds,
                  [&](int round) { algebra.report("centres", count + round); });
  // The means again, in the rows' own units and precision.
  std::vector<double> members(centres.rows);
  for (Index r = 0; r < rows.rows; ++r)
    places.row(nearest[r]) +=
        (map_of(rows).row(r) - places.row(nearest[r])) / ++members[nearest[r]];
  return centres;
}

std::vector<double> gaps_between(const Matrix& rows, std::span<const double> lengths) {
  const Eigen::MatrixXf points = scaled(rows, lengths);
  constexpr float far = std::numeric_limits<float>::max();
  std::vector<double> gaps(rows.rows);
  for (Index r = 0; r < points.rows(); ++r) {
    const Eigen::ArrayXf squares = squared_distances(points, r);
    const float nearest = (squares > 0).select(squares, far).minCoeff();
    gaps[r] = nearest < far ? std::sqrt(nearest) : 1;
  }
  return gaps;
}

}  // namespace syncline::detail
