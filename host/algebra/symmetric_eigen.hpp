#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "kernels/algebra/cpu/blas.hpp"

namespace syncline::detail {

struct Eigenpairs {
  Eigen::VectorXd values;   ///< In ascending order.
  Eigen::MatrixXd vectors;  ///< As columns.
};

/// Calls LAPACK, because Eigen's own solver takes ten seconds to compile.
inline Eigenpairs decompose_symmetric(const Eigen::MatrixXd& symmetric) {
  const Index order = symmetric.rows();
  Matrix copy{.rows = order, .columns = order};
  std::copy_n(symmetric.data(), symmetric.size(), copy.values.begin());
  const LeadingEigenpairs pairs = find_leading_eigenpairs(std::move(copy), order);
  return {.values = Eigen::VectorXd::Map(pairs.values.data(), order).reverse(),
          .vectors =
              Eigen::MatrixXd::Map(pairs.vectors.values.data(), order, order).rowwise().reverse()};
}

}  // namespace syncline::detail
