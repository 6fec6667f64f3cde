#include "host/grouping/dense/matrix_input.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "host/core/check.hpp"
#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {
namespace {

void require_square(const MatrixView& f, Index columns) {
  require(f.rows > 0 && columns > 0, "the matrix is empty: it has {} rows and {} columns", f.rows,
          columns);
  require(
      f.rows == columns,
      "the matrix is not square: it has {} rows and {} columns, but needs one of each per feature",
      f.rows, columns);
  require(f.rows <= max_dense_features, "the matrix has {} rows; the limit is {}", f.rows,
          max_dense_features);
  require(f.data != nullptr || f.columns == 0, "the matrix has no data");
  require(f.row_stride >= f.columns, "the matrix's row_stride is {}, less than its {} columns",
          f.row_stride, f.columns);
}

/// From each rank's part of them.
void combine(std::vector<Bounds>& rows, const Ranks& ranks) {
  if (ranks.count() == 1) return;
  std::vector<double> most;
  most.reserve(3 * rows.size());
  for (const Bounds& row : rows) {
    most.append_range(row.finite ? std::array{-row.low, row.high, 0.0} : std::array{0.0, 0.0, 1.0});
  }
  ranks.reduce(std::span(most), Reduction::most);
  for (std::size_t r = 0; r < rows.size(); ++r)
    rows[r] = {.low = -most[3 * r], .high = most[(3 * r) + 1], .finite = most[(3 * r) + 2] == 0};
}

}  // namespace

MatrixColumns take_columns(const MatrixView& f, const std::shared_ptr<const Ranks>& ranks) {
  require(ranks->count() == 1 ||
              ranks->agree_on(fmt::format("{} {}", f.rows, std::to_underlying(f.dtype))),
          "the ranks' parts of the matrix differ in their rows or in their type; each must have "
          "all rows of its own columns");
  MatrixView own = f;
  if (ranks->reduced(f.rows == f.columns ? 0 : 1) == 0) {
    require_square(f, f.columns);
    const Range share = even_share(f.columns, ranks->seat());
    own.data = static_cast<const std::byte*>(f.data) + (share.begin * size_of(f.dtype));
    own.columns = share.size();
  }
  MatrixColumns part{.view = own, .columns = Split(ranks, own.columns)};
  require_square(own, part.columns.total());
  part.columns.require_some_for_each("columns");
  return part;
}

std::vector<double> MatrixSource::row(Index r) const { return columns.ranks().join(own.row(r)); }

std::vector<double> MatrixSource::column(Index k) const {
  const Range held = columns.own();
  return columns.ranks().join(held.contains(k) ? own.column(k - held.begin)
                                               : std::vector<double>());
}

std::vector<double> MatrixSource::diagonal() const {
  return columns.ranks().join(own.part(columns.own()).diagonal());
}

void require_finite_row(const MatrixSource& f, Index row) {
  const std::vector<double> entries = f.row(row);
  for (Index column = 0; column < std::ssize(entries); ++column) {
    if (!std::isfinite(entries[column])) reject_not_finite(row, column, entries[column]);
  }
}

void reject_asymmetric_row(const MatrixSource& f, Index row, double tolerance) {
  const std::vector<double> entries = f.row(row);
  const std::vector<double> mirrored = f.column(row);
  const auto excess = [&](Index column) {
    const double a = entries[column];
    const double b = mirrored[column];
    return std::fabs(a - b) - (tolerance * std::max(std::fabs(a), std::fabs(b)));
  };
  Index worst = row + 1;
  for (Index column = worst; column < std::ssize(entries); ++column) {
    if (excess(column) > excess(worst)) worst = column;
  }
  reject_asymmetric(row, worst, entries[worst], mirrored[worst]);
}

Normalized normalize(const MatrixSource& f, double separation) {
  Backend& backend = f.own.holder();
  const Index size = f.columns.total();
  Normalized result{.matrix = OwnedMatrix(backend, size, DType::float32, f.columns.own())};
  const auto convert = [&](const Scaling& scaling) {
    result.scale = scaling.factor;
    return backend_output<Bounds>(backend, size, [&](Bounds* bounds) {
      backend.run(NormalizeRows{.source = f.own.view(),
                                .first_column = f.columns.own().begin,
                                .separation = separation,
                                .floor = scaling.floor,
                                .factor = scaling.factor,
                                .target = result.matrix.data<float>(),
                                .target_stride = result.matrix.view().stride,
                                .bounds = bounds});
    });
  };

  std::vector<Bounds> rows = convert({});
  combine(rows, f.columns.ranks());
  Bounds all;
  for (Index row = 0; row < size; ++row) {
    if (!rows[row].finite) require_finite_row(f, row);
    require(rows[row].finite, "row {} of the matrix overflows when the separation is subtracted",
            row);
    all.include(rows[row]);
  }
  if (in_safe_range(all.magnitude(), all.high)) return result;

  const Scaling scaling = choose_scaling(all);
  for (Index row = 0; row < size; ++row) scaling.require_holds(row, rows[row].high);
  convert(scaling);
  return result;
}

}  // namespace syncline::detail
