#pragma once

#include <Eigen/Core>

namespace syncline::detail {

/// How a sample best falls into groups.
struct Division {
  double silhouette = 0;  ///< From 0 for no groups towards 1 for distinct ones.
  double distance = 0;    ///< Lies between those within a group and those to the next.
  double beyond_all = 0;  ///< Exceeds every distance.
};

/// From half the squared distances within the sample, which for unit vectors are the cosine ones. A
/// distinct finer division is preferred if it has `finer_share` of the best score.
Division find_division(Eigen::MatrixXf distances, double finer_share);

}  // namespace syncline::detail
