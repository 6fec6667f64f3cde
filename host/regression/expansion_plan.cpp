// Choosing the numbers of an expansion.

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>
#include <variant>

#include "host/core/check.hpp"
#include "host/regression/centres.hpp"
#include "host/regression/expander.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {
namespace {

constexpr int max_degree = 64;
// Wider than their spacing, bases blend into a smooth function.
constexpr double overlap = 2;

double count(const PlainInputs& /*options*/, double inputs) { return inputs; }

double count(const PolynomialTerms& options, double inputs) {
  require(options.degree >= 0 && options.degree <= max_degree, "degree is {}; use 0 to {}",
          options.degree, max_degree);
  double terms = 1;
  for (int k = 1; k <= options.degree; ++k) terms = terms * (inputs + k) / k;
  return terms;
}

double count(const TimeHistory& options, double inputs) {
  require(options.lags >= 0, "lags is {}; it must not be negative", options.lags);
  return inputs * (options.lags + 1.0);
}

double count(const TemporalFilters& options, double inputs) {
  require_filled(options.bank, "bank");
  return inputs * static_cast<double>(options.bank.rows);
}

double count(const RadialBases& options, double /*inputs*/) {
  return static_cast<double>(options.centres.rows > 0 ? options.centres.rows : options.count);
}

double count(const auto& options, double /*inputs*/) { return static_cast<double>(options.count); }

std::vector<double> one_per_input(std::vector<double> lengths, Index inputs) {
  require(std::ssize(lengths) == 1 || std::ssize(lengths) == inputs,
          "there are {} lengths, but {} inputs; give one, or one for each", lengths.size(), inputs);
  for (const double length : lengths) {
    require(length > 0 && std::isfinite(length),
            "a length is {}; lengths must be positive and finite", length);
  }
  lengths.resize(inputs, lengths[0]);
  return lengths;
}

class Planner {
 public:
  Planner(Algebra& algebra, const Table& x, ExpansionPlan& plan)
      : algebra_(&algebra), x_(&x), plan_(&plan) {}

  void operator()(const PlainInputs& /*options*/) const {}
  void operator()(const TimeHistory& /*options*/) const {}
  void operator()(const TemporalFilters& options) const { plan_->table = options.bank; }

  void operator()(const PolynomialTerms& options) const {
    Matrix& terms = plan_->table = make_matrix(options.degree + 1, plan_->features);
    std::ranges::fill(terms.values, -1);
    terms(0, 0) = 1;
    // Each term extends one of the degree before by an input that is no earlier than its last.
    Index next = 1;
    for (Index parent = 0; next < terms.columns; ++parent) {
      Index degree = 1;
      while (terms(degree, parent) >= 0) ++degree;
      for (auto k = static_cast<Index>(degree > 1 ? terms(degree - 1, parent) : 0);
           k < plan_->inputs; ++k, ++next) {
        for (Index i = 1; i < degree; ++i) terms(i, next) = terms(i, parent);
        terms(degree, next) = static_cast<double>(k);
        double repeats = 0;
        for (Index i = 1; i <= degree; ++i)
          repeats += terms(i, next) == terms(degree, next) ? 1 : 0;
        const double ways = static_cast<double>(options.degree - degree + 1) / repeats;
        terms(0, next) = options.match_kernel ? terms(0, parent) * std::sqrt(ways) : 1;
      }
    }
  }

  void operator()(const RadialBases& options) const {
    const std::vector<double> units = options.lengths.empty()
                                          ? x_->measure(*algebra_).spreads()
                                          : one_per_input(options.lengths, plan_->inputs);
    plan_->table =
        options.centres.rows > 0
            ? options.centres
            : find_centres(*algebra_, sample(rows_for_centres(options.count), options.seed), units,
                           options.count, options.seed);
    require_filled(plan_->table, "centres", plan_->inputs);
    plan_->features = plan_->table.rows;
    plan_->per_input = units;
    if (!options.lengths.empty()) return;
    const std::vector<double> gaps = gaps_between(plan_->table, units);
    const double width =
        overlap * std::reduce(gaps.begin(), gaps.end()) / static_cast<double>(gaps.size());
    for (double& length : plan_->per_input) length *= width;
  }

  void operator()(const RandomFeatures& options) const {
    const Moments moments = x_->measure(*algebra_);
    const std::vector<double> lengths = options.lengths.empty()
                                            ? natural_lengths(KernelKind::gaussian, moments)
                                            : one_per_input(options.lengths, plan_->inputs);
    draw_weights(moments, options.seed, [&](Index unit, Draws& draws) {
      for (Index k = 0; k < plan_->inputs; ++k)
        plan_->table(k, unit) = draws.normal() / (2 * std::numbers::pi * lengths[k]);
      plan_->table(plan_->inputs, unit) = draws.uniform();
    });
  }

  void operator()(const RandomUnits& options) const {
    require(options.gain > 0 && std::isfinite(options.gain),
            "gain is {}; it must be positive and finite", options.gain);
    const Moments moments = x_->measure(*algebra_);
    const std::vector<double> lengths = natural_lengths(KernelKind::gaussian, moments);
    draw_weights(moments, options.seed, [&](Index unit, Draws& draws) {
      // Most units are gentle and a few steep. Each turns somewhere within the data.
      const double steepness = options.gain * std::exp(0.75 * draws.normal());
      for (Index k = 0; k < plan_->inputs; ++k)
        plan_->table(k, unit) = steepness * draws.normal() / lengths[k];
      plan_->table(plan_->inputs, unit) = steepness * 2 * ((2 * draws.uniform()) - 1);
    });
  }

 private:
  template <class Draw>
  void draw_weights(const Moments& moments, std::uint64_t seed, const Draw& draw) const {
    plan_->per_input = moments.means();
    plan_->table = make_matrix(plan_->inputs + 1, plan_->features);
    for (Index unit = 0; unit < plan_->features; ++unit) {
      Draws draws = RandomStream{.seed = seed}.at(unit);
      draw(unit, draws);
    }
  }

  [[nodiscard]] Matrix sample(Index size, std::uint64_t seed) const {
    const std::vector<std::int32_t> chosen = draw_subset(x_->rows(), size, seed);
    Matrix rows = make_matrix(std::ssize(chosen), x_->columns());
    auto next = chosen.begin();
    for_each_batch(*algebra_, "sampling", x_->rows(), x_->columns(), [&](Range batch) {
      double* target = rows.values.data() + ((next - chosen.begin()) * rows.columns);
      std::vector<std::int32_t> own;
      for (; next != chosen.end() && *next < batch.end; ++next)
        own.push_back(static_cast<std::int32_t>(*next - batch.begin));
      if (!own.empty()) algebra_->download(algebra_->pick_rows(x_->read(batch), own), target);
    });
    return rows;
  }

  Algebra* algebra_;
  const Table* x_;
  ExpansionPlan* plan_;
};

}  // namespace

Index count_features(const ExpansionOptions& options, Index inputs) {
  const double features = std::visit(
      [&](const auto& chosen) {
        return count(chosen, static_cast<double>(std::max<Index>(inputs, 1)));
      },
      options);
  require(features >= 1 && features <= max_features,
          "the expansion has {:.0f} features; use 1 to {}", features, max_features);
  return std::llround(features);
}

ExpansionPlan plan_expansion(Algebra& algebra, const Table& x, const ExpansionOptions& options) {
  x.require_rows();
  ExpansionPlan plan{.kind = static_cast<ExpansionPlan::Kind>(options.index()),
                     .inputs = x.columns(),
                     .features = count_features(options, x.columns())};
  std::visit(Planner(algebra, x, plan), options);
  return plan;
}

}  // namespace syncline::detail
