#pragma once

#include <Eigen/Core>
#include <cmath>

namespace syncline::detail {

/// The lower Cholesky factor of a positive definite matrix. `Eigen::LLT` would instantiate its
/// blocked algorithm even for this size.
inline Eigen::Matrix2d factorize_cholesky(const Eigen::Matrix2d& matrix) {
  const double pivot = std::sqrt(matrix(0, 0));
  const double off_diagonal = matrix(1, 0) / pivot;
  return Eigen::Matrix2d{{pivot, 0},
                         {off_diagonal, std::sqrt(matrix(1, 1) - (off_diagonal * off_diagonal))}};
}

}  // namespace syncline::detail
