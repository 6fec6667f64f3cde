#pragma once

// The value of a kernel function for pairs of rows, and its derivatives.

#include <array>
#include <cstdint>

#include "kernels/algebra/block.hpp"
#include "kernels/lanes.hpp"
#include "syncline/kernel.hpp"

namespace syncline::detail {

/// A factor is a function of one sum over the inputs, of a term for each over its squared length.
struct Factor {
  KernelKind kind;
  double shape;
  double order;
};

/// A sum of products of factors, on a back end.
struct Covariance {
  const Factor* factors;
  const double* weights;          ///< For each factor and input: 1 / length^2.
  const std::uint32_t* products;  ///< Each with a bit for its factors.
  int factor_count;
  int product_count;
  Index inputs;

  /// Derivatives come by the logarithms of each factor's lengths, and then of its shape.
  [[nodiscard]] constexpr Index slots() const { return factor_count * (inputs + 1); }
};

/// The kernel between some stored rows of `a` and one row of `b`.
template <class Lanes, class Team>
class PairLanes {
 public:
  using Pack = typename Lanes::Pack;

  SYNCLINE_HD PairLanes(const Covariance& kernel, const Block& a, LaneRows<Lanes, Team> rows,
                        const Block& b, Index other)
      : kernel_(kernel), a_(a), b_(b), rows_(rows), lanes_(rows.lanes), other_(other) {}

  SYNCLINE_HD void evaluate(Pack& total) {
    for (int f = 0; f < kernel_.factor_count; ++f) evaluate_factor(f);
    lanes_.each([&](int l) { total[l] = 0; });
    for (int p = 0; p < kernel_.product_count; ++p) add_product(kernel_.products[p], total);
  }

  /// Adds the derivatives of the weighted sum of the pairs. The whole team must call it.
  SYNCLINE_HD void add_gradient(const Team& team, const Pack& weights, double* slots, Index step) {
    for (int f = 0; f < kernel_.factor_count; ++f) evaluate_factor(f);
    const auto add = [&](Index slot, double share) {
      const double sum = team_sum(team, share);
      if (team.lane == 0) slots[slot * step] += sum;
    };
    for (int f = 0; f < kernel_.factor_count; ++f) {
      const Factor factor = kernel_.factors[f];
      const Index first = f * (kernel_.inputs + 1);
      Pack pull;
      Pack terms;
      lanes_.each([&](int l) { pull[l] = 0; });
      for (int p = 0; p < kernel_.product_count; ++p) {
        if ((kernel_.products[p] >> f & 1U) != 0)
          add_product(kernel_.products[p] & ~(1U << f), pull);
      }
      lanes_.each([&](int l) { pull[l] *= weights[l]; });
      if (shape_derivative(f, terms)) add(first + kernel_.inputs, lanes_.dot(pull, terms));
      if (factor.kind == KernelKind::constant) continue;

      lanes_.each([&](int l) { pull[l] *= slopes_[f][l]; });
      for (Index k = 0; k < kernel_.inputs; ++k) {
        if (weight(f, k) == 0) continue;
        use_terms(factor, k, [&](int l, double term) { terms[l] = term; });
        add(first + k, -2 * weight(f, k) * lanes_.dot(pull, terms));
      }
    }
  }

 private:
  [[nodiscard]] SYNCLINE_HD double weight(int f, Index k) const {
    return kernel_.weights[(f * kernel_.inputs) + k];
  }

  /// Calls `use(l, term)` for input `k`. Distances come from differences, which keep their
  /// precision.
  template <class Use>
  SYNCLINE_HD void use_terms(const Factor& factor, Index k, const Use& use) const {
    const double* own = a_.data + (k * a_.column_step);
    const double other = b_(other_, k);
    if (factor.kind == KernelKind::polynomial) {
      lanes_.each([&](int l) { use(l, own[rows_[l]] * other); });
    } else if (factor.kind == KernelKind::periodic) {
      Pack sine;
      lanes_.each([&](int l) { sine[l] = (own[rows_[l]] - other) / (2 * factor.shape); });
      lanes_.sin_turns(sine);
      lanes_.each([&](int l) { use(l, sine[l] * sine[l]); });
    } else {
      lanes_.each([&](int l) { use(l, (own[rows_[l]] - other) * (own[rows_[l]] - other)); });
    }
  }

  SYNCLINE_HD void sum_inputs(int f, Pack& sum) const {
    lanes_.each([&](int l) { sum[l] = 0; });
    for (Index k = 0; k < kernel_.inputs; ++k) {
      const double own = weight(f, k);
      if (own != 0)
        use_terms(kernel_.factors[f], k, [&](int l, double term) { sum[l] += own * term; });
    }
  }

  /// Finds its value, and its slope by the sum.
  SYNCLINE_HD void evaluate_factor(int f) {
    const KernelKind kind = kernel_.factors[f].kind;
    const double shape = kernel_.factors[f].shape;
    Pack& value = values_[f];
    Pack& slope = slopes_[f];
    if (kind == KernelKind::constant) {
      lanes_.each([&](int l) { value[l] = shape; });
      return;
    }
    Pack sum;
    sum_inputs(f, sum);
    if (kind == KernelKind::matern) {
      matern(kernel_.factors[f].order, sum, value, slope);
    } else if (kind == KernelKind::rational_quadratic) {
      lanes_.each([&](int l) { value[l] = sum[l] *= 0.5 / shape; });
      lanes_.log1p(value);
      lanes_.each([&](int l) { value[l] *= -shape; });
      lanes_.exp(value);
      lanes_.each([&](int l) { slope[l] = -0.5 * value[l] / (1 + sum[l]); });
    } else if (kind == KernelKind::polynomial) {
      const double degree = kernel_.factors[f].order;
      lanes_.each([&](int l) { value[l] = 1; });
      for (int i = 1; i < degree; ++i) lanes_.each([&](int l) { value[l] *= sum[l] + shape; });
      lanes_.each([&](int l) {
        slope[l] = degree * value[l];
        value[l] *= sum[l] + shape;
      });
    } else {
      const double rate = kind == KernelKind::periodic ? -2 : -0.5;
      lanes_.each([&](int l) { value[l] = rate * sum[l]; });
      lanes_.exp(value);
      lanes_.each([&](int l) { slope[l] = rate * value[l]; });
    }
  }

  SYNCLINE_HD void matern(double order, Pack& sum, Pack& value, Pack& slope) const {
    constexpr double far = 1e6;
    lanes_.each([&](int l) {
      sum[l] = std::sqrt(2 * order * (sum[l] < far ? sum[l] : far));
      value[l] = -sum[l];
    });
    lanes_.exp(value);
    if (order < 1) {
      // At a distance of 0 the slope is infinite, but every term is 0.
      lanes_.each([&](int l) { slope[l] = -0.5 * value[l] / (sum[l] + 1e-150); });
    } else if (order < 2) {
      lanes_.each([&](int l) {
        slope[l] = -1.5 * value[l];
        value[l] *= 1 + sum[l];
      });
    } else {
      lanes_.each([&](int l) {
        slope[l] = -5.0 / 6 * (1 + sum[l]) * value[l];
        value[l] *= 1 + sum[l] + (sum[l] * sum[l] * (1.0 / 3));
      });
    }
  }

  /// By its logarithm. Returns whether the factor has a shape.
  SYNCLINE_HD bool shape_derivative(int f, Pack& result) const {
    const KernelKind kind = kernel_.factors[f].kind;
    const double shape = kernel_.factors[f].shape;
    Pack other;
    if (kind == KernelKind::constant) {
      lanes_.each([&](int l) { result[l] = shape; });
    } else if (kind == KernelKind::polynomial) {
      lanes_.each([&](int l) { result[l] = shape * slopes_[f][l]; });
    } else if (kind == KernelKind::rational_quadratic) {
      sum_inputs(f, other);
      lanes_.each([&](int l) { result[l] = other[l] *= 0.5 / shape; });
      lanes_.log1p(result);
      lanes_.each([&](int l) {
        result[l] = shape * values_[f][l] * ((other[l] / (1 + other[l])) - result[l]);
      });
    } else if (kind == KernelKind::periodic) {
      lanes_.each([&](int l) { result[l] = 0; });
      for (Index k = 0; k < kernel_.inputs; ++k) {
        const auto turns = [&](int l) { return (a_(rows_[l], k) - b_(other_, k)) / shape; };
        lanes_.each([&](int l) { other[l] = turns(l); });
        lanes_.sin_turns(other);
        const double own = -std::numbers::pi * weight(f, k);
        lanes_.each([&](int l) { result[l] += own * turns(l) * other[l] * slopes_[f][l]; });
      }
    }
    return kind != KernelKind::gaussian && kind != KernelKind::matern;
  }

  SYNCLINE_HD void add_product(std::uint32_t factors, Pack& total) const {
    Pack product;
    lanes_.each([&](int l) { product[l] = 1; });
    for (int f = 0; f < kernel_.factor_count; ++f) {
      if ((factors >> f & 1U) != 0) lanes_.each([&](int l) { product[l] *= values_[f][l]; });
    }
    lanes_.each([&](int l) { total[l] += product[l]; });
  }

  Covariance kernel_;
  Block a_;
  Block b_;
  LaneRows<Lanes, Team> rows_;
  Lanes lanes_;
  Index other_;
  std::array<Pack, Kernel::max_factors> values_;
  std::array<Pack, Kernel::max_factors> slopes_;
};

/// Which pairs of a row of `a` and a row of `b` count.
enum class Pairs : std::uint8_t {
  all,
  lower,     ///< Those in the lower half of their matrix.
  diagonal,  ///< Those with the same index. Their matrix is one column.
};

/// Two sets of rows, and a stored matrix with an entry for each pair.
struct PairTable {
  Covariance kernel;
  Block a;
  Block b;
  Pairs pairs;
  Block matrix;

  [[nodiscard]] SYNCLINE_HD Index count() const { return b.rows; }

  /// Calls `use(pair_lanes, rows, entries)` for the pairs with row `j` of `b`.
  template <class Lanes, class Team, class Use>
  SYNCLINE_HD void visit(const Team& team, Index j, const Use& use) const {
    using Rows = LaneRows<Lanes, Team>;
    const Index end = pairs == Pairs::diagonal ? j + 1 : a.rows;
    const Block entries{
        .data = &matrix(0, pairs == Pairs::diagonal ? 0 : j), .rows = a.rows, .columns = 1};
    for (Index first = pairs == Pairs::all ? 0 : j; first < end; first += Rows::per_round) {
      const Rows rows(team, first, end);
      PairLanes<Lanes, Team> some(kernel, a, rows, b, j);
      use(some, rows, entries);
    }
  }
};

/// Fills the matrix with the kernel's values.
struct EvaluateKernel : PairTable {
  template <class Team, class Lanes = PlainLanes<4>>
  SYNCLINE_HD void operator()(const Team& team, Index j) const {
    visit<Lanes>(team, j, [](auto& some, const auto& rows, const Block& entries) {
      typename Lanes::Pack values;
      some.evaluate(values);
      rows.lanes.each([&](int l) { entries.data[rows[l]] = values[l]; });
    });
  }
};

/// Adds the derivatives of the sum of the kernel's values, with the matrix as their weights.
struct DifferentiateKernel : PairTable {
  Block gradients;  ///< For each row of `b`, and each slot.

  template <class Team, class Lanes = PlainLanes<4>>
  SYNCLINE_HD void operator()(const Team& team, Index j) const {
    visit<Lanes>(team, j, [&](auto& some, const auto& rows, const Block& entries) {
      typename Lanes::Pack weights;
      rows.lanes.each([&](int l) { weights[l] = entries.data[rows[l]]; });
      some.add_gradient(team, weights, &gradients(j, 0), gradients.column_step);
    });
  }
};

}  // namespace syncline::detail
