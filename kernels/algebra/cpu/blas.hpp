#pragma once

#include "kernels/algebra/products.hpp"
#include "kernels/cpu/threads.hpp"

namespace syncline::detail {

void launch(const Threads& threads, const Multiply& kernel);
void launch(const Threads& threads, const MultiplySelf& kernel);
void launch(const Threads& threads, const ApplyTriangle& kernel);
void launch(const Threads& threads, const Factorize& kernel);

/// Of a square matrix, from all its eigenvalues.
double largest_eigenvalue_magnitude(Matrix matrix);

struct LeadingEigenpairs {
  std::vector<double> values;  ///< Falling.
  Matrix vectors;              ///< As rows.
};

LeadingEigenpairs find_leading_eigenpairs(Matrix symmetric, Index count);

/// Replaces a column-major matrix with at least as many rows as columns by the Q of its QR
/// factorization.
void orthonormalize_columns(double* matrix, Index row_count, Index column_count);

}  // namespace syncline::detail
