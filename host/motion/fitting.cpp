// The path is linear in the weights, so least squares on the path itself finds them. Within a cell,
// a path is the cubic that the positions and velocities at the two ends give. So the samples reduce
// to a 4 x 4 matrix for each cell, and the rest costs nothing per sample.

#include "host/motion/fitting.hpp"

#include <numbers>

#include "host/algebra/table.hpp"
#include "host/core/check.hpp"
#include "host/motion/local_regression.hpp"
#include "host/motion/recordings.hpp"

namespace syncline::detail {
namespace {

using Four = std::array<double, 4>;

Block block_of(Matrix& matrix) {
  return Block{.data = matrix.values.data(), .rows = matrix.columns, .columns = matrix.rows}
      .transposed();
}

/// The squared error of a path, in its states at the ends of the cells.
class PathError {
 public:
  PathError(const Spring& spring, const std::vector<Recording>& recordings)
      : cells_(spring.cells()),
        products_(cells_),
        data_(make_matrix(2 * (cells_ + 1), recordings.front().offsets.columns)) {
    for (const Recording& own : recordings) {
      for (Index i = 0; i < own.offsets.rows; ++i) {
        const double u = own.times[i];
        add_sample(spring.rhythmic ? u - std::floor(u) : u, own.shares[i],
                   &own.offsets.values[i * data_.columns]);
      }
    }
    // This hardly damps what the bases can show, but bridges the gaps between samples smoothly.
    const double quickest = 4 * std::numbers::pi * spring.spans();
    add_bending(1 / std::pow(quickest, 4));
  }

  /// The quadratic term's matrix, times the columns.
  [[nodiscard]] Matrix times(const Matrix& paths) const {
    Matrix result = make_matrix(paths.rows, paths.columns);
    for (Index cell = 0; cell < cells_; ++cell) {
      for (Index a = 0; a < 4; ++a) {
        const Four row = products_[cell][a];
        const double* const x = &paths.values[2 * cell * paths.columns];
        double* const target = &result((2 * cell) + a, 0);
        const Index n = paths.columns;
#pragma omp simd
        for (Index c = 0; c < n; ++c) {
          target[c] += (row[0] * x[c]) + (row[1] * x[n + c]) + (row[2] * x[(2 * n) + c]) +
                       (row[3] * x[(3 * n) + c]);
        }
      }
    }
    return result;
  }

  /// The linear term, for each channel.
  [[nodiscard]] Matrix& data() { return data_; }

 private:
  void add_sample(double u, double share, const double* values) {
    const auto count = static_cast<double>(cells_);
    const Index cell = std::min(static_cast<Index>(u * count), cells_ - 1);
    const double t = (u * count) - static_cast<double>(cell);
    const double r = 1 - t;
    const Four hermite{r * r * (1 + (2 * t)), t * r * r / count, t * t * (1 + (2 * r)),
                       -t * t * r / count};
    for (Index a = 0; a < 4; ++a) {
      const double weight = share * hermite[a];
      for (Index b = 0; b < 4; ++b) products_[cell][a][b] += weight * hermite[b];
      for (Index c = 0; c < data_.columns; ++c) data_((2 * cell) + a, c) += weight * values[c];
    }
  }

  /// Adds the integral of the squared acceleration.
  void add_bending(double weight) {
    constexpr std::array<Four, 4> beam{
        {{12, 6, -12, 6}, {6, 4, -6, 2}, {-12, -6, 12, -6}, {6, 2, -6, 4}}};
    const double h = 1 / static_cast<double>(cells_);
    const Four units{1, h, 1, h};
    for (auto& product : products_) {
      for (Index a = 0; a < 4; ++a) {
        for (Index b = 0; b < 4; ++b)
          product[a][b] += weight / (h * h * h) * units[a] * units[b] * beam[a][b];
      }
    }
  }

  Index cells_;
  std::vector<std::array<Four, 4>> products_;
  Matrix data_;
};

/// Makes each basis's response the cycle that it settles on.
void close_cycles(Matrix& responses, Index bases) {
  const Index end = responses.rows - 2;
  const double a = 1 - responses(end, bases);
  const double b = -responses(end, bases + 1);
  const double c = -responses(end + 1, bases);
  const double d = 1 - responses(end + 1, bases + 1);
  const double determinant = (a * d) - (b * c);
  for (Index basis = 0; basis < bases; ++basis) {
    const double x = ((d * responses(end, basis)) - (b * responses(end + 1, basis))) / determinant;
    const double v = ((a * responses(end + 1, basis)) - (c * responses(end, basis))) / determinant;
    for (Index row = 0; row < responses.rows; ++row)
      responses(row, basis) += (x * responses(row, bases)) + (v * responses(row, bases + 1));
  }
}

/// Finds weights for paths. Its matrices of weights have one more row: the start's offset.
class PathSolver {
 public:
  PathSolver(const Algebra& algebra, const Spring& spring, const PathError& error)
      : algebra_(algebra), bases_(spring.bases), stored_(spring_responses(spring)) {
    if (spring.rhythmic) close_cycles(stored_, bases_);
    Matrix weighted = error.times(stored_);
    gram_ = algebra.product(responses().transposed(), block_of(weighted));
    if (!algebra.factorize(factor(), algebra.download(factor().diagonal()).values)) {
      reject("the demonstrations have too few samples for {} bases; use fewer bases", bases_);
    }
  }

  /// Those that bring the paths nearest to the data, from the starts that the last row holds.
  void solve(Matrix& data, Matrix& weights) const {
    const OwnedBlock found =
        algebra_.product(responses().some_columns(own()).transposed(), block_of(data));
    algebra_.multiply({.left = gram_.part(own(), start()),
                       .right = block_of(weights).some_rows(start()),
                       .result = found,
                       .factor = -1,
                       .kept = 1});
    algebra_.solve_both(factor(), found);
    algebra_.combine({.target = block_of(weights).some_rows(own()), .source = found});
  }

  /// Changes the paths as little as it takes for them to end at rest at the goal.
  void bring_to_rest(Matrix& weights) const {
    const Block ends = responses().some_rows({.begin = stored_.rows - 2, .end = stored_.rows});
    const OwnedBlock remedies = algebra_.copy(ends.some_columns(own()).transposed());
    algebra_.solve_both(factor(), remedies);
    const OwnedBlock effects = algebra_.product(ends.some_columns(own()), remedies);
    const OwnedBlock misses = algebra_.product(ends, block_of(weights));
    require(algebra_.factorize(effects, std::array{0.0, 0.0}).has_value(),
            "the bases cannot bring the movement to rest; use fewer");
    algebra_.solve_both(effects, misses);
    algebra_.multiply({.left = remedies,
                       .right = misses,
                       .result = block_of(weights).some_rows(own()),
                       .factor = -1,
                       .kept = 1});
  }

  [[nodiscard]] Matrix paths(Matrix& weights) const {
    return algebra_.download(algebra_.product(responses(), block_of(weights)));
  }

 private:
  [[nodiscard]] Range own() const { return {.begin = 0, .end = bases_}; }
  [[nodiscard]] Range start() const { return {.begin = bases_, .end = bases_ + 1}; }
  [[nodiscard]] Block factor() const { return gram_.part(own(), own()); }
  [[nodiscard]] Block responses() const {
    return all_.some_columns({.begin = 0, .end = bases_ + 1});
  }

  const Algebra& algebra_;
  Index bases_;
  Matrix stored_;
  Block all_ = block_of(stored_);
  OwnedBlock gram_;
};

/// The share of the way that the paths have gone, less 1, as one more path.
Matrix pace_of(const Matrix& paths) {
  double largest = 0;
  for (const double value : paths.values) largest = std::max(largest, std::abs(value));
  const auto length = [&](Index row, Index earlier) {
    double square = 0;
    for (Index c = 0; c < paths.columns; ++c) {
      const double step = (paths(row, c) - (earlier < 0 ? 0 : paths(earlier, c))) / largest;
      square += step * step;
    }
    return std::sqrt(square);
  };
  Matrix pace{.rows = paths.rows, .columns = 1};
  for (Index row = 2; row < paths.rows; row += 2) {
    // Where nothing moves, it is the pace of the least jerk.
    const double u = static_cast<double>(row) / static_cast<double>(paths.rows - 2);
    pace(row, 0) = largest > 0 ? pace(row - 2, 0) + length(row, row - 2) : least_jerk(u);
    pace(row + 1, 0) = largest > 0 ? length(row + 1, -1) : 30 * std::pow(u * (1 - u), 2);
  }
  const double whole = pace(paths.rows - 2, 0);
  for (Index row = 0; row < paths.rows; ++row)
    pace(row, 0) = (pace(row, 0) / whole) - (row % 2 == 0 ? 1 : 0);
  return pace;
}

}  // namespace

Primitive fit_primitive(const Algebra& algebra, const std::vector<Demonstration>& demonstrations,
                        const DmpOptions& options) {
  const Spring spring{
      .bases = options.bases, .rhythmic = options.rhythmic, .stiffness = options.stiffness};
  spring.check();
  Primitive own{.spring = spring, .approach = std::vector<double>(spring.bases)};
  const std::vector<Recording> recordings = prepare_recordings(demonstrations, options.period, own);
  PathError error(spring, recordings);
  const PathSolver solver(algebra, spring, error);

  const Index bases = spring.bases;
  Matrix weights = make_matrix(bases + 1, own.channels());
  for (Index c = 0; c < own.channels() && !spring.rhythmic; ++c)
    weights(bases, c) = own.start[c] - own.goal[c];
  if (options.regression == DmpRegression::global) {
    solver.solve(error.data(), weights);
  } else {
    std::ranges::copy(regress_locally(spring, recordings).values, weights.values.begin());
  }
  if (!spring.rhythmic) solver.bring_to_rest(weights);
  const Matrix paths = solver.paths(weights);

  if (spring.rhythmic) {
    for (Index c = 0; c < own.channels(); ++c) {
      own.start[c] = own.goal[c] + paths(0, c);
      own.start_velocity[c] = paths(1, c);
    }
  } else {
    Matrix pace = error.times(pace_of(paths));
    Matrix approach{.rows = bases + 1, .columns = 1};
    approach(bases, 0) = -1;
    solver.solve(pace, approach);
    solver.bring_to_rest(approach);
    std::copy_n(approach.values.begin(), bases, own.approach.begin());
  }
  own.weights = make_matrix(bases, own.channels());
  for (Index b = 0; b < bases; ++b) {
    for (Index c = 0; c < own.channels(); ++c)
      own.weights(b, c) = weights(b, c) + (weights(bases, c) * own.approach[b]);
  }
  require_filled(own.weights, "the fit overflows: the table of weights");
  return own;
}

}  // namespace syncline::detail
