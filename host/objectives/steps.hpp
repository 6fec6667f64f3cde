#pragma once

#include <vector>

#include "kernels/portable.hpp"
#include "syncline/dmp.hpp"

namespace syncline::detail {

/// Demonstrations as the steps between their samples.
///
/// A step's misfit is |dq + dt grad f|^2 / dt, so that no rate of sampling counts for more. The
/// gradient is taken at its middle, where noise in the two samples does not correlate with dq.
class Steps {
 public:
  /// Throws unless they are valid, and have `needed_axes` if that is not 0.
  explicit Steps(const std::vector<Demonstration>& demonstrations, Index needed_axes = 0);

  /// Up to `limit` positions, at even distances along the paths.
  [[nodiscard]] Matrix along_paths(Index limit) const;
  [[nodiscard]] Index count() const { return shown.back().steps.end; }

  struct Shown {
    Range steps;
    double squares = 0;  ///< Its misfit to a cost of 0.
  };

  Index axes;
  std::vector<Shown> shown;
  std::vector<double> points;  ///< For each step its middle, and then the root of dt.
  std::vector<double> pushes;  ///< For each step, -dq over the root of dt.
  /// A demonstration's distance times its speed, on average. Unlike its squares, that does not grow
  /// with noise or with a wait at the end. It is 1 if nothing moves.
  double motion = 0;

 private:
  void add(const Demonstration& demonstration);

  std::vector<double> first_position_;
};

}  // namespace syncline::detail
