// A loop amplifies errors. A larger ridge damps that, but clean data never show how to come back
// from an error. So if no ridge gives a good free run, steps with noise in the loop are added.

#include "host/reservoir/stability.hpp"

#include <cmath>
#include <limits>

namespace syncline::detail {
namespace {

constexpr Index longest_free_run = 2000;
constexpr Index most_noisy_steps = 8000;
// In standard deviations. The square of the largest is negligible for a single step.
constexpr std::array noise_levels{0.0F, 3e-5F, 1e-3F};
constexpr float nudge = 1e-5F;  // Before a free run, so that what is unstable shows.
constexpr double good_square = 1e-7;
constexpr double lost_square = 0.03;

/// Whether each target is the next input.
bool is_forecast(const Algebra& algebra, const Series& series) {
  constexpr Index compared = 100;
  if (!series.inputs || !series.targets || series.inputs->columns() != series.targets->columns())
    return false;
  const Range sequence = series.longest();
  const Index end = std::min(sequence.end, sequence.begin + compared);
  return algebra.download(series.inputs->read({.begin = sequence.begin + 1, .end = end})).values ==
         algebra.download(series.targets->read({.begin = sequence.begin, .end = end - 1})).values;
}

struct Verdict {
  /// The mean logarithm of the error so far. It rewards following a chaotic target for long, which
  /// a plain mean would not.
  double loss = std::numeric_limits<double>::infinity();
  double mean_square = 1;
  Index free_steps = longest_free_run;
};

/// The end of the longest sequence, which the network goes through unaided.
class FreeRun {
 public:
  FreeRun(Algebra& algebra, const Network& network, const Series& series, Index washout,
          bool forecasts)
      : algebra_(&algebra), network_(&network), series_(series), forecasts_(forecasts) {
    const Range sequence = series.longest();
    const Range free{.begin = std::max(sequence.begin + washout, sequence.end - longest_free_run),
                     .end = sequence.end};
    const Range taught{.begin = std::max(sequence.begin, free.begin - (2 * washout) - 100),
                       .end = free.begin};
    start_ = run(algebra, network, series.with({taught}), noisy(nudge)).end;
    series_.sequences = {free};
    if (series.targets) wanted_ = algebra.download(series.targets->read(free));
    series_.targets.reset();
    if (forecasts) series_.inputs.reset();
  }

  [[nodiscard]] Job noisy(float deviation) const {
    return {.input_noise = forecasts_ ? deviation : 0,
            .feedback_noise = deviation,
            .stage = "free runs"};
  }

  [[nodiscard]] Verdict judge(const Readout& readout) const {
    Matrix found = wanted_;
    run(*algebra_, *network_, series_,
        {.start = start_,
         .readout = &readout,
         .closes_loop = forecasts_,
         .host_outputs = found.values.data(),
         .stage = "free runs"});
    Verdict verdict{.loss = 0};
    double squares = 0;
    for (Index t = 0; t < found.rows; ++t) {
      for (Index k = 0; k < found.columns; ++k)
        squares += std::pow(
            (found(t, k) - wanted_(t, k)) / network_->wiring().channels.outputs[k].scale, 2);
      verdict.mean_square = squares / static_cast<double>((t + 1) * found.columns);
      if (verdict.mean_square > lost_square) verdict.free_steps = std::min(verdict.free_steps, t);
      verdict.loss += std::log(1e-12 + verdict.mean_square);
    }
    return verdict;
  }

 private:
  Algebra* algebra_;
  const Network* network_;
  Series series_;
  bool forecasts_;
  ReservoirState start_;
  Matrix wanted_;
};

void add_steps(Algebra& algebra, const Network& network, const Series& series, Index washout,
               Job job, Ridge& sums) {
  job.use = [&](const Round& round) {
    for_readout_rows(algebra, network.shape(), network.wiring().direct_inputs(), round,
                     rows_where(round, [=](Index step) { return step >= washout; }),
                     [&](const Block& x, const Block& y) { sums.add(algebra, x, y); });
  };
  run(algebra, network, series.first_steps(washout + most_noisy_steps), job);
}

}  // namespace

std::optional<Stabilized> stabilize(Algebra& algebra, const Network& network, const Series& series,
                                    const ReadoutFit& fit, Index washout) {
  if (fit.trials().empty()) return std::nullopt;
  const bool forecasts = is_forecast(algebra, series);
  const bool feeds_back = network.shape().feeds_back;
  const double least_error = fit.best_trial().error;
  // Without feedback it may be meant for single steps, which must not get worse. Errors that are
  // larger than this do the noise's work.
  if (!feeds_back && (!forecasts || least_error > 10 * negligible_error)) return std::nullopt;
  std::vector trials = fit.trials();
  std::erase_if(trials, [&](const ReadoutFit::Trial& trial) {
    return !feeds_back && trial.error > least_error + negligible_error;
  });

  const FreeRun free_run(algebra, network, series, washout, forecasts);
  Ridge sums = fit.sums().clone(algebra);
  std::optional<Stabilized> chosen;
  Verdict best;
  for (const float noise : noise_levels) {
    if (best.mean_square < good_square) break;
    if (noise > 0 && 100 * noise * noise < least_error) continue;
    if (noise > 0) add_steps(algebra, network, series, washout, free_run.noisy(noise), sums);
    for (const ReadoutFit::Trial& trial : trials) {
      const Verdict verdict =
          free_run.judge({.weights = solve_readout(algebra, sums, trial.ridge)});
      if (verdict.loss >= best.loss) continue;
      best = verdict;
      chosen.emplace(Stabilized{
          .sums = sums.clone(algebra), .ridge = trial.ridge, .free_steps = verdict.free_steps});
    }
  }
  return chosen;
}

}  // namespace syncline::detail
