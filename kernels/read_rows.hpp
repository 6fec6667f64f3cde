#pragma once

#include <cstdint>

#include "kernels/dtype.hpp"
#include "kernels/portable.hpp"

namespace syncline::detail {

/// Copies rows of any element type to rows of `T` without gaps, as `(row - centre) * factor`.
template <class T>
struct ReadRows {
  MatrixView source;
  Index rows = source.rows;
  const std::int32_t* indices = nullptr;  ///< Of the rows to read. If null, the first ones.
  const double* centre = nullptr;         ///< If null, 0.
  double factor = 1;
  T* target;

  [[nodiscard]] SYNCLINE_HD Index count() const { return rows; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i) const {
    const Index first = (indices != nullptr ? indices[i] : i) * source.row_stride;
    const Index columns = source.columns;
    T* __restrict row = target + (i * columns);
    visit_elements(source.dtype, source.data, [&](const auto* all) {
      for (Index k = team.lane; k < columns; k += Team::size) {
        const double middle = centre != nullptr ? centre[k] : 0;
        row[k] = static_cast<T>((to_double(all[first + k]) - middle) * factor);
      }
    });
  }
};

}  // namespace syncline::detail
