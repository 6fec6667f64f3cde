#pragma once

// Tables of numbers, and the textbook's algebra on them.

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <vector>

#include "syncline/array.hpp"

namespace syncline::test {

template <class Entry>
Matrix table_of(Index rows, Index columns, const Entry& entry) {
  Matrix table{.rows = rows, .columns = columns};
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < columns; ++c) table(r, c) = entry(r, c);
  }
  return table;
}

inline Matrix random_table(Index rows, Index columns, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  return table_of(rows, columns, [&](Index, Index) { return normal(random); });
}

inline Matrix column_of(const std::vector<double>& values) {
  return {.rows = std::ssize(values), .columns = 1, .values = values};
}

inline Matrix rows_between(const Matrix& table, Index begin, Index end) {
  return table_of(end - begin, table.columns,
                  [&](Index r, Index c) { return table(begin + r, c); });
}

inline Matrix affine(const Matrix& table, double factor, double offset) {
  return table_of(table.rows, table.columns,
                  [&](Index r, Index c) { return (factor * table(r, c)) + offset; });
}

inline Matrix transposed(const Matrix& a) {
  return table_of(a.columns, a.rows, [&](Index r, Index c) { return a(c, r); });
}

inline Matrix times(const Matrix& a, const Matrix& b) {
  return table_of(a.rows, b.columns, [&](Index r, Index c) {
    double sum = 0;
    for (Index k = 0; k < a.columns; ++k) sum += a(r, k) * b(k, c);
    return sum;
  });
}

inline Matrix plus_diagonal(Matrix a, double added) {
  for (Index r = 0; r < a.rows; ++r) a(r, r) += added;
  return a;
}

struct Inverse {
  Matrix matrix;
  double log_determinant;
};

/// By Gauss-Jordan elimination, for a positive definite matrix.
inline Inverse invert(Matrix a) {
  double log_determinant = 0;
  for (Index p = 0; p < a.rows; ++p) {
    const double pivot = a(p, p);
    log_determinant += std::log(pivot);
    a(p, p) = 1;
    for (Index c = 0; c < a.rows; ++c) a(p, c) /= pivot;
    for (Index r = 0; r < a.rows; ++r) {
      if (r == p) continue;
      const double factor = a(r, p);
      a(r, p) = 0;
      for (Index c = 0; c < a.rows; ++c) a(r, c) -= factor * a(p, c);
    }
  }
  return {.matrix = std::move(a), .log_determinant = log_determinant};
}

/// Smooth functions of the rows, one for each output, with noise of this deviation.
inline Matrix targets_for(const Matrix& x, Index outputs, double noise, unsigned seed = 9) {
  const Matrix errors = random_table(x.rows, outputs, seed);
  return table_of(x.rows, outputs, [&](Index r, Index k) {
    return std::sin(x(r, 0) + static_cast<double>(k)) + (0.3 * x(r, x.columns - 1)) +
           (noise * errors(r, k));
  });
}

inline double root_mean_square(const Matrix& a, const Matrix& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i)
    sum += std::pow(a.values[i] - b.values.at(i), 2);
  return std::sqrt(sum / static_cast<double>(a.values.size()));
}

inline auto is_near(const Matrix& expected, double tolerance) {
  using namespace testing;
  return AllOf(Field(&Matrix::rows, expected.rows),
               Field(&Matrix::values, Pointwise(DoubleNear(tolerance), expected.values)));
}

}  // namespace syncline::test
