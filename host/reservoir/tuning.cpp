// Many settings as one batch: they are lanes of one network, with gains on its weights.

#include "host/reservoir/tuning.hpp"

#include "host/core/check.hpp"
#include "host/reservoir/training.hpp"

namespace syncline {
namespace detail {
namespace {

constexpr Index trial_units = 80;
constexpr Index most_trial_steps = 4000;
constexpr Index least_trial_rows = 200;
// Over the leak, about how long a reservoir takes to forget.
constexpr double usual_memory = 60;

using Trial = ReadoutFit::Trial;

bool feedback_follows_input(const ReservoirOptions& options) {
  return !options.feedback_scaling && options.weights.feedback.values.empty();
}

/// The network must have the radius and scalings 1.
std::vector<Trial> try_settings(Algebra& algebra, const Network& network, const Series& series,
                                std::span<const ReservoirSetting> settings,
                                const EchoStateOptions& options) {
  const bool scales_feedback =
      feedback_follows_input(std::get<ReservoirOptions>(options.reservoir));
  std::vector<Setting> lanes;
  for (const ReservoirSetting& setting : settings) {
    lanes.push_back(
        {.leak = static_cast<float>(setting.leak),
         .recurrent_gain = static_cast<float>(setting.spectral_radius),
         .input_gain = static_cast<float>(setting.input_scaling),
         .feedback_gain = static_cast<float>(scales_feedback ? setting.input_scaling : 1),
         .bias_gain = static_cast<float>(setting.bias_scaling)});
  }
  const Index washout =
      options.washout
          ? *options.washout
          : choose_washout(algebra, network, series, std::ranges::min(lanes, {}, &Setting::leak));
  const Index rows = count_after(series, washout);
  require(rows >= 4, "there are {} steps after the washout; comparing settings takes 4", rows);
  const Wiring& wiring = network.wiring();
  const Index width = wiring.readout_width();
  // As many as keep their sums within about a gigabyte.
  const Index at_once = std::clamp<Index>((Index{1} << 27U) / (width * width), 1,
                                          algebra.backend().is_host() ? 32 : 256);
  std::vector<Trial> trials;
  for (auto first = lanes.begin(); first != lanes.end();) {
    const auto last = first + std::min<Index>(at_once, lanes.end() - first);
    std::vector<ReadoutFit> fits;
    for (auto lane = first; lane != last; ++lane)
      fits.emplace_back(algebra, width, wiring.shape.outputs, rows, options.ridge,
                        ReadoutFit::Purpose::compare);
    const auto use = [&](Round round) {
      const std::vector used = rows_where(round, [=](Index step) { return step >= washout; });
      for (ReadoutFit& fit : fits) {
        for_readout_rows(algebra, wiring.shape, wiring.direct_inputs(), round, used,
                         [&](const Block& x, const Block& y) { fit.add(algebra, x, y); });
        round.features += round.rows.size() * wiring.shape.features;
      }
    };
    run(algebra, network, series, {.settings = {first, last}, .use = use, .stage = "tuning"});
    for (const ReadoutFit& fit : fits) trials.push_back(fit.best_trial());
    first = last;
  }
  return trials;
}

ReservoirOptions with_unit_gains(ReservoirOptions options) {
  options.spectral_radius = options.input_scaling = options.bias_scaling = 1;
  options.plasticity.reset();
  return options;
}

/// The options' own setting comes first.
std::vector<ReservoirSetting> list_candidates(const ReservoirOptions& options,
                                              const Series& series) {
  const ReservoirSetting usual = setting_of(options);
  std::vector strengths{usual};
  if (!options.input_scaling) {
    // One for long and nearly linear memory, and one for a short and sharp response.
    strengths.push_back({.spectral_radius = options.spectral_radius.value_or(0.95),
                         .leak = usual.leak,
                         .input_scaling = 0.06,
                         .bias_scaling = options.bias_scaling.value_or(0.1)});
    strengths.push_back({.spectral_radius = options.spectral_radius.value_or(0.6),
                         .leak = usual.leak,
                         .input_scaling = 2,
                         .bias_scaling = options.bias_scaling.value_or(0.5)});
  }
  std::vector candidates = strengths;
  for (const double leak : {0.3, 0.1, 0.03}) {
    // A few sequences, all shorter than its memory, would teach it only their own starts.
    const bool forgets = 2 * usual_memory / leak <= static_cast<double>(series.longest().size());
    if (options.leak || !(forgets || shows_many_starts(series))) break;
    for (ReservoirSetting setting : strengths) {
      setting.leak = leak;
      candidates.push_back(setting);
    }
  }
  return candidates;
}

/// A few rare events can decide the whole error, so the rival must also win in nearly all segments.
bool is_clearly_better(const Trial& rival, const Trial& usual) {
  const auto beats = [](double own, double other) {
    return own + negligible_error < 0.95 * (other + negligible_error);
  };
  Index wins = 0;
  for (Index s = 0; s < ReadoutFit::segments; ++s)
    wins += beats(rival.segment_errors[s], usual.segment_errors[s]) ? 1 : 0;
  return beats(rival.error, usual.error) && wins + 2 >= ReadoutFit::segments;
}

}  // namespace

ReservoirChoice tune(Context& context, Algebra& algebra, const std::shared_ptr<Backend>& backend,
                     const EchoStateOptions& options, const ChannelUnits& channels,
                     const Series& series) {
  const auto* given = std::get_if<ReservoirOptions>(&options.reservoir);
  const Index inputs = std::ssize(channels.inputs);
  // With feedback, a step ahead says little about a free run.
  if (given == nullptr || has_given_weights(*given) || has_feedback(*given, inputs))
    return options.reservoir;
  const std::vector<ReservoirSetting> candidates = list_candidates(*given, series);
  const Series sample = series.first_steps(most_trial_steps + options.washout.value_or(0));
  if (candidates.size() == 1 || count_after(sample, options.washout.value_or(0)) < least_trial_rows)
    return options.reservoir;

  const ReservoirOptions small{.units = std::min(given->units, trial_units), .seed = given->seed};
  const auto network =
      make_network(context, algebra, backend, with_unit_gains(small), channels, sample);
  const std::vector<Trial> trials =
      try_settings(algebra, *network, sample, candidates, {.washout = options.washout});
  std::size_t best = 0;
  for (std::size_t k = 1; k < trials.size(); ++k) {
    if (is_clearly_better(trials[k], trials[0]) && trials[k].error < trials[best].error) best = k;
  }
  ReservoirOptions tuned = *given;
  tuned.spectral_radius = candidates[best].spectral_radius;
  tuned.leak = candidates[best].leak;
  tuned.input_scaling = candidates[best].input_scaling;
  if (given->weights.bias.empty()) tuned.bias_scaling = candidates[best].bias_scaling;
  return tuned;
}

std::vector<ReservoirChoice> list_alternatives(const ReservoirChoice& choice) {
  const auto* given = std::get_if<ReservoirOptions>(&choice);
  std::vector<ReservoirChoice> alternatives;
  if (given == nullptr || has_given_weights(*given) || given->leak) return alternatives;
  for (const double leak : {0.3, 0.1}) {
    ReservoirOptions slower = *given;
    slower.leak = leak;
    alternatives.emplace_back(slower);
    if (given->input_scaling || !feedback_follows_input(*given)) continue;
    slower.input_scaling = 3;
    alternatives.emplace_back(slower);
  }
  return alternatives;
}

}  // namespace detail

std::vector<double> evaluate_settings(Context& context, const Sequences& u, const MatrixView& y,
                                      std::span<const ReservoirSetting> settings,
                                      const EchoStateOptions& options) {
  using namespace detail;
  const auto* given = std::get_if<ReservoirOptions>(&options.reservoir);
  require(given != nullptr, "settings are for tanh units, not a liquid");
  require(!given->plasticity, "plasticity would undo the settings; leave it unset");
  for (const ReservoirSetting& setting : settings) require_valid(setting);
  if (settings.empty()) return {};
  MatrixView all_steps = y;
  all_steps.rows *= std::ssize(settings);
  const std::shared_ptr<Backend> backend = choose_backend(context, *given, u, all_steps, true);
  Algebra algebra(*backend, options.progress);
  const Series series(*backend, u, y);
  require_valid(options, series);
  const auto network = make_network(context, algebra, backend, with_unit_gains(*given),
                                    measure_channels(algebra, *given, series), series);
  std::vector<double> errors;
  for (const Trial& trial : try_settings(algebra, *network, series, settings, options))
    errors.push_back(trial.error);
  return errors;
}

}  // namespace syncline
