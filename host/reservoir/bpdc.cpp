#include "syncline/bpdc.hpp"

#include <cmath>

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/reservoir/bpdc_state.hpp"
#include "host/reservoir/runner.hpp"
#include "host/reservoir/setup.hpp"

namespace syncline {

using namespace detail;

namespace {

constexpr std::string_view bpdc_kind = "bpdc";

BpdcParameters checked(const BpdcParameters& rule) {
  require(rule.learning_rate >= 0 && rule.learning_rate < 2,
          "learning_rate is {}; use 0 or more, and less than 2", rule.learning_rate);
  require(rule.time_step > 0 && rule.time_step <= 1,
          "time_step is {}; use more than 0, and at most 1", rule.time_step);
  require(rule.regularization >= 0 && std::isfinite(rule.regularization),
          "regularization is {}; it must be finite, and not negative", rule.regularization);
  return rule;
}

}  // namespace

struct detail::DecorrelationModel {
  DecorrelationModel(std::shared_ptr<const Network> own_network, const BpdcParameters& own_rule)
      : network(std::move(own_network)),
        stepper(network),
        rule(own_rule),
        memory(at_rest(make_matrix(shape().outputs, Decorrelate::width_of(shape())))),
        target(shape().outputs) {}

  [[nodiscard]] const StateShape& shape() const { return network->shape(); }

  [[nodiscard]] BpdcState at_rest(Matrix weights) const {
    return {.state = network->checked({}),
            .weights = std::move(weights),
            .neurons = std::vector<Decorrelate::Neuron>(shape().outputs)};
  }

  [[nodiscard]] Decorrelate kernel() const {
    return {.shape = shape(),
            .learning_rate = rule.learning_rate,
            .time_step = rule.time_step,
            .regularization = rule.regularization};
  }

  /// The reservoir does not hear the outputs, so it runs ahead, in parallel over time.
  Matrix go_through(const MatrixView& u, const std::optional<MatrixView>& y, BpdcState& own,
                    const ProgressCallback& progress) const {
    Backend& backend = network->backend();
    Algebra algebra(backend, progress);
    const Series series(backend, u, y, &shape());
    Matrix result = make_matrix(u.rows, shape().outputs);
    const Buffer<double> weights(backend, own.weights.values);
    const Buffer<Decorrelate::Neuron> neurons(backend, own.neurons);
    const auto use = [&](const Round& round) {
      const Buffer<double> outputs(backend, round.rows.size() * result.columns);
      Decorrelate work = kernel();
      work.steps = round.rows.size();
      work.features = round.features;
      work.inputs = round.inputs;
      work.targets = round.targets;
      work.weights = weights.data();
      work.neurons = neurons.data();
      work.output_units = network->output_units();
      work.outputs = outputs.data();
      backend.run(work);
      backend.download(result.values.data() + (round.rows.begin * result.columns), outputs.data(),
                       sizeof(double) * outputs.size());
    };
    own.state = run(algebra, *network, series,
                    {.start = own.state, .use = use, .most_rows = most_launch_ticks})
                    .end;
    own.weights.values = weights.download();
    own.neurons = neurons.download();
    return result;
  }

  std::shared_ptr<const Network> network;
  Stepper stepper;
  BpdcParameters rule;
  BpdcState memory;
  std::vector<float> target;  ///< Of a step, standardised.
};

BPDC::BPDC(Context& context, const MatrixView& u, const MatrixView& y, const BpdcOptions& options)
    : model_(nullptr, nullptr) {
  const BpdcParameters rule = checked({.learning_rate = options.learning_rate,
                                       .time_step = options.time_step,
                                       .regularization = options.regularization});
  ReservoirOptions reservoir = options.reservoir;
  require(!has_feedback(reservoir, u.columns), "BPDC needs input, and takes no feedback");
  // The rule is slow along directions in which the states vary little.
  if (!reservoir.input_scaling && reservoir.weights.input.values.empty())
    reservoir.input_scaling = 1;
  // Its steps follow one another, which a GPU does no faster.
  const std::shared_ptr<Backend> backend =
      context.backends().choose({.input_gpu = std::max(u.gpu, y.gpu)});
  Algebra algebra(*backend, options.progress);
  const Series series(*backend, u, y);
  model_ = hide<DecorrelationModel>(
      make_network(context, algebra, backend, reservoir,
                   measure_channels(algebra, reservoir, series, least_online_steps), series),
      rule);
}

Matrix BPDC::learn(const MatrixView& u, const MatrixView& y, const ProgressCallback& progress) {
  BpdcState memory = model_->memory;
  Matrix predictions = model_->go_through(u, y, memory, progress);
  require(std::ranges::all_of(memory.weights.values, [](double w) { return std::isfinite(w); }),
          "the learning diverged; lower learning_rate from {}", model_->rule.learning_rate);
  model_->memory = std::move(memory);
  return predictions;
}

Matrix BPDC::predict(const MatrixView& u, const ProgressCallback& progress) const {
  BpdcState memory = model_->at_rest(model_->memory.weights);
  return model_->go_through(u, std::nullopt, memory, progress);
}

void BPDC::step(std::span<const double> input, std::span<double> output,
                std::span<const double> target) {
  const std::vector<ChannelUnit>& units = model_->network->wiring().channels.outputs;
  require(output.size() == units.size(), "the output has room for {} numbers, but the model has {}",
          output.size(), units.size());
  if (!target.empty()) standardize_step(target, units, "the target", model_->target);
  BpdcState& memory = model_->memory;
  model_->stepper.step(input, memory.state);
  Decorrelate work = model_->kernel();
  work.steps = 1;
  work.features = memory.state.values.data();
  work.inputs = model_->stepper.input();
  work.targets = target.empty() ? nullptr : model_->target.data();
  work.weights = memory.weights.values.data();
  work.neurons = memory.neurons.data();
  work.output_units = units.data();
  work.outputs = output.data();
  work(SoloTeam{}, 0);
  require(std::ranges::all_of(output, [](double v) { return std::isfinite(v); }),
          "the learning has diverged; lower learning_rate from {}", model_->rule.learning_rate);
}

void BPDC::reset() { model_->memory = model_->at_rest(model_->memory.weights); }

const Matrix& BPDC::weights() const { return model_->memory.weights; }
Reservoir BPDC::reservoir() const { return Reservoir(model_->network); }
Index BPDC::inputs() const { return model_->shape().inputs; }
Index BPDC::outputs() const { return model_->shape().outputs; }
std::string BPDC::device() const { return model_->network->backend().name(); }

std::string BPDC::to_bytes() const {
  io::NpzWriter archive = start_model(bpdc_kind);
  write_wiring(archive, model_->network->wiring());
  write_state(archive, model_->memory.state);
  archive.add("readout", model_->memory.weights);
  Matrix neurons{.rows = outputs(), .columns = 2, .values = {}};
  for (const Decorrelate::Neuron& neuron : model_->memory.neurons)
    neurons.values.insert(neurons.values.end(), {neuron.state, neuron.error});
  archive.add("outputs_and_errors", neurons);
  archive.add_number("learning_rate", model_->rule.learning_rate);
  archive.add_number("time_step", model_->rule.time_step);
  archive.add_number("regularization", model_->rule.regularization);
  return archive.pack();
}

BPDC BPDC::from_bytes(Context& context, std::string_view bytes) {
  const io::NpzReader archive = open_model(bytes, bpdc_kind);
  const auto network = read_network(context, archive);
  const StateShape& shape = network->shape();
  Matrix weights = archive.matrix("readout", shape.outputs, Decorrelate::width_of(shape));
  const Matrix neurons = archive.matrix("outputs_and_errors", shape.outputs, 2);
  BPDC model(hide<DecorrelationModel>(
      network, checked({.learning_rate = archive.number("learning_rate"),
                        .time_step = archive.number("time_step"),
                        .regularization = archive.number("regularization")})));
  BpdcState& memory = model.model_->memory;
  memory.state = read_state(archive, *network);
  memory.weights = std::move(weights);
  for (Index k = 0; k < shape.outputs; ++k)
    memory.neurons[k] = {.state = neurons(k, 0), .error = neurons(k, 1)};
  return model;
}

}  // namespace syncline
