#include "syncline/reservoir.hpp"

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/reservoir/runner.hpp"
#include "host/reservoir/setup.hpp"
#include "host/reservoir/sparse_rows.hpp"
#include "host/reservoir/spectral_radius.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/random.hpp"

namespace syncline {

using namespace detail;

namespace {

constexpr std::string_view reservoir_kind = "reservoir";

ReservoirStates record(const Network& network, const Sequences& u, const RunOptions& options,
                       bool spikes) {
  Algebra algebra(network.backend(), options.progress);
  const StateShape& shape = network.shape();
  require(!shape.feeds_back || options.teacher,
          "the reservoir has feedback, so its states need the outputs y too");
  const Series series(network.backend(), u, options.teacher, &shape);
  ReservoirStates states{.rows = series.steps(), .columns = spikes ? shape.units : shape.features};
  const std::shared_ptr<void> memory =
      allocate_host_memory(sizeof(float) * states.rows * states.columns, "the states");
  states.values = std::static_pointer_cast<float>(memory);
  const ReservoirState rest;
  RunEnd outcome = run(algebra, network, series,
                       {.start = options.state != nullptr ? *options.state : rest,
                        .host_features = states.values.get(),
                        .records_spikes = spikes});
  if (options.state != nullptr) *options.state = std::move(outcome.end);
  states.chunks = outcome.chunks;
  states.redone = outcome.redone;
  return states;
}

/// Rest, the two corners of equal signs, and then other corners and inner points in turn.
std::vector<float> scattered_states(const StateShape& shape, Index count) {
  std::vector<float> states(count * shape.size());
  for (Index s = 1; s < count; ++s) {
    Draws draws(0, 0, s);
    for (Index i = 0; i < shape.units; ++i) {
      const float drawn = s > 2 ? (2 * draws.uniform()) - 1 : 3 - (2 * static_cast<float>(s));
      states[(s * shape.size()) + i] = s % 2 == 0 ? std::copysign(1.0F, drawn) : drawn;
    }
  }
  return states;
}

}  // namespace

double spectral_radius(Context& context, const SparseMatrix& matrix,
                       const ProgressCallback& progress) {
  return find_spectral_radius(context.backends().cpu().threads(),
                              tidied(matrix, rows_of(matrix), "the matrix"), progress);
}

Reservoir::Reservoir(Context& context, const Sequences& u, const ReservoirChoice& options,
                     const ProgressCallback& progress) {
  const std::shared_ptr<Backend> backend = choose_backend(context, options, u, {}, false);
  Algebra algebra(*backend, progress);
  const Series series(*backend, u, std::nullopt);
  ChannelUnits channels = measure_channels(algebra, options, series);
  if (const auto* own = std::get_if<ReservoirOptions>(&options)) {
    channels.outputs.resize(own->weights.feedback.values.empty() ? 0
                                                                 : own->weights.feedback.columns);
  }
  network_ = make_network(context, algebra, backend, options, std::move(channels), series);
}

ReservoirStates Reservoir::run(const Sequences& u, const RunOptions& options) const {
  return record(*network_, u, options, false);
}

ReservoirStates Reservoir::spikes(const Sequences& u, const RunOptions& options) const {
  require(network_->wiring().is_liquid(), "only a liquid has spikes");
  return record(*network_, u, options, true);
}

EchoStateTest Reservoir::test_echo_state(const MatrixView& u,
                                         const ProgressCallback& progress) const {
  constexpr Index starts = 16;
  constexpr Index longest_stride = 4096;
  constexpr double together = 1e-5;
  require(!network_->wiring().is_liquid(), "the echo state test is for tanh units, not a liquid");
  Algebra algebra(network_->backend(), progress);
  const Series series(network_->backend(), u, std::nullopt, &network_->shape());
  series.require_steps();
  const Buffer<float> states(network_->backend(), scattered_states(network_->shape(), starts));
  std::vector<StatePair> pairs;
  for (Index s = 1; s < starts; ++s) pairs.push_back({.first = 0, .second = s});

  EchoStateTest test;
  while (test.steps < u.rows && !test.forgets) {
    algebra.report("echo state test", test.steps);
    const Index stride = std::clamp<Index>(test.steps / 32, 1, longest_stride);
    const Range steps{.begin = test.steps, .end = std::min(u.rows, test.steps + stride)};
    const Buffer<float> inputs =
        read_rows(algebra, series.inputs, network_->input_units(), {{steps}});
    std::vector<Lane> lanes;
    lanes.reserve(starts);
    for (Index s = 0; s < starts; ++s)
      lanes.push_back({.steps = steps.size(), .from = s, .setting = network_->setting()});
    network_->drive(algebra, {.inputs = inputs.data()}, states.data(), std::move(lanes));
    test.steps = steps.end;
    test.distance = std::ranges::max(network_->distances(states.data(), pairs, 1));
    test.forgets = test.distance <= together;
  }
  return test;
}

ReservoirWeights Reservoir::weights() const {
  const Wiring& wiring = network_->wiring();
  require(!wiring.is_liquid(), "a liquid has no weights of this form");
  const StateShape& shape = wiring.shape;
  ReservoirWeights weights{.recurrent = wiring.sparse,
                           .input = make_matrix(shape.units, shape.inputs),
                           .feedback = make_matrix(shape.units, shape.channels() - shape.inputs)};
  for (Index i = 0; i < shape.units; ++i) {
    double bias = wiring.dense(i, shape.channels());
    for (Index c = 0; c < shape.channels(); ++c) {
      const bool is_input = c < shape.inputs;
      const Index own = is_input ? c : c - shape.inputs;
      const ChannelUnit unit = (is_input ? wiring.channels.inputs : wiring.channels.outputs)[own];
      const double weight = wiring.dense(i, c) / unit.scale;
      (is_input ? weights.input : weights.feedback)(i, own) = weight;
      bias -= weight * unit.offset;
    }
    weights.bias.push_back(bias);
  }
  return weights;
}

bool Reservoir::is_liquid() const { return network_->wiring().is_liquid(); }
double Reservoir::leak() const { return network_->wiring().leak; }
Index Reservoir::units() const { return network_->shape().features; }
Index Reservoir::inputs() const { return network_->shape().inputs; }
std::string Reservoir::device() const { return network_->backend().name(); }

std::string Reservoir::to_bytes() const {
  io::NpzWriter archive = start_model(reservoir_kind);
  write_wiring(archive, network_->wiring());
  return archive.pack();
}

Reservoir Reservoir::from_bytes(Context& context, std::string_view bytes) {
  return Reservoir(read_network(context, open_model(bytes, reservoir_kind)));
}

}  // namespace syncline
