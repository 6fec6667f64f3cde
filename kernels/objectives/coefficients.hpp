#pragma once

// Each task's coefficients, for a given dictionary.

#include <cmath>
#include <cstdint>

#include "kernels/objectives/reductions.hpp"

namespace syncline::detail {

inline constexpr int max_primitives = 64;

/// Minimises a'(M + ridge) a - 2 a'm, where M = D'GD and m = D'b. Sparse coefficients are
/// non-negative, and pay for their sum too. Each block has a row for each task.
struct SolveCoefficients {
  /// Of M's trace. With a ridge so small, the solution is that of the least norm.
  static constexpr double least_ridge = 1e-11;

  Block products;
  Block pulls;
  double ridge;
  bool sparse = false;
  double sparsity = 0;
  const std::uint8_t* least_norm = nullptr;  ///< Marks tasks that are fitted without the ridge.
  Block coefficients;
  Block moments;  ///< The lower triangle of the expected a a', where the ridge is the noise.
  Block losses;   ///< The minimum, and the cost of its uncertainty.

  [[nodiscard]] SYNCLINE_HD Index count() const { return products.rows; }

  SYNCLINE_HD void operator()(Index i) const {
    Task task{.all = *this, .i = i, .order = static_cast<int>(pulls.columns), .ridge = ridge};
    if (least_norm != nullptr && least_norm[i] != 0) {
      double trace = 0;
      for (int k = 0; k < task.order; ++k) trace += products(i, pair_place(k, k));
      if (trace > 0) task.ridge = least_ridge * trace;
    }
    task.price = sparse ? sparsity * task.ridge : 0;
    if (sparse) task.solve_within_bounds();
    const double uncertainty = task.factorize(0);
    if (!sparse) task.solve(0);
    double loss = task.ridge * uncertainty;
    for (int k = 0; k < task.order; ++k) loss -= task.a(k) * task.pull(k);
    losses(i, 0) = loss;
    task.find_moments();
  }

 private:
  /// It keeps Cholesky's factor where the moments go, with the reciprocals of its diagonal.
  struct Task {
    using Set = std::uint64_t;

    const SolveCoefficients& all;  // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members)
    Index i;
    int order;
    double ridge;
    double price = 0;

    SYNCLINE_HD static Set only(int k) { return Set{1} << static_cast<unsigned>(k); }
    SYNCLINE_HD static bool has(Set set, int k) { return (set & only(k)) != 0; }

    [[nodiscard]] SYNCLINE_HD double& a(int k) const { return all.coefficients(i, k); }
    [[nodiscard]] SYNCLINE_HD double pull(int k) const { return all.pulls(i, k) - price; }
    [[nodiscard]] SYNCLINE_HD double product(int k, int l) const {
      return all.products(i, k > l ? pair_place(k, l) : pair_place(l, k));
    }
    [[nodiscard]] SYNCLINE_HD double& factor(int k, int l) const {
      return all.moments(i, pair_place(k, l));
    }

    /// Of the coefficients that are not held at 0. Returns log |1 + M / ridge|.
    // NOLINTNEXTLINE(modernize-use-nodiscard)
    SYNCLINE_HD double factorize(Set held) const {
      double logarithm = 0;
      for (int k = 0; k < order; ++k) {
        for (int l = 0; l <= k; ++l) {
          double sum = has(held, k) || has(held, l) ? 0 : product(k, l);
          for (int j = 0; j < l; ++j) sum -= factor(k, j) * factor(l, j);
          if (l < k) {
            factor(k, l) = sum * factor(l, l);
          } else {
            const double pivot = std::fmax(sum + ridge, ridge);
            factor(k, k) = 1 / std::sqrt(pivot);
            logarithm += std::log(pivot / ridge);
          }
        }
      }
      return logarithm;
    }

    SYNCLINE_HD void solve(Set held) const {
      for (int k = 0; k < order; ++k) {
        double sum = has(held, k) ? 0 : pull(k);
        for (int j = 0; j < k; ++j) sum -= factor(k, j) * a(j);
        a(k) = sum * factor(k, k);
      }
      for (int k = order - 1; k >= 0; --k) {
        double sum = a(k);
        for (int j = k + 1; j < order; ++j) sum -= factor(j, k) * a(j);
        a(k) = sum * factor(k, k);
      }
    }

    [[nodiscard]] SYNCLINE_HD bool is_misplaced(Set held, int k) const {
      if (!has(held, k)) return a(k) < 0;
      double downhill = pull(k);
      for (int l = 0; l < order; ++l) downhill -= product(k, l) * a(l);
      return downhill > 0;
    }

    /// Block principal pivoting: it swaps all misplaced coefficients while they grow fewer, and
    /// else the last one, which cannot cycle but by rounding.
    SYNCLINE_HD void solve_within_bounds() const {
      Set held = 0;
      int fewest = order + 1;
      for (int round = 0; round < 100 * order; ++round) {
        factorize(held);
        solve(held);
        Set misplaced = 0;
        Set last = 0;
        int number = 0;
        for (int k = 0; k < order; ++k) {
          if (!is_misplaced(held, k)) continue;
          misplaced |= last = only(k);
          ++number;
        }
        if (number == 0) break;
        held ^= number < fewest ? misplaced : last;
        fewest = std::min(fewest, number);
      }
      for (int k = 0; k < order; ++k) a(k) = a(k) > 0 ? a(k) : 0;
    }

    /// Inverts the factor and squares it, each in an order that overwrites nothing still needed.
    SYNCLINE_HD void find_moments() const {
      for (int k = 1; k < order; ++k) {
        for (int l = 0; l < k; ++l) {
          double sum = 0;
          for (int j = l; j < k; ++j) sum += factor(k, j) * factor(j, l);
          factor(k, l) = -sum * factor(k, k);
        }
      }
      for (int k = 0; k < order; ++k) {
        for (int l = 0; l <= k; ++l) {
          double sum = 0;
          for (int j = k; j < order; ++j) sum += factor(j, k) * factor(j, l);
          factor(k, l) = (ridge * sum) + (a(k) * a(l));
        }
      }
    }
  };
};

}  // namespace syncline::detail
