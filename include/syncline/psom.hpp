#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "syncline/model.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
class PsomModel;
}

/// For each axis of a grid, its nodes' coordinates, rising.
using GridAxes = std::vector<std::vector<double>>;

SYNCLINE_API std::vector<double> even_nodes(int count, double low = 0, double high = 1);
/// Denser towards the two ends, which keeps a polynomial of high degree from ringing.
SYNCLINE_API std::vector<double> chebyshev_nodes(int count, double low = 0, double high = 1);
/// A row of coordinates for each node. The last axis changes fastest.
SYNCLINE_API Matrix grid_points(const GridAxes& axes);

struct PsomOptions {
  /// The nodes on each axis that a polynomial goes through. 2 is piecewise linear, and an odd
  /// number makes small jumps between nodes. If unset, it is all of them, but 6 where that would
  /// ring.
  std::optional<int> window{};
};

struct SomOptions {
  std::optional<int> window{};
  int epochs = 30;  ///< Of the batch SOM.
  /// Rounds of placing the samples on the map and refitting its nodes, after that. They are left
  /// out above 2,000 nodes.
  int refinements = 10;
  bool standardize = false;  ///< Whether each column counts in its own deviation.
  ProgressCallback progress{};
};

struct InversionOptions {
  std::vector<double>
      weights{};  ///< Of the squared misses where a target is out of reach. If empty, all 1.
  double tolerance = 1e-6;  ///< As a share of each component's range over the nodes.
  double margin = 0;        ///< How far it may leave the grid, as a share of each axis.
  int attempts = 8;         ///< The nodes to start from at most, the nearest first.
  Matrix start = Matrix();  ///< Coordinates to try first, for each row.
  ProgressCallback progress{};
};

/// A row for each target.
struct Inversion {
  Matrix coordinates;
  Matrix values;  ///< The map there, of the known components too.
  /// 0 where it found no point that meets the known components within the tolerance. It then has
  /// the nearest.
  std::vector<std::uint8_t> reached;
};

/// A parameterized self-organising map: a smooth manifold through a grid of nodes, in float64.
///
///     const syncline::GridAxes axes(3, syncline::even_nodes(5, -1, 1));
///     const syncline::PSOM map(context, axes, measure(syncline::grid_points(axes)));
class SYNCLINE_API PSOM : public Stored<PSOM> {
 public:
  /// `nodes` has a row for each of `grid_points(axes)`.
  PSOM(Context& context, const GridAxes& axes, const MatrixView& nodes,
       const PsomOptions& options = {});
  /// Finds the nodes by a self-organising map of scattered samples.
  static PSOM from_samples(Context& context, const GridAxes& axes, const MatrixView& samples,
                           const SomOptions& options = {});

  /// Outside the grid, the outermost polynomials go on.
  [[nodiscard]] Matrix map(const MatrixView& coordinates,
                           const ProgressCallback& progress = {}) const;
  /// For each point, a row with each component's derivatives along all axes.
  [[nodiscard]] Matrix jacobian(const MatrixView& coordinates,
                                const ProgressCallback& progress = {}) const;
  /// Finds where the map meets the components that are not NaN.
  [[nodiscard]] Inversion complete(const Matrix& partial,
                                   const InversionOptions& options = {}) const;

  [[nodiscard]] const GridAxes& axes() const;
  [[nodiscard]] const Matrix& nodes() const;
  /// The number of components.
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;

  [[nodiscard]] std::string to_bytes() const;
  static PSOM from_bytes(Context& context, std::string_view bytes);

 private:
  explicit PSOM(detail::Hidden<detail::PsomModel> model) : model_(std::move(model)) {}

  detail::Hidden<detail::PsomModel> model_;
};

}  // namespace syncline
