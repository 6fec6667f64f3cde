#pragma once

#include <Eigen/Core>
#include <vector>

#include "host/core/source.hpp"
#include "host/ranks/split.hpp"

namespace syncline::detail {

/// Some of the vectors as the kernels will see them, without those that have no place. They do not
/// depend on the seed, so neither does the problem that is posed.
struct Specimen {
  using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  Metric metric;
  Rows points;
  Eigen::RowVectorXf centre;  ///< Of the points.
  double spread = 0;
  // For the Euclidean metric, a point is (vector - origin) * factor.
  std::vector<double> origin{};
  double factor = 1;
  double wide_spread = 0;  ///< The square that four points in five stay below.
};

Specimen take_specimen(const Source& x, const Split& rows, Metric metric);

}  // namespace syncline::detail
