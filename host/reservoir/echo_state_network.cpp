#include "syncline/echo_state_network.hpp"

#include <ranges>
#include <utility>

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/reservoir/recent_steps.hpp"
#include "host/reservoir/rls.hpp"
#include "host/reservoir/setup.hpp"
#include "host/reservoir/training.hpp"
#include "host/reservoir/tuning.hpp"

namespace syncline {

using namespace detail;

namespace {

void require_bounded(const Matrix& outputs, const ChannelUnits& channels) {
  constexpr double farthest = 1e3;  // In standard deviations.
  for (Index i = 0; i < std::ssize(outputs.values); ++i) {
    if (std::fabs(channels.outputs[i % outputs.columns].standard(outputs.values[i])) < farthest)
      continue;
    throw Error(
        fmt::format("the free run diverges by step {}; fit with a larger ridge, or without input",
                    i / outputs.columns));
  }
}

}  // namespace

struct detail::EchoModel {
  EchoModel(std::shared_ptr<const Network> own_network, Training training, ReservoirSetting setting)
      : network(std::move(own_network)),
        stepper(network),
        readout(std::move(training.readout)),
        state(network->checked(training.end)),
        root(std::move(training.root)),
        fit{.washout = training.washout, .ridge = training.ridge, .setting = setting} {}

  [[nodiscard]] Matrix run_through(const Series& series, const ReservoirState& start,
                                   const RunOptions& options, bool closes_loop) const {
    Algebra algebra(network->backend(), options.progress);
    if (readout.young_steps(options.state != nullptr ? *options.state : start) > 0)
      refresh(algebra);
    Matrix outputs = make_matrix(series.steps(), network->shape().outputs);
    RunEnd outcome = run(algebra, *network, series,
                         {.start = options.state != nullptr ? *options.state : start,
                          .readout = &readout,
                          .closes_loop = closes_loop,
                          .host_outputs = outputs.values.data()});
    if (!series.inputs) require_bounded(outputs, network->wiring().channels);
    if (options.state != nullptr) *options.state = std::move(outcome.end);
    return outputs;
  }

  [[nodiscard]] Index rows_to_refresh() const { return (2 * readout.starting_steps) + 300; }

  /// Brings the starting readout up to date with what was learned online.
  void refresh(Algebra& algebra) const {
    if (!recent.is_new || readout.starting.rows == 0 || recent.targets.rows < rows_to_refresh())
      return;
    const Series series(network->backend(), recent.inputs, recent.targets);
    readout.starting = train_starting(algebra, *network, series, 0, readout.starting_steps, false);
    recent.is_new = false;
  }

  std::shared_ptr<const Network> network;  ///< First, as it keeps the back end alive.
  Stepper stepper;
  mutable Readout readout;
  mutable RecentSteps recent;
  ReservoirState state;
  OwnedBlock root;
  EchoStateFit fit;
};

namespace {

constexpr std::string_view echo_state_network_kind = "echo_state_network";
constexpr Index enough_free_steps = 300;
constexpr Index enough_starts = 32;
constexpr double online_ridge = 1e-3;
constexpr double least_online_ridge = 1e-14;

ReservoirSetting setting_in(const ReservoirChoice& choice) {
  const auto* options = std::get_if<ReservoirOptions>(&choice);
  return options != nullptr ? setting_of(*options) : ReservoirSetting();
}

}  // namespace

EchoStateNetwork::EchoStateNetwork(Context& context, const Sequences& u, const MatrixView& y,
                                   const EchoStateOptions& options)
    : model_(nullptr, nullptr) {
  const std::shared_ptr<Backend> backend = choose_backend(context, options.reservoir, u, y, true);
  Algebra algebra(*backend, options.progress);
  const Series series(*backend, u, y);
  require_valid(options, series);
  require_room_for_readout(*backend, units_of(options.reservoir) + u.rows.columns);
  const ChannelUnits channels = measure_channels(algebra, options.reservoir, series);
  const auto train = [&](const ReservoirChoice& choice) {
    const auto network = make_network(context, algebra, backend, choice, channels, series);
    Training training = train_readout(algebra, *network, series, options);
    const Index free_steps = training.free_steps;
    return std::pair{free_steps, hide<EchoModel>(network, std::move(training), setting_in(choice))};
  };
  auto best = train(tune(context, algebra, backend, options, channels, series));
  if (!series.inputs && !options.ridge) {
    for (const ReservoirChoice& choice : list_alternatives(options.reservoir)) {
      if (best.first >= enough_free_steps) break;
      if (auto other = train(choice); other.first > 2 * best.first) best = std::move(other);
    }
  }
  model_ = std::move(best.second);
}

EchoStateNetwork EchoStateNetwork::untrained(Context& context, const Sequences& u,
                                             const MatrixView& y, const EchoStateOptions& options) {
  const double ridge = options.ridge.value_or(online_ridge);
  require(ridge >= least_online_ridge && std::isfinite(ridge),
          "ridge is {}; to start online it must be finite, and at least {}", ridge,
          least_online_ridge);
  const std::shared_ptr<Backend> backend = choose_backend(context, options.reservoir, u, y, true);
  Algebra algebra(*backend, options.progress);
  const Series series(*backend, u, y);
  require_room_for_readout(*backend, units_of(options.reservoir) + u.rows.columns);
  const auto network = make_network(
      context, algebra, backend, options.reservoir,
      measure_channels(algebra, options.reservoir, series, least_online_steps), series);
  const Index width = network->wiring().readout_width() + 1;
  return EchoStateNetwork(
      hide<EchoModel>(network,
                      Training{.readout = {.weights = make_matrix(y.columns, width)},
                               .washout = 0,
                               .end = {},
                               .ridge = ridge,
                               .root = root_of_prior(algebra, width, ridge)},
                      setting_in(options.reservoir)));
}

Matrix EchoStateNetwork::predict(const Sequences& u, const RunOptions& options) const {
  const Network& network = *model_->network;
  require(!options.teacher || network.shape().feeds_back,
          "a teacher is given, but there is no feedback");
  return model_->run_through(Series(network.backend(), u, options.teacher, &network.shape()), {},
                             options, false);
}

Matrix EchoStateNetwork::generate(Index steps, const RunOptions& options) const {
  require(steps >= 0 && steps <= Table::max_rows, "steps is {}; use 0 to {}", steps,
          Table::max_rows);
  require(inputs() == 0 || inputs() == outputs(),
          "to run freely, its outputs must become its inputs, but it has {} and {}; give the input "
          "to predict",
          outputs(), inputs());
  require(!options.teacher, "a free run takes no teacher");
  return model_->run_through(Series(steps), model_->state, options, inputs() > 0);
}

void EchoStateNetwork::step(std::span<const double> input, std::span<double> output) {
  require(std::ssize(output) == outputs(),
          "the output has room for {} numbers, but the model has {}", output.size(), outputs());
  const Readout& readout = model_->readout;
  const Matrix& weights =
      readout.young_steps(model_->state) > 0 ? readout.starting : readout.weights;
  model_->stepper.step(input, model_->state, weights.values.data(), output.data());
}

Matrix EchoStateNetwork::learn(const Sequences& u, const MatrixView& y, double forgetting,
                               const ProgressCallback& progress) {
  require(forgetting >= 0.5 && forgetting <= 1, "forgetting is {}; use 0.5 to 1", forgetting);
  const Network& network = *model_->network;
  const Wiring& wiring = network.wiring();
  Algebra algebra(network.backend(), progress);
  const Series series(network.backend(), u, y, &wiring.shape);
  require(series.sequences.size() == 1, "online learning takes one sequence at a time");
  RecursiveLeastSquares learner{
      .weights = algebra.copy(algebra.upload(model_->readout.weights).transposed()),
      .root = algebra.copy(model_->root),
      .ridge = std::max(model_->fit.ridge, least_online_ridge),
      .forgetting = forgetting};
  Matrix predictions = make_matrix(y.rows, y.columns);
  double* next = predictions.values.data();
  const auto use_rows = [&](const Block& features, const Block& targets) {
    algebra.combine(
        {.target = features.some_columns({.begin = features.columns - 1, .end = features.columns}),
         .constant = 1});
    learner.add(algebra, features, targets);
    algebra.download(targets, next);
    next += targets.rows * targets.columns;
  };
  const auto use = [&](const Round& round) {
    for_readout_rows(algebra, wiring.shape, wiring.direct_inputs(), round,
                     rows_where(round, [](Index) { return true; }), use_rows, 1);
  };
  RunEnd outcome =
      run(algebra, network, series, {.start = model_->state, .use = use, .stage = "learning"});
  for (Index i = 0; i < std::ssize(predictions.values); ++i)
    predictions.values[i] = wiring.channels.outputs[i % y.columns].raw(predictions.values[i]);

  Readout& readout = model_->readout;
  const Matrix before =
      std::exchange(readout.weights, algebra.download(learner.weights.transposed()));
  // Until there are enough steps to refit it, the starting readout moves as the main one does.
  for (auto&& [starting, now, earlier] :
       std::views::zip(readout.starting.values, readout.weights.values, before.values))
    starting += now - earlier;
  RecentSteps& recent = model_->recent;
  if (model_->state.age == 0 && y.rows > 0) ++recent.starts;
  // By then the main readout has learned the starts itself.
  if (recent.starts >= enough_starts) readout.starting = Matrix();
  if (readout.starting.rows > 0) {
    const double memory = forgetting < 1 ? std::min(2 / (1 - forgetting), 4000.0) : 4000;
    recent.add(algebra, series, model_->state.age,
               std::max(model_->rows_to_refresh(), static_cast<Index>(memory)));
  }
  model_->root = std::move(learner.root);
  model_->state = std::move(outcome.end);
  return predictions;
}

const ReservoirState& EchoStateNetwork::state() const { return model_->state; }

void EchoStateNetwork::reset(const ReservoirState& state) {
  ReservoirState checked = model_->network->checked(state);
  Algebra algebra(model_->network->backend());
  if (model_->readout.young_steps(checked) > 0) model_->refresh(algebra);
  model_->state = std::move(checked);
}

Matrix EchoStateNetwork::readout() const {
  const Wiring& wiring = model_->network->wiring();
  Matrix weights = model_->readout.weights;
  for (Index k = 0; k < weights.rows; ++k) {
    double& intercept = weights(k, weights.columns - 1);
    for (Index c = 0; c < wiring.direct_inputs(); ++c) {
      const auto [offset, scale] = wiring.channels.inputs[c];
      intercept -= offset * (weights(k, wiring.shape.features + c) /= scale);
    }
    for (Index c = 0; c < weights.columns; ++c) weights(k, c) *= wiring.channels.outputs[k].scale;
    intercept += wiring.channels.outputs[k].offset;
  }
  return weights;
}

const EchoStateFit& EchoStateNetwork::fit() const { return model_->fit; }
Reservoir EchoStateNetwork::reservoir() const { return Reservoir(model_->network); }
Index EchoStateNetwork::inputs() const { return model_->network->shape().inputs; }
Index EchoStateNetwork::outputs() const { return model_->network->shape().outputs; }
std::string EchoStateNetwork::device() const { return model_->network->backend().name(); }

std::string EchoStateNetwork::to_bytes() const {
  io::NpzWriter archive = start_model(echo_state_network_kind);
  write_wiring(archive, model_->network->wiring());
  write_state(archive, model_->state);
  model_->recent.write(archive);
  archive.add("readout", model_->readout.weights);
  if (model_->readout.starting.rows > 0) archive.add("starting_readout", model_->readout.starting);
  archive.add_number("starting_steps", static_cast<double>(model_->readout.starting_steps));
  archive.add("covariance_root", Algebra(model_->network->backend()).download(model_->root));
  const auto& [washout, ridge, setting] = model_->fit;
  archive.add_number("washout", static_cast<double>(washout));
  archive.add_number("ridge", ridge);
  archive.add("setting", std::array{setting.spectral_radius, setting.leak, setting.input_scaling,
                                    setting.bias_scaling});
  return archive.pack();
}

EchoStateNetwork EchoStateNetwork::from_bytes(Context& context, std::string_view bytes) {
  const io::NpzReader archive = open_model(bytes, echo_state_network_kind);
  const auto network = read_network(context, archive);
  const Index width = network->wiring().readout_width() + 1;
  const auto readout = [&](const std::string& name) {
    return archive.matrix(name, network->shape().outputs, width);
  };
  const std::vector<double> setting = archive.vector("setting", 4);
  const Algebra algebra(network->backend(), {});
  EchoStateNetwork loaded(hide<EchoModel>(
      network,
      Training{.readout = {.weights = readout("readout"),
                           .starting = archive.has("starting_readout") ? readout("starting_readout")
                                                                       : Matrix(),
                           .starting_steps = archive.count("starting_steps")},
               .washout = archive.count("washout"),
               .end = read_state(archive, *network),
               .ridge = archive.number("ridge"),
               .root = algebra.upload(archive.matrix("covariance_root", width, width))},
      ReservoirSetting{.spectral_radius = setting[0],
                       .leak = setting[1],
                       .input_scaling = setting[2],
                       .bias_scaling = setting[3]}));
  loaded.model_->recent = RecentSteps::read(archive, network->shape());
  return loaded;
}

}  // namespace syncline
