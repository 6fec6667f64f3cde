#include "host/learning/axes.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "host/algebra/symmetric_eigen.hpp"
#include "host/core/check.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {
namespace {

using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using FloatRows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Other groups than the examples' will differ in the same dimensions, but in other mixtures.
constexpr double share_of_unmixed = 0.3;

Eigen::Map<const Rows> rows_of(const Points& points) {
  return {points.coordinates.data(), points.size(), points.dimensions};
}

Eigen::MatrixXd scatter(const Rows& rows, double towards_diagonal) {
  const Eigen::MatrixXd full = rows.transpose() * rows;
  Eigen::MatrixXd mixed = (1 - towards_diagonal) * full;
  mixed.diagonal() = full.diagonal();
  return mixed;
}

/// The largest of between v = value within v, by subspace iteration.
Eigenpairs largest_ratios(const Eigen::MatrixXd& between, const Eigen::MatrixXd& within,
                          const ProgressCallback& progress) {
  constexpr int rounds = 8;
  const Index dimensions = within.rows();
  const Index count = std::min<Index>(dimensions, Index{2} * VectorMeasure::axis_count);
  const Eigen::LLT<Eigen::MatrixXd> root(within);
  const auto apply = [&](const Eigen::MatrixXd& block) -> Eigen::MatrixXd {
    return root.matrixL().solve(between * root.matrixU().solve(block));
  };
  Eigen::MatrixXd basis = Eigen::MatrixXd::Identity(dimensions, count);
  if (count < dimensions) {
    Draws draws = RandomStream{}.at(0);
    for (double& entry : basis.reshaped()) entry = draws.uniform() - 0.5;
    for (int round = 0; round < rounds; ++round) {
      report(progress, "axes", round);
      basis = apply(basis);
      orthonormalize_columns(basis.data(), dimensions, count);
    }
  }
  const Eigenpairs ritz = decompose_symmetric(basis.transpose() * apply(basis));
  return {.values = ritz.values, .vectors = root.matrixU().solve(basis * ritz.vectors)};
}

}  // namespace

Axes find_axes(const Points& vectors, const Groups& groups, const ProgressCallback& progress) {
  const Index dimensions = vectors.dimensions;
  std::vector<Index> order;
  for (const std::vector<Index>& members : groups)
    order.insert(order.end(), members.begin(), members.end());
  const auto count = static_cast<double>(order.size());
  Rows standard = rows_of(vectors)(order, Eigen::indexing::all);
  const Eigen::ArrayXd ranges =
      (standard.colwise().maxCoeff() - standard.colwise().minCoeff()).transpose();
  standard.rowwise() -= standard.colwise().mean().eval();
  const Eigen::VectorXd scales = (ranges > 1e-30).select(ranges.inverse(), 0);
  standard *= scales.asDiagonal();

  const Eigen::VectorXd variances = standard.colwise().squaredNorm() / count;

  // A lone vector differs from all others somewhere, so it counts only if there is little else.
  const bool lone_count =
      std::ranges::count_if(groups, [](const auto& own) { return own.size() > 1; }) < 2;
  Rows centres(std::ssize(groups), dimensions);
  double degrees = 0;
  for (Index g = 0, first = 0; g < centres.rows(); first += std::ssize(groups[g++])) {
    auto members = standard.middleRows(first, std::ssize(groups[g]));
    const Eigen::RowVectorXd centre = members.colwise().mean();
    members.rowwise() -= centre;
    centres.row(g) = std::sqrt(groups[g].size() - (lone_count ? 0 : 1)) * centre;
    degrees += static_cast<double>(groups[g].size() - 1);
  }
  const auto width = static_cast<double>(dimensions);
  Eigen::MatrixXd within = scatter(standard, width / (width + degrees)) / degrees;
  // Few examples cannot show that a dimension never varies within a group.
  within.diagonal().array() += (variances.array() / degrees) + 1e-9;
  const Eigen::MatrixXd between = scatter(centres, share_of_unmixed) / count;
  const Eigenpairs best = largest_ratios(between, within, progress);

  FloatRows directions = FloatRows::Zero(dimensions, VectorMeasure::axis_count);
  for (Index axis = 0; axis < std::min<Index>(dimensions, directions.cols()); ++axis) {
    const Index rank = best.values.size() - 1 - axis;
    const double ratio = std::max(best.values[rank], 0.0);
    directions.col(axis) =
        (scales.cwiseProduct(best.vectors.col(rank)) * std::sqrt(ratio / (1 + ratio)))
            .cast<float>();
  }
  return {.dimensions = dimensions,
          .directions = {directions.data(), directions.data() + directions.size()}};
}

std::vector<VectorMeasure::Point> project(const Points& vectors, const Axes& axes) {
  constexpr double farthest = 1e15;
  require(vectors.dimensions == axes.dimensions,
          "the vectors have {} dimensions, but the model was learned on {}", vectors.dimensions,
          axes.dimensions);
  Rows along = rows_of(vectors) *
               FloatRows::Map(axes.directions.data(), axes.dimensions, VectorMeasure::axis_count)
                   .cast<double>();
  // An offset would use up the digits of float32. The median is safe from outliers.
  for (auto column : along.colwise()) {
    std::vector<double> values(column.begin(), column.end());
    const auto middle = values.begin() + (std::ssize(values) / 2);
    std::ranges::nth_element(values, middle);
    column = (column.array() - *middle).max(-farthest).min(farthest);
  }
  std::vector<VectorMeasure::Point> points(vectors.size());
  FloatRows::Map(points[0].values.data(), along.rows(), along.cols()) = along.cast<float>();
  return points;
}

}  // namespace syncline::detail
