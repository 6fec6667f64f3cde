// The readout learns to give back each example while fresh noise is added to it at every step. That
// makes the examples' surface attract: without noise it would copy any input, and never settle.

#include "syncline/associative_reservoir.hpp"

#include <cmath>

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/core/quantile.hpp"
#include "host/reservoir/associations.hpp"
#include "host/reservoir/readout.hpp"
#include "host/reservoir/setup.hpp"
#include "kernels/random.hpp"

namespace syncline {

using namespace detail;

namespace {

constexpr std::string_view associative_reservoir_kind = "associative_reservoir";
constexpr Index most_starts = 4096;
constexpr Index rows_per_unit = 50;
constexpr Index most_repeats = 200;
constexpr std::uint32_t order_stream = 16;
constexpr std::uint32_t noise_stream = 17;

/// Standardised, and in random order: the last ones choose the ridge, and the first become starts.
std::vector<float> shuffled_examples(const Algebra& algebra, const Network& network,
                                     const Series& series, std::uint64_t seed) {
  std::vector<float> values =
      read_rows(algebra, series.inputs, network.input_units(), series.sequences).download();
  const Index width = network.shape().inputs;
  for (Index r = 1; r < series.steps(); ++r) {
    const Index other = Draws(seed, order_stream, r).below(r + 1);
    for (Index c = 0; c < width; ++c)
      std::swap(values[(r * width) + c], values[(other * width) + c]);
  }
  return values;
}

/// Shows each example for some steps, and fits to those after it has settled.
void add_examples(const Algebra& algebra, const Network& network, std::span<const float> examples,
                  Range chosen, Index repeats, const AssociativeOptions& options, ReadoutFit& fit) {
  const StateShape& shape = network.shape();
  const Index steps = Associations::settling_steps + repeats;
  std::vector<float> noisy;
  std::vector<float> clean;
  std::vector<Lane> settling;
  std::vector<Lane> recorded;
  for (Index e = 0; e < chosen.size(); ++e) {
    const std::span example = examples.subspan((chosen.begin + e) * shape.inputs, shape.inputs);
    Draws draws(options.seed, noise_stream, chosen.begin + e);
    for (Index t = 0; t < steps; ++t) {
      for (const float value : example)
        noisy.push_back(static_cast<float>(value + (options.noise * draws.normal())));
      if (t < repeats) clean.insert(clean.end(), example.begin(), example.end());
    }
    settling.push_back({.steps = Associations::settling_steps, .input_row = e * steps, .from = e});
    recorded.push_back({.steps = repeats,
                        .input_row = (e * steps) + Associations::settling_steps,
                        .record_row = e * repeats,
                        .from = e});
  }
  Backend& backend = network.backend();
  const Buffer<float> inputs(backend, noisy);
  const Buffer<float> targets(backend, clean);
  const Buffer<float> states = network.make_states(chosen.size(), network.checked({}).values);
  const Range rows{.begin = 0, .end = chosen.size() * repeats};
  const Buffer<float> features(backend, rows.size() * shape.features);
  network.drive(algebra, {.inputs = inputs.data()}, states.data(), std::move(settling));
  network.drive(
      algebra,
      {.inputs = inputs.data(), .features = features.data(), .recorded_units = shape.features},
      states.data(), std::move(recorded));
  const Round round{.first_sequence = 0,
                    .rows = rows,
                    .pieces = {{.row = 0, .steps = rows, .length = rows.size()}},
                    .targets = targets.data(),
                    .features = features.data()};
  for_readout_rows(algebra, shape, 0, round, rows_where(round, [](Index) { return true; }),
                   [&](const Block& x, const Block& y) { fit.add(algebra, x, y); });
}

Matrix fit_readout(Algebra& algebra, const Network& network, std::span<const float> examples,
                   const AssociativeOptions& options) {
  const StateShape& shape = network.shape();
  const Index count = std::ssize(examples) / shape.inputs;
  const Index repeats =
      std::clamp<Index>(ceil_div(rows_per_unit * shape.units, count), 2, most_repeats);
  const Index batch = ceil_div(4 * algebra.batch_rows(shape.units, true), repeats);
  ReadoutFit fit(algebra, shape.units, shape.outputs, count * repeats, std::nullopt);
  for (Index first = 0; first < count; first += batch) {
    algebra.report("fitting", first);
    add_examples(algebra, network, examples,
                 {.begin = first, .end = std::min(count, first + batch)}, repeats, options, fit);
  }
  return solve_readout(algebra, fit.sums(), fit.best_ridge(algebra));
}

void keep_starts(Associations& model, std::span<const float> examples) {
  const Index width = model.components();
  const Index count = std::min(most_starts, std::ssize(examples) / width);
  for (Index c = 0; c < width; ++c) {
    for (Index e = 0; e < count; ++e) model.examples.push_back(examples[(e * width) + c]);
  }
  std::vector<double> gaps;
  for (const Nearest& nearest : model.find_nearest(examples.first(count * width), {}, true))
    gaps.push_back(nearest.square < Nearest().square ? std::sqrt(nearest.square) : 0);
  model.reach = quantile(gaps, 0.99) + model.noise;
}

}  // namespace

AssociativeReservoir::AssociativeReservoir(Context& context, const MatrixView& examples,
                                           const AssociativeOptions& options)
    : model_(nullptr, nullptr) {
  require(options.noise >= 1e-4 && options.noise <= 1, "noise is {}; use 0.0001 to 1",
          options.noise);
  require(examples.rows > 0 && examples.columns > 1,
          "the examples have {} rows and {} columns, but need at least 1 and 2", examples.rows,
          examples.columns);
  // A longer memory only lets the feedback ring.
  const ReservoirOptions reservoir{.units = options.units,
                                   .spectral_radius = 0.2,
                                   .input_scaling = options.input_scaling,
                                   .bias_scaling = 1,
                                   .seed = options.seed};
  const std::shared_ptr<Backend> backend =
      choose_backend(context, reservoir, examples, examples, true);
  Algebra algebra(*backend, options.progress);
  require_room_for_readout(*backend, options.units);
  Series series(examples.rows);
  series.inputs.emplace(*backend, examples, "the examples");
  ChannelUnits channels = measure_channels(algebra, reservoir, series);
  channels.outputs = channels.inputs;
  Associations model{
      .network = make_network(context, algebra, backend, reservoir, std::move(channels), series),
      .noise = options.noise};
  const std::vector<float> shuffled =
      shuffled_examples(algebra, *model.network, series, options.seed);
  model.readout = fit_readout(algebra, *model.network, shuffled, options);
  keep_starts(model, shuffled);
  model_ = hide<Associations>(std::move(model));
}

Completion AssociativeReservoir::complete(const Matrix& partial, const Matrix& near,
                                          const ProgressCallback& progress) const {
  Algebra algebra(model_->network->backend(), progress);
  return recall(algebra, *model_, partial, near);
}

Index AssociativeReservoir::inputs() const { return model_->components(); }
std::string AssociativeReservoir::device() const { return model_->network->backend().name(); }

std::string AssociativeReservoir::to_bytes() const {
  io::NpzWriter archive = start_model(associative_reservoir_kind);
  write_wiring(archive, model_->network->wiring());
  archive.add("readout", model_->readout);
  archive.add("starts", model_->examples, {inputs(), model_->example_count()});
  archive.add_number("noise", model_->noise);
  archive.add_number("reach", model_->reach);
  return archive.pack();
}

AssociativeReservoir AssociativeReservoir::from_bytes(Context& context, std::string_view bytes) {
  const io::NpzReader archive = open_model(bytes, associative_reservoir_kind);
  const auto network = read_network(context, archive);
  const StateShape& shape = network->shape();
  require(shape.outputs == shape.inputs, "its outputs are not its inputs");
  return AssociativeReservoir(hide<Associations>(
      Associations{.network = network,
                   .readout = archive.matrix("readout", shape.outputs, shape.features + 1),
                   .examples = archive.floats("starts", {shape.inputs, io::any_extent}),
                   .noise = archive.number("noise"),
                   .reach = archive.number("reach")}));
}

}  // namespace syncline
