#include "host/manifold/rows.hpp"

#include <cmath>
#include <numeric>

#include "host/core/check.hpp"
#include "host/regression/centres.hpp"

namespace syncline::detail {

Matrix read_matrix(const Algebra& algebra, const MatrixView& view, std::string_view name,
                   Index columns) {
  const Table table(algebra.backend(), view, name, columns);
  Matrix matrix = make_matrix(table.rows(), table.columns());
  const Index batch = algebra.batch_rows(matrix.columns, false);
  for (Index first = 0; first < matrix.rows; first += batch)
    algebra.download(table.read({.begin = first, .end = std::min(first + batch, matrix.rows)}),
                     &matrix(first, 0));
  return matrix;
}

void require_partial(const Matrix& partial, Index columns, std::string_view name) {
  require(partial.columns == columns && std::ssize(partial.values) == partial.rows * columns,
          "{} has {} columns, but the model has {}", name, partial.columns, columns);
  const auto fault = std::ranges::find_if(
      partial.values, [](double v) { return std::fabs(v) > ReadBlock::largest; });
  require(fault == partial.values.end(), "{} holds a number beyond {:g} in row {} (counted from 0)",
          name, ReadBlock::largest, (fault - partial.values.begin()) / columns);
}

Matrix select_rows(const Matrix& matrix, std::span<const Index> rows) {
  Matrix chosen = make_matrix(std::ssize(rows), matrix.columns);
  for (Index r = 0; r < chosen.rows; ++r) {
    for (Index c = 0; c < matrix.columns; ++c) chosen(r, c) = matrix(rows[r], c);
  }
  return chosen;
}

void place_rows(const Matrix& source, std::span<const Index> rows, Matrix& target) {
  for (Index k = 0; k < source.rows; ++k) {
    for (Index c = 0; c < source.columns; ++c) target(rows[k], c) = source(k, c);
  }
}

Matrix slice_rows(const Matrix& matrix, Range rows) {
  const auto first = matrix.values.begin() + (rows.begin * matrix.columns);
  return {.rows = rows.size(),
          .columns = matrix.columns,
          .values = {first, first + (rows.size() * matrix.columns)}};
}

std::vector<double> column_of(const Matrix& matrix, Index column) {
  std::vector<double> values(matrix.rows);
  for (Index r = 0; r < matrix.rows; ++r) values[r] = matrix(r, column);
  return values;
}

std::vector<Index> count_to(Index count) {
  std::vector<Index> indices(count);
  std::ranges::iota(indices, 0);
  return indices;
}

std::vector<Index> sample_rows(Index size, Index count) {
  const std::vector<std::int32_t> drawn = draw_subset(size, count, 0);
  return {drawn.begin(), drawn.end()};
}

OwnedTiles::OwnedTiles(Backend& backend, Index own_points, Index own_width, Index layers)
    : PointTiles{.points = own_points, .width = own_width}, values_(backend, floats() * layers) {
  data = values_.data();
}

OwnedTiles::OwnedTiles(Backend& backend, const Matrix& matrix, std::span<const Index> rows,
                       Index own_width)
    : OwnedTiles(backend, std::ssize(rows), own_width) {
  std::vector<float> memory(floats());
  const PointTiles host{.data = memory.data(), .points = points, .width = width};
  for (Index p = 0; p < tiles() * size; ++p) {
    const Index r = rows[std::min(p, points - 1)];
    for (Index k = 0; k < matrix.columns; ++k) host(p, k) = narrowed(matrix(r, k));
  }
  values_.upload(memory);
}

PointTiles OwnedTiles::download(std::vector<float>& memory) const {
  memory = values_.download();
  return {.data = memory.data(), .points = points, .width = width};
}

std::vector<Index> match_rows(Backend& backend, const PointTiles& candidates, const Matrix& rows) {
  Matrix values = rows;
  Matrix weights = rows;
  for (std::size_t i = 0; i < rows.values.size(); ++i) {
    weights.values[i] = std::isnan(rows.values[i]) ? 0 : 1;
    if (weights.values[i] == 0) values.values[i] = 0;
  }
  std::vector<Index> indices = count_to(rows.rows);
  const OwnedTiles queries(backend, values, indices, rows.columns);
  const OwnedTiles known(backend, weights, indices, rows.columns);
  const OwnedTiles matches(backend, rows.rows, 2);
  backend.run(MatchRows{
      .candidates = candidates, .queries = queries, .weights = known, .matches = matches});
  std::vector<float> memory;
  const PointTiles found = matches.download(memory);
  for (Index& r : indices)
    r = (static_cast<Index>(found(r, 0)) * PointTiles::size) + static_cast<Index>(found(r, 1));
  return indices;
}

}  // namespace syncline::detail
