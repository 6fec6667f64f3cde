#pragma once

#include <memory>

#include "host/manifold/rows.hpp"
#include "syncline/psom.hpp"

namespace syncline::detail {

/// Throws unless the axes make a grid. Returns the number of its nodes.
Index count_nodes(const GridAxes& axes);
/// For each axis. Throws if they are too wide.
std::vector<int> choose_windows(const GridAxes& axes, std::optional<int> window);

/// A grid's nodes on a back end, which it keeps alive.
class PsomModel {
 public:
  PsomModel(std::shared_ptr<Backend> backend, GridAxes axes, std::vector<int> windows,
            Matrix nodes);

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const GridAxes& axes() const { return axes_; }
  [[nodiscard]] const std::vector<int>& windows() const { return windows_; }
  [[nodiscard]] const Matrix& nodes() const { return nodes_; }

  [[nodiscard]] Matrix map(Algebra& algebra, const Matrix& points, bool differentiates) const;
  [[nodiscard]] Inversion invert(Algebra& algebra, const Matrix& partial,
                                 const InversionOptions& options) const;

 private:
  /// Without the values.
  [[nodiscard]] Inversion search(Algebra& algebra, const Matrix& partial,
                                 const InversionOptions& options) const;
  [[nodiscard]] Index batch_rows(Index work) const;

  std::shared_ptr<Backend> backend_;
  GridAxes axes_;
  std::vector<int> windows_;
  Matrix nodes_;
  std::vector<double> ranges_;  ///< Of each component, or its magnitude if it is constant.
  PsomGrid grid_;
  std::vector<Buffer<double>> arrays_;  ///< That the grid points to.
};

/// Nodes for scattered samples. `host` is an algebra on the CPU.
Matrix organize_nodes(Algebra& algebra, const Algebra& host,
                      const std::shared_ptr<Backend>& backend, const GridAxes& axes,
                      const Matrix& samples, const SomOptions& options);

}  // namespace syncline::detail
