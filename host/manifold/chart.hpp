#pragma once

#include <span>
#include <vector>

#include "syncline/array.hpp"

namespace syncline::detail {

/// The way from the caller's latent coordinates to those in which the kernel measures distances. A
/// periodic axis becomes a circle there, and so the kernels know nothing of periods.
struct Chart {
  struct Axis {
    double period = 0;  ///< 0 if it has none.
    bool is_fixed = false;
    double origin = 0;
    double scale = 1;  ///< Bandwidths per unit.
    double largest_scale = 1e100;

    [[nodiscard]] bool learns_scale() const { return is_fixed || period > 0; }
  };

  std::vector<Axis> axes;

  [[nodiscard]] Index size() const { return std::ssize(axes); }
  [[nodiscard]] Matrix embed(const Matrix& latent) const;
  /// From derivatives by the kernel's coordinates to those by the caller's. Each row has one or
  /// more sets of them.
  [[nodiscard]] Matrix pull_back(const Matrix& latent, const Matrix& slopes) const;
  /// The same for the logarithm of each axis's scale, summed over the rows.
  [[nodiscard]] std::vector<double> scale_slopes(const Matrix& embedded,
                                                 const Matrix& slopes) const;
  /// Brings the periodic coordinates into their first period.
  void wrap(Matrix& latent) const;
};

/// Latent points with their chart.
struct Layout {
  Chart chart;
  Matrix latent;

  [[nodiscard]] Matrix embed() const { return chart.embed(latent); }
  /// Draws the points apart along an axis.
  void stretch(Index axis, double factor);
};

}  // namespace syncline::detail
