#pragma once

// Small jobs on the rows of matrices on the host.

#include <span>
#include <string_view>
#include <vector>

#include "host/algebra/table.hpp"
#include "kernels/manifold/kernels.hpp"

namespace syncline::detail {

/// Throws as `Table` does.
Matrix read_matrix(const Algebra& algebra, const MatrixView& view, std::string_view name,
                   Index columns = 0);
/// Throws unless it has these columns, and only NaN and finite entries.
void require_partial(const Matrix& partial, Index columns, std::string_view name);

Matrix select_rows(const Matrix& matrix, std::span<const Index> rows);
/// The reverse.
void place_rows(const Matrix& source, std::span<const Index> rows, Matrix& target);
Matrix slice_rows(const Matrix& matrix, Range rows);
std::vector<double> column_of(const Matrix& matrix, Index column);
std::vector<Index> count_to(Index count);
/// Up to `count` of the indices below `size`, rising. The same sizes give the same ones.
std::vector<Index> sample_rows(Index size, Index count);

/// Within a range where squares, and a quartic's squares of those, stay finite.
inline float narrowed(double value) { return static_cast<float>(std::clamp(value, -1e8, 1e8)); }

/// Tiles on a back end, with their memory.
class OwnedTiles : public PointTiles {
 public:
  OwnedTiles() = default;
  /// Leaves them uninitialised.
  OwnedTiles(Backend& backend, Index own_points, Index own_width, Index layers = 1);
  /// These rows, with zeros up to the width.
  OwnedTiles(Backend& backend, const Matrix& matrix, std::span<const Index> rows, Index own_width);

  /// All layers, in memory that the result points to.
  [[nodiscard]] PointTiles download(std::vector<float>& memory) const;

 private:
  Buffer<float> values_;
};

/// The nearest candidate to each row, in the components that are not NaN.
std::vector<Index> match_rows(Backend& backend, const PointTiles& candidates, const Matrix& rows);

}  // namespace syncline::detail
