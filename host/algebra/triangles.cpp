// Operations on triangles, by halving them. That turns most of the work into plain products, which
// both back ends do faster than their own triangular routines, and takes no second matrix.

#include <cmath>
#include <limits>

#include "host/algebra/algebra.hpp"

namespace syncline::detail {
namespace {

struct Halves {
  explicit Halves(const Block& matrix)
      : first{.begin = 0, .end = round_up(matrix.rows / 2, 8)},
        second{.begin = first.end, .end = matrix.rows},
        top(matrix.part(first, first)),
        corner(matrix.part(second, first)),
        bottom(matrix.part(second, second)) {}

  Range first;
  Range second;
  Block top;
  Block corner;  ///< The lower left.
  Block bottom;
};

}  // namespace

Index Algebra::leaf_size() const { return backend_->is_host() ? 48 : 384; }

void Algebra::apply(const ApplyTriangle& operation) const {
  const auto& [triangle, inverse, target] = operation;
  // OpenBLAS multiplies by a triangle well, if there are columns enough to share.
  const Index whole = backend_->is_host() && !inverse ? 512 : 2 * leaf_size();
  if (triangle.rows <= whole || (backend_->is_host() && target.columns == 1)) {
    backend_->run(operation);
    return;
  }
  const Halves halves(triangle);
  const bool is_lower = triangle.row_step == 1;
  // The rows `from` do not depend on the rows `to`.
  const Range from = is_lower ? halves.first : halves.second;
  const Range to = is_lower ? halves.second : halves.first;
  const auto apply_half = [&](Range rows) {
    apply({.triangle = triangle.part(rows, rows),
           .inverse = inverse,
           .target = target.some_rows(rows)});
  };
  apply_half(inverse ? from : to);
  multiply({.left = triangle.part(to, from),
            .right = target.some_rows(from),
            .result = target.some_rows(to),
            .factor = inverse ? -1.0 : 1.0,
            .kept = 1});
  apply_half(inverse ? to : from);
}

void Algebra::solve(const Block& triangle, const Block& target) const {
  apply({.triangle = triangle, .inverse = true, .target = target});
}

void Algebra::solve_both(const Block& factor, const Block& target) const {
  solve(factor, target);
  solve(factor.transposed(), target);
}

bool Algebra::factorize_halves(const Block& matrix) const {
  if (!backend_->is_host() || matrix.rows <= 2 * leaf_size()) {
    bool succeeded = false;
    backend_->run(Factorize{.matrix = matrix, .host_succeeded = &succeeded});
    return succeeded;
  }
  const Halves halves(matrix);
  if (!factorize_halves(halves.top)) return false;
  solve(halves.top, halves.corner.transposed());
  multiply_self({.left = halves.corner, .result = halves.bottom, .factor = -1, .kept = 1});
  return factorize_halves(halves.bottom);
}

std::optional<double> Algebra::factorize(const Block& matrix, std::span<const double> before,
                                         Index order) const {
  if (!factorize_halves(matrix)) return std::nullopt;
  // A pivot this small may be positive by rounding alone.
  const double least_share = (64 + static_cast<double>(std::max(order, matrix.rows))) *
                             std::numeric_limits<double>::epsilon();
  const std::vector<double> pivots = download(matrix.diagonal()).values;
  double logarithm = 0;
  for (std::size_t i = 0; i < pivots.size(); ++i) {
    const bool is_clear = pivots[i] * pivots[i] > least_share * before[i];
    if (!is_clear) return std::nullopt;
    logarithm += 2 * std::log(pivots[i]);
  }
  return logarithm;
}

void Algebra::invert_triangle(const Block& triangle) const {
  if (triangle.rows <= leaf_size()) {
    const OwnedBlock inverse = filled(triangle.rows, triangle.rows, 0);
    combine({.target = inverse.diagonal(), .constant = 1});
    solve(triangle, inverse);
    combine({.target = triangle, .source = inverse});
    return;
  }
  const Halves halves(triangle);
  invert_triangle(halves.top);
  invert_triangle(halves.bottom);
  combine({.target = halves.corner, .kept = -1});
  apply({.triangle = halves.bottom, .inverse = false, .target = halves.corner});
  apply({.triangle = halves.top.transposed(),
         .inverse = false,
         .target = halves.corner.transposed()});
}

/// triangle' * triangle.
void Algebra::square_triangle(const Block& triangle) const {
  if (triangle.rows <= leaf_size()) {
    const OwnedBlock whole = block(triangle.rows, triangle.rows);
    combine({.target = whole, .source = triangle, .lower = true});
    multiply_self({.left = whole.transposed(), .result = triangle});
    return;
  }
  const Halves halves(triangle);
  square_triangle(halves.top);
  multiply_self({.left = halves.corner.transposed(), .result = halves.top, .kept = 1});
  apply({.triangle = halves.bottom.transposed(), .inverse = false, .target = halves.corner});
  square_triangle(halves.bottom);
}

void Algebra::invert(const Block& factor) const {
  invert_triangle(factor);
  square_triangle(factor);
}

}  // namespace syncline::detail
