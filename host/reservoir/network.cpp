#include "host/reservoir/network.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/check.hpp"
#include "host/reservoir/sparse_rows.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/reservoir/cpu/drive.hpp"

namespace syncline::detail {
namespace {

constexpr Index panel = Connections::panel;

}  // namespace

Network::Network(std::shared_ptr<Backend> backend, Wiring wiring)
    : backend_(std::move(backend)),
      wiring_(std::move(wiring)),
      input_units_(*backend_, wiring_.channels.inputs),
      output_units_(*backend_, wiring_.channels.outputs) {
  // From this density on, multiplying the zeros too is faster.
  const double dense_share = backend_->is_host() ? 0.3 : 0.15;
  const bool is_dense =
      !wiring_.is_liquid() && static_cast<double>(wiring_.sparse.values.size()) >
                                  dense_share * static_cast<double>(shape().units * shape().units);
  weights_.units = shape().units;
  weights_.signals = wiring_.signals();
  weights_.first_dense = is_dense ? 0 : weights_.signals - wiring_.dense.columns;
  upload_sparse();
  upload_dense();
}

void Network::upload_sparse() {
  const SparseMatrix& rows = wiring_.sparse;
  const Index units = weights_.first_dense == 0 ? 0 : weights_.units;
  std::vector<Index> first_slots(weights_.panels() + 1);
  for (Index unit = 0; unit < units; ++unit) {
    Index& longest = first_slots[(unit / panel) + 1];
    longest = std::max(longest, row_of(rows, unit).size());
  }
  for (Index p = 0; p < weights_.panels(); ++p) first_slots[p + 1] += first_slots[p];
  weights_.first_slots = first_slots.data();
  weights_.slots = first_slots.back();

  require_host_memory(16.0 * static_cast<double>(weights_.slots * panel), "the weights");
  std::vector<std::int32_t> sources(weights_.slots * panel);
  std::vector<float> values(sources.size());
  for (Index unit = 0; unit < units; ++unit) {
    const Range row = row_of(rows, unit);
    for (Index k = 0; k < row.size(); ++k) {
      sources[weights_.sparse_offset(unit, k)] = rows.columns[row.begin + k];
      values[weights_.sparse_offset(unit, k)] = rows.values[row.begin + k];
    }
  }
  weights_.first_slots = (first_slots_ = Buffer<Index>(*backend_, first_slots)).data();
  weights_.sources = (sources_ = Buffer<std::int32_t>(*backend_, sources)).data();
  weights_.sparse = (sparse_ = Buffer<float>(*backend_, values)).data();
}

void Network::upload_dense() {
  // The CPU reads a panel at a time, and cuBLAS needs a plain matrix.
  const Index padded = weights_.panels() * panel;
  weights_.panel_step = backend_->is_host() ? weights_.dense_count() * panel : panel;
  weights_.signal_step = backend_->is_host() ? panel : padded;
  require_host_memory(8.0 * static_cast<double>(padded * weights_.dense_count()), "the weights");
  std::vector<float> values(padded * weights_.dense_count());
  const Index recurrent = weights_.dense_count() - wiring_.dense.columns;
  for (Index unit = 0; unit < weights_.units; ++unit) {
    const Range row = recurrent > 0 ? row_of(wiring_.sparse, unit) : Range{};
    for (Index e = row.begin; e < row.end; ++e)
      values[weights_.dense_offset(unit, wiring_.sparse.columns[e])] = wiring_.sparse.values[e];
    for (Index c = 0; c < wiring_.dense.columns; ++c)
      values[weights_.dense_offset(unit, recurrent + c)] =
          static_cast<float>(wiring_.dense(unit, c));
  }
  weights_.dense = (dense_ = Buffer<float>(*backend_, values)).data();
}

ReservoirState Network::checked(const ReservoirState& state) const {
  if (state.values.empty()) return {.values = std::vector<float>(shape().size())};
  const Index size = std::ssize(state.values);
  require(size == shape().size() || size == shape().first_output(),
          "the state has {} numbers, but this network's has {}", size, shape().size());
  require(state.age >= 0 && state.age <= Index{1} << 62U, "the state has the age {}", state.age);
  require(std::ranges::all_of(state.values, [](float v) { return std::fabs(v) <= largest_signal; }),
          "the state holds NaN, or a number beyond {:g}", largest_signal);
  ReservoirState whole = state;
  whole.values.resize(shape().size());
  return whole;
}

Buffer<float> Network::make_states(Index count, std::span<const float> host_state) const {
  Buffer<float> states(*backend_, count * shape().size());
  states.upload(host_state);
  for (Index filled = shape().size(); filled < states.size(); filled *= 2) {
    backend_->copy(states.data() + filled, states.data(),
                   sizeof(float) * std::min(filled, states.size() - filled));
  }
  return states;
}

ReservoirKernel Network::kernel(DriveArguments arguments) const {
  arguments.weights = weights_;
  arguments.shape = shape();
  arguments.course.output_units = output_units();
  return std::visit(
      [&]<class Cell>(const Cell& cell) {
        Drive<Cell> drive{};
        static_cast<DriveArguments&>(drive) = arguments;
        drive.cell = cell;
        return ReservoirKernel(drive);
      },
      wiring_.cell);
}

void Network::drive(const Algebra& algebra, const Course& course, float* states,
                    std::vector<Lane> lanes) const {
  std::ranges::stable_sort(lanes, std::greater(), &Lane::steps);
  const Buffer<Lane> uploaded(*backend_, lanes);
  const int ticks = std::visit([](const auto& cell) { return cell.ticks; }, wiring_.cell);
  const Index work = ticks * (weights_.entries() + (8 * shape().size()) + 1000);
  const Index budget = backend_->is_host() ? 2'000'000'000 : 100'000'000'000;
  for (Index first = 0; !lanes.empty();) {
    // Few lanes use the machine badly.
    const Index steps =
        std::clamp<Index>(budget / work / (std::ssize(lanes) + 16), 4, most_launch_ticks / ticks);
    const Range slice{.begin = first, .end = std::min(first + steps, lanes.front().steps)};
    backend_->run(kernel({.course = course,
                          .states = states,
                          .lanes = uploaded.data(),
                          .lane_count = std::ssize(lanes),
                          .steps = slice}));
    first = slice.end;
    while (!lanes.empty() && lanes.back().steps <= first) lanes.pop_back();
    if (!lanes.empty()) backend_->wait();
    algebra.pulse();
  }
}

std::vector<float> Network::distances(const float* states, std::span<const StatePair> pairs,
                                      float least_scale) const {
  const Buffer<StatePair> uploaded(*backend_, pairs);
  return backend_output<float>(*backend_, uploaded.size(), [&](float* found) {
    backend_->run(CompareStates{.states = states,
                                .shape = shape(),
                                .pair_count = uploaded.size(),
                                .pairs = uploaded.data(),
                                .least_scale = least_scale,
                                .distances = found});
  });
}

Stepper::Stepper(std::shared_ptr<const Network> network)
    : network_(network->backend().is_host()
                   ? std::move(network)
                   : std::make_shared<Network>(std::make_shared<CpuBackend>(1), network->wiring())),
      input_(network_->shape().inputs),
      scratch_(lane_scratch(network_->shape(), network_->wiring().signals())) {}

void Stepper::step(std::span<const double> input, ReservoirState& state, const double* readout,
                   double* outputs) {
  standardize_step(input, network_->wiring().channels.inputs, "the input", input_);
  const Lane lane{.steps = 1, .setting = network_->setting()};
  drive_alone(network_->kernel({.course = {.inputs = input_.data(),
                                           .readout = readout,
                                           .direct = network_->wiring().direct_inputs(),
                                           .outputs = outputs},
                                .states = state.values.data(),
                                .lanes = &lane,
                                .lane_count = 1,
                                .steps = {.begin = 0, .end = 1}}),
              scratch_.data());
  ++state.age;
}

void standardize_step(std::span<const double> values, std::span<const ChannelUnit> units,
                      std::string_view name, std::span<float> target) {
  require(values.size() == units.size(), "{} has {} numbers, but the model has {}", name,
          values.size(), units.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    require(std::isfinite(values[k]), "{} holds {} at {} (counted from 0); it must be finite", name,
            values[k], k);
    target[k] = units[k].standard(values[k]);
  }
}

}  // namespace syncline::detail
