#pragma once

// A parameterized SOM: Lagrange interpolation on a grid, within a window of nodes on each axis.

#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernels/manifold/normal_equations.hpp"

namespace syncline::detail {

/// Its coordinates go from -2 to 2, where products of their differences stay near 1.
struct PsomAxis {
  static constexpr double end = 2;

  int nodes = 0;
  int window = 0;
  Index stride = 0;  ///< In nodes.
  const double* places = nullptr;
  /// For each first node of a window, and each node in it: 1 over its differences to the others.
  const double* factors = nullptr;
  double centre = 0;  ///< Of the caller's coordinates.
  double scale = 1;

  [[nodiscard]] constexpr double own(double given) const { return (given - centre) / scale; }
  [[nodiscard]] constexpr double given(double own) const { return centre + (scale * own); }

  /// Writes the window's polynomials and their derivatives, and returns its first node. It divides
  /// by no difference, so a place on a node is like any other.
  SYNCLINE_HD int expand(double place, double* values, double* slopes) const {
    int cell = 0;
    for (int high = nodes - 1; high - cell > 1;) {
      const int middle = (cell + high) / 2;
      (places[middle] <= place ? cell : high) = middle;
    }
    const bool leans_up = window % 2 != 0 && 2 * place > places[cell] + places[cell + 1];
    const int first = std::clamp(cell - ((window - 1) / 2) + (leans_up ? 1 : 0), 0, nodes - window);
    double product = 1;
    double slope = 0;
    const auto extend = [&](int i) {
      slope = (slope * (place - places[first + i])) + product;
      product *= place - places[first + i];
    };
    for (int i = 0; i < window; extend(i++)) {
      values[i] = product;
      slopes[i] = slope;
    }
    product = 1;
    slope = 0;
    for (int i = window - 1; i >= 0; extend(i--)) {
      const double factor = factors[(Index{first} * window) + i];
      slopes[i] = factor * ((slopes[i] * product) + (values[i] * slope));
      values[i] *= factor * product;
    }
    return first;
  }
};

struct PsomGrid {
  static constexpr int block = 4;  ///< Components that are interpolated at once.
  static constexpr int max_window_sum = 128;

  int axis_count = 0;
  std::array<PsomAxis, max_manifold_axes> axes{};
  Index node_count = 0;
  Index components = 0;
  const double* nodes = nullptr;  ///< Rows, filled up to whole blocks.

  [[nodiscard]] constexpr Index row_size() const { return round_up(components, block); }
};

/// On the CPU it is a vector, which GCC would not make of so short a loop.
struct ComponentBlock {
#ifdef __CUDACC__
  std::array<double, PsomGrid::block> lanes;

  SYNCLINE_HD void add(double weight, const ComponentBlock& other) {
    for (int c = 0; c < PsomGrid::block; ++c) lanes[c] += weight * other.lanes[c];
  }
  SYNCLINE_HD static ComponentBlock from(const double* values) {
    return {{values[0], values[1], values[2], values[3]}};
  }
#else
  using Lanes
      [[gnu::vector_size(PsomGrid::block * sizeof(double)), gnu::aligned(8), gnu::may_alias]] =
          double;
  Lanes lanes;

  void add(double weight, const ComponentBlock& other) { lanes += weight * other.lanes; }
  static ComponentBlock from(const double* values) {
    return {*reinterpret_cast<const Lanes*>(values)};
  }
#endif

  SYNCLINE_HD double operator[](Index c) const { return lanes[c]; }
};

/// The grid's polynomials at one point.
class PsomBasis {
 public:
  using Block = ComponentBlock;
  /// The value, and then the derivative along each axis from the last to the first.
  using Jet = std::array<Block, max_manifold_axes + 1>;

  SYNCLINE_HD PsomBasis(const PsomGrid& grid, const ManifoldPoint& point) : grid_(grid) {
    for (int a = 0, used = 0; a < grid.axis_count; used += grid.axes[a++].window) {
      offsets_[a] = used;
      corner_ +=
          grid.axes[a].stride * grid.axes[a].expand(point[a], &values_[used], &slopes_[used]);
    }
  }

  [[nodiscard]] SYNCLINE_HD Jet interpolate(Index first_component) const {
    Jet jet;
    interpolate_on<1>(grid_.nodes + (corner_ * grid_.row_size()) + first_component, jet);
    return jet;
  }

 private:
  template <int Axes>
  SYNCLINE_HD void interpolate_on(const double* corner, Jet& jet) const {
    if (grid_.axis_count == Axes) {
      const std::array<Block, Axes + 1> found = contract<Axes>(corner);
      for (int k = 0; k <= Axes; ++k) jet[k] = found[k];
    } else if constexpr (Axes < max_manifold_axes) {
      interpolate_on<Axes + 1>(corner, jet);
    }
  }

  /// Sums the window's nodes over the last axes, one within another.
  template <int Axes>
  [[nodiscard]] SYNCLINE_HD std::array<Block, Axes + 1> contract(const double* corner) const {
    std::array<Block, Axes + 1> sums{};
    if constexpr (Axes == 0) {
      sums[0] = Block::from(corner);
    } else {
      const int a = grid_.axis_count - Axes;
      const Index stride = grid_.axes[a].stride * grid_.row_size();
      for (int i = offsets_[a]; i < offsets_[a] + grid_.axes[a].window; ++i, corner += stride) {
        const std::array<Block, Axes> inner = contract<Axes - 1>(corner);
        for (int k = 0; k < Axes; ++k) sums[k].add(values_[i], inner[k]);
        sums[Axes].add(slopes_[i], inner[0]);
      }
    }
    return sums;
  }

  const PsomGrid& grid_;
  Index corner_ = 0;
  std::array<int, max_manifold_axes> offsets_{};
  std::array<double, PsomGrid::max_window_sum> values_;
  std::array<double, PsomGrid::max_window_sum> slopes_;
};

/// The map at each row of `points`, or its Jacobian with a row for each component.
struct MapPsom {
  PsomGrid grid;
  Index point_count;
  const double* points;
  bool differentiates;
  double* results;

  [[nodiscard]] SYNCLINE_HD Index count() const { return point_count; }
  SYNCLINE_HD void operator()(Index p) const {
    const int axes = grid.axis_count;
    ManifoldPoint point{};
    for (int a = 0; a < axes; ++a) point[a] = grid.axes[a].own(points[(p * axes) + a]);
    const PsomBasis basis(grid, point);
    for (Index first = 0; first < grid.components; first += PsomGrid::block) {
      const PsomBasis::Jet jet = basis.interpolate(first);
      for (Index c = first; c < std::min(first + PsomGrid::block, grid.components); ++c) {
        const Index at = (p * grid.components) + c;
        if (!differentiates) results[at] = jet[0][c - first];
        for (int a = 0; differentiates && a < axes; ++a)
          results[(at * axes) + a] = jet[axes - a][c - first] / grid.axes[a].scale;
      }
    }
  }
};

/// Finds the point whose image is nearest to each target, in the components that are not NaN.
struct InvertPsom {
  static constexpr int most_steps = 60;

  PsomGrid grid;
  Index target_count;
  const double* targets;
  const double* weights;     ///< For each component.
  const double* tolerances;  ///< Likewise.
  const double* starts;      ///< May be null.
  double limit;              ///< Of the axes' own coordinates.
  int attempts;              ///< From nodes, after the given start.
  double* points;
  std::uint8_t* reached;

  [[nodiscard]] SYNCLINE_HD Index count() const { return target_count; }

  SYNCLINE_HD void operator()(Index t) const {
    const double* target = targets + (t * grid.components);
    Attempt best;
    // A descent can end in a fold or at a border, so ever farther nodes get a turn.
    double passed = -1;
    for (int k = starts != nullptr ? -1 : 0; k < attempts && !(best.worst <= 1); ++k) {
      const Attempt attempt = descend(target, k < 0 ? given_start(t) : next_node(target, passed));
      if (k > 0) passed *= 1.5;
      if (attempt.square < best.square || attempt.worst <= 1) best = attempt;
    }
    for (int a = 0; a < grid.axis_count; ++a)
      points[(t * grid.axis_count) + a] = grid.axes[a].given(best.point[a]);
    reached[t] = best.worst <= 1 ? 1 : 0;
  }

 private:
  struct Attempt {
    ManifoldPoint point{};
    double square = std::numeric_limits<double>::infinity();
    double worst = std::numeric_limits<double>::infinity();  ///< Miss, in tolerances.
  };

  [[nodiscard]] SYNCLINE_HD ManifoldPoint given_start(Index t) const {
    ManifoldPoint start{};
    for (int a = 0; a < grid.axis_count; ++a)
      start[a] = std::clamp(grid.axes[a].own(starts[(t * grid.axis_count) + a]), -limit, limit);
    return start;
  }

  /// The nearest that is farther than `passed`, which becomes its squared distance.
  SYNCLINE_HD ManifoldPoint next_node(const double* target, double& passed) const {
    double least = std::numeric_limits<double>::infinity();
    Index chosen = 0;
    for (Index n = 0; n < grid.node_count; ++n) {
      double square = 0;
      for (Index c = 0; c < grid.components; ++c) {
        const double miss = target[c] - grid.nodes[(n * grid.row_size()) + c];
        if (!std::isnan(miss)) square += weights[c] * miss * miss;
      }
      if (square >= least || square <= passed) continue;
      least = square;
      chosen = n;
    }
    passed = least;
    // A little towards the middle, since on a node a symmetric map has no slope to go by.
    ManifoldPoint point{};
    for (int a = 0; a < grid.axis_count; ++a) {
      const PsomAxis& axis = grid.axes[a];
      const double place = axis.places[chosen / axis.stride % axis.nodes];
      point[a] = place - (least > 0 ? std::copysign(0.02 / axis.nodes, place) : 0);
    }
    return point;
  }

  SYNCLINE_HD NormalEquations linearize(const double* target, Attempt& attempt) const {
    const PsomBasis basis(grid, attempt.point);
    NormalEquations equations{.axes = grid.axis_count};
    attempt.worst = 0;
    for (Index first = 0; first < grid.components; first += PsomGrid::block) {
      const Index end = std::min(first + PsomGrid::block, grid.components);
      Index c = first;
      while (c < end && std::isnan(target[c])) ++c;
      if (c == end) continue;
      const PsomBasis::Jet jet = basis.interpolate(first);
      for (; c < end; ++c) {
        if (std::isnan(target[c]) || weights[c] == 0) continue;
        const double miss = target[c] - jet[0][c - first];
        equations.add(weights[c], miss, [&](int a) { return jet[grid.axis_count - a][c - first]; });
        attempt.worst = std::max(attempt.worst, std::fabs(miss) / tolerances[c]);
      }
    }
    attempt.square = equations.square;
    for (int a = 0; a < grid.axis_count; ++a) {
      if (std::fabs(attempt.point[a]) >= limit && attempt.point[a] * equations.downhill[a] > 0)
        equations.hold(a);
    }
    return equations;
  }

  [[nodiscard]] SYNCLINE_HD Attempt descend(const double* target,
                                            const ManifoldPoint& start) const {
    Attempt now{.point = start};
    Attempt next = now;
    NormalEquations equations{.axes = grid.axis_count};
    double damping = 1e-2;
    double length = 1;
    for (int k = 0; k < most_steps; ++k) {
      const NormalEquations there = linearize(target, next);
      if (next.square < now.square) {
        // Where the target cannot be met, the last digits come slowly and mean little.
        const bool has_stalled = next.square > (1 - 1e-6) * now.square && damping < 1e-2;
        damping *= next.square < 0.25 * now.square ? 0.01 : 0.3;
        now = next;
        equations = there;
        if (has_stalled) break;
      } else {
        if (length < 1e-6) break;
        damping = std::max(10 * damping, 1e-4);
      }
      const ManifoldPoint step = equations.solve(damping);
      length = 0;
      for (int a = 0; a < grid.axis_count; ++a) {
        next.point[a] = std::clamp(now.point[a] + step[a], -limit, limit);
        length = std::max(length, std::fabs(step[a]));
      }
      if (length < 1e-11 && now.worst <= 1) break;
    }
    return now;
  }
};

}  // namespace syncline::detail
