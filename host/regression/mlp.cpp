#include "syncline/mlp.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/network/layer_file.hpp"
#include "host/regression/mlp_training.hpp"
#include "host/regression/process.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/network/kernels.hpp"

namespace syncline {
namespace detail {

struct Regressor {
  Regressor(std::shared_ptr<Backend> device, std::span<const LayerWeights> layers)
      : backend(std::move(device)), network(*backend, layers) {}

  std::shared_ptr<Backend> backend;
  Mlp network;
  std::vector<double> input_offsets;
  std::vector<double> input_factors;
  OutputUnits units;
};

namespace {

constexpr std::string_view mlp_kind = "mlp";
constexpr int max_units = 16'384;
constexpr int max_layers = 64;
constexpr int max_batch = 65'536;

void require_valid(const MlpOptions& options) {
  require(options.hidden.size() <= max_layers, "there are {} hidden layers; the limit is {}",
          options.hidden.size(), max_layers);
  for (const int units : options.hidden)
    require(units >= 1 && units <= max_units, "a hidden layer has {} units; use 1 to {}", units,
            max_units);
  require(options.steps.value_or(1) > 0, "steps is {}; it must be positive",
          options.steps.value_or(1));
  require(options.batch_size > 0 && options.batch_size <= max_batch &&
              options.batch_size % SumGradients::part_rows == 0,
          "batch_size is {}; use a multiple of {}, up to {}", options.batch_size,
          SumGradients::part_rows, max_batch);
  require(options.learning_rate > 0 && options.learning_rate <= 1,
          "learning_rate is {}; it must be above 0 and at most 1", options.learning_rate);
  const double decay = options.weight_decay.value_or(0);
  require(decay >= 0 && decay * options.learning_rate < 1,
          "weight_decay is {}; it must be from 0, and below 1 over the learning rate", decay);
}

void narrow(const Algebra& algebra, const Block& rows, std::span<const double> offsets,
            std::span<const double> factors, float* target) {
  algebra.standardize(rows, offsets, factors);
  algebra.backend().run(NarrowRows{.source = rows, .target = target});
}

OwnedMaps read_standardized(Algebra& algebra, const Table& table, std::span<const double> offsets,
                            std::span<const double> factors) {
  OwnedMaps all(algebra.backend(), batch_of(table.rows()), static_cast<int>(table.columns()));
  for_each_batch(algebra, "reading", table.rows(), table.columns(), [&](Range rows) {
    narrow(algebra, table.read(rows), offsets, factors, all.view.at(rows.begin));
  });
  return all;
}

/// A column that never varied gets 0: training could not tell what its weights should be.
std::vector<double> factors_of(const Moments& moments) {
  std::vector<double> factors = moments.deviations();
  for (double& factor : factors) factor = factor > 0 ? 1 / factor : 0;
  return factors;
}

}  // namespace
}  // namespace detail

using namespace detail;

MLP::MLP(Context& context, const MatrixView& x, const MatrixView& y, const MlpOptions& options)
    : network_(nullptr, nullptr) {
  require_valid(options);
  const int steps = options.steps.value_or(
      static_cast<int>(std::clamp<Index>(200 * x.rows / options.batch_size, 3000, 50'000)));
  std::vector<int> widths = options.hidden;
  widths.insert(widths.begin(), static_cast<int>(x.columns));
  widths.push_back(static_cast<int>(y.columns));
  const double weights = std::inner_product(widths.begin() + 1, widths.end(), widths.begin(), 0.0,
                                            std::plus(), [](double a, double b) { return a * b; });
  // A step of a small network takes the CPU less than its launches take a GPU.
  const double step_seconds = std::max(0.0, (2e-10 * weights * options.batch_size) - 2e-4);
  const std::shared_ptr<Backend> backend =
      context.backends().choose({.core_seconds = steps * step_seconds,
                                 .device_bytes = (4 * static_cast<double>(x.rows) *
                                                  static_cast<double>(x.columns + y.columns)) +
                                                 (weights * (16 + (options.batch_size / 16.0))),
                                 .input_gpu = std::max(x.gpu, y.gpu)});
  Algebra algebra(*backend, options.progress);
  const Table inputs(*backend, x, "x");
  const Table targets(*backend, y, "y");
  inputs.require_pairs_with(targets);
  require_host_memory(8 * weights, "the network");
  const Moments of_inputs = inputs.measure(algebra);
  const Moments of_targets = targets.measure(algebra);

  const OwnedMaps rows =
      read_standardized(algebra, inputs, of_inputs.means(), factors_of(of_inputs));
  const OwnedMaps wanted =
      read_standardized(algebra, targets, of_targets.means(), factors_of(of_targets));
  MlpOptions settled = options;
  settled.steps = steps;
  network_ =
      hide<Regressor>(backend, train_regressor(*backend, widths, rows.view, wanted.view, settled));
  network_->input_offsets = of_inputs.means();
  network_->input_factors = factors_of(of_inputs);
  network_->units = {.offsets = of_targets.means(), .scales = of_targets.deviations()};
}

std::string MLP::device() const { return network_->backend->name(); }
Index MLP::inputs() const { return std::ssize(network_->input_offsets); }

Matrix MLP::predict(const MatrixView& x, const ProgressCallback& progress) const {
  Backend& backend = *network_->backend;
  Algebra algebra(backend, progress);
  const Table queries(backend, x, "x", inputs());
  const auto& [offsets, scales] = network_->units;
  Matrix result = make_matrix(x.rows, std::ssize(scales));
  for_each_batch(algebra, "prediction", x.rows, network_->network.widest(), [&](Range rows) {
    const OwnedMaps batch(backend, batch_of(rows.size()), static_cast<int>(inputs()));
    narrow(algebra, queries.read(rows), network_->input_offsets, network_->input_factors,
           batch.view.data);
    const Maps outputs = network_->network.forward(batch.view);
    std::vector<float> values(rows.size() * outputs.channels);
    backend.download(values.data(), outputs.data, std::span(values).size_bytes());
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index k = 0; k < result.columns; ++k)
        result(rows.begin + i, k) = offsets[k] + (scales[k] * values[(i * outputs.channels) + k]);
    }
  });
  return result;
}

std::string MLP::to_bytes() const {
  io::NpzWriter archive = start_model(mlp_kind);
  write_layers(archive, network_->network.download());
  archive.add("input_offsets", network_->input_offsets);
  archive.add("input_factors", network_->input_factors);
  network_->units.write(archive);
  return archive.pack();
}

MLP MLP::from_bytes(Context& context, std::string_view bytes) {
  const io::NpzReader archive = open_model(bytes, mlp_kind);
  const std::vector<double> offsets = archive.vector("input_offsets");
  const std::vector<LayerWeights> layers = read_dense_layers(archive, std::ssize(offsets));
  MLP model(hide<Regressor>(context.backends().choose({}), layers));
  model.network_->input_offsets = offsets;
  model.network_->input_factors = archive.vector("input_factors", std::ssize(offsets));
  model.network_->units = OutputUnits::read(archive, layers.back().outputs);
  return model;
}

}  // namespace syncline
