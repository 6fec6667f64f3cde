#include "host/reservoir/training.hpp"

#include <bit>
#include <cmath>

#include "host/core/check.hpp"
#include "host/regression/precisions.hpp"
#include "host/reservoir/rls.hpp"
#include "host/reservoir/stability.hpp"

namespace syncline::detail {
namespace {

constexpr Index longest_washout = 20'000;
constexpr Index washout_if_never_forgets = 200;
constexpr Index restarts = 48;
constexpr Index most_beginnings = 256;

/// All of the first steps, where the state changes fast, and ever fewer later.
bool is_sampled(Index step) {
  return step % std::bit_floor(static_cast<std::uint64_t>(1 + (step / 10))) == 0;
}

/// Stretches in which to train the starting readout, each from rest.
std::vector<Range> starting_stretches(const Series& series, Index washout, Index steps,
                                      bool uses_beginnings) {
  const Index sequences = std::ssize(series.sequences);
  const auto from = [&](Index first, Range sequence) {
    return Range{.begin = first, .end = std::min(sequence.end, first + steps)};
  };
  std::vector<Range> stretches;
  const Index beginnings = uses_beginnings ? std::min(sequences, most_beginnings) : 0;
  for (Index k = 0; k < beginnings; ++k) {
    const Range sequence = series.sequences[k * sequences / beginnings];
    stretches.push_back(from(sequence.begin, sequence));
  }
  const auto rows = static_cast<double>(count_after(series, washout));
  for (Index k = beginnings; k < restarts; ++k) {
    // These spread evenly in any order, and keep step with no period.
    double whole = 0;
    auto row =
        static_cast<Index>(rows * std::modf(static_cast<double>(k) * std::numbers::phi, &whole));
    for (const Range sequence : series.sequences) {
      if (washout + row < sequence.size()) {
        stretches.push_back(from(sequence.begin + washout + row, sequence));
        break;
      }
      row -= std::max<Index>(0, sequence.size() - washout);
    }
  }
  return stretches;
}

/// Runs the series, and fits to the steps of each sequence that `is_used`.
template <class IsUsed>
std::pair<ReadoutFit, ReservoirState> fit_steps(Algebra& algebra, const Network& network,
                                                const Series& series, std::optional<double> ridge,
                                                ReadoutFit::Purpose purpose,
                                                const IsUsed& is_used) {
  Index count = 0;
  for (const Range sequence : series.sequences) {
    for (Index t = 0; t < sequence.size(); ++t) count += is_used(t) ? 1 : 0;
  }
  const Wiring& wiring = network.wiring();
  ReadoutFit fit(algebra, wiring.readout_width(), wiring.shape.outputs, count, ridge, purpose);
  const auto use = [&](const Round& round) {
    for_readout_rows(algebra, wiring.shape, wiring.direct_inputs(), round,
                     rows_where(round, is_used),
                     [&](const Block& x, const Block& y) { fit.add(algebra, x, y); });
  };
  RunEnd outcome = run(algebra, network, series, {.use = use, .stage = "fitting"});
  return {std::move(fit), std::move(outcome.end)};
}

}  // namespace

void require_valid(const EchoStateOptions& options, const Series& series) {
  require_valid({.alpha = std::nullopt, .beta = std::nullopt, .ridge = options.ridge});
  series.require_steps();
  const Index washout = options.washout.value_or(0);
  require(washout >= 0, "washout is {}; it must not be negative", washout);
  const auto shortest = std::ranges::min_element(series.sequences, {}, &Range::size);
  require(washout < shortest->size(),
          "washout is {}, but sequence {} (counted from 0) has only {} steps; use a shorter one",
          washout, shortest - series.sequences.begin(), shortest->size());
}

bool shows_many_starts(const Series& series) { return std::ssize(series.sequences) >= restarts; }

Index choose_washout(const Algebra& algebra, const Network& network, const Series& series,
                     const Setting& setting) {
  const Index limit = std::min(longest_washout, series.steps() / std::ssize(series.sequences) / 4);
  const auto slow = static_cast<Index>(
      std::min<double>(longest_washout, washout_if_never_forgets / setting.leak));
  return measure_forgetting(algebra, network, series, setting, limit)
      .value_or(std::min(limit, slow));
}

Matrix train_starting(Algebra& algebra, const Network& network, const Series& series, Index washout,
                      Index steps, bool uses_beginnings) {
  const Series stretches = series.with(starting_stretches(series, washout, steps, uses_beginnings));
  const ReadoutFit fit =
      fit_steps(algebra, network, stretches, std::nullopt, ReadoutFit::Purpose::start, is_sampled)
          .first;
  return solve_readout(algebra, fit.sums(), fit.best_ridge(algebra));
}

Training train_readout(Algebra& algebra, const Network& network, const Series& series,
                       const EchoStateOptions& options) {
  const Index washout = options.washout
                            ? *options.washout
                            : choose_washout(algebra, network, series, network.setting());
  Index starting_steps = washout;
  if (!options.washout && !shows_many_starts(series)) {
    // Short data may have cut the washout short.
    const Index limit = std::min(longest_washout, series.longest().size());
    starting_steps = std::max(
        washout,
        measure_forgetting(algebra, network, series, network.setting(), limit).value_or(0));
  }
  Matrix starting = washout > 0 ? train_starting(algebra, network, series, washout, starting_steps,
                                                 !options.washout)
                                : Matrix();
  auto [fit, end] = fit_steps(algebra, network, series, options.ridge, ReadoutFit::Purpose::fit,
                              [=](Index step) { return step >= washout; });
  const std::optional<Stabilized> stable = stabilize(algebra, network, series, fit, washout);
  const Ridge& sums = stable ? stable->sums : fit.sums();
  const double ridge = stable ? stable->ridge : fit.best_ridge(algebra);
  const RidgeSolution solution = sums.solve(algebra, ridge);
  return {.readout = {.weights = readout_weights(algebra, sums, solution.weights),
                      .starting = std::move(starting),
                      .starting_steps = starting_steps},
          .washout = washout,
          .end = std::move(end),
          .ridge = ridge,
          .root = root_after(algebra, sums, solution.factor),
          .free_steps = stable ? stable->free_steps : 0};
}

}  // namespace syncline::detail
