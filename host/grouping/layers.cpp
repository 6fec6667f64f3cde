#include "host/grouping/layers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/core/check.hpp"
#include "host/grouping/checkpoint.hpp"
#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {
namespace {

// A sweep settles the features in this many blocks, each seeing the ones before it. All at once
// would need so much damping that annealing takes four times the sweeps. Where labels are
// local, neighbours would share a block anyway.
constexpr Index blocks_per_sweep = 16;
constexpr Index wide_alignment = 64;  // Whole tiles of the CPU's product.
// Annealing ends when only this share of the features is undecided, or when the temperature has
// fallen to this share of what holds a typical feature.
constexpr double tolerated_undecided = 0.02;
constexpr double final_temperature = 0.01;

// A run that continues a grouping starts at this share of what holds a typical feature.
constexpr double continuing_temperature = 0.5;

double median_attraction(std::span<const RowSummary> rows) {
  std::vector<float> attractions;
  for (const RowSummary& row : rows) {
    if (row.attraction > 0) attractions.push_back(row.attraction);
  }
  if (attractions.empty()) return 0;
  const auto middle = attractions.begin() + (std::ssize(attractions) / 2);
  std::ranges::nth_element(attractions, middle);
  return *middle;
}

double choose_inhibition(std::span<const RowSummary> rows, std::span<const double> diagonal,
                         double scale, const ClmOptions& options) {
  double bound = 0;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    bound = std::max(bound, (rows[r].attraction / scale) + std::max(0.0, diagonal[r]));
  }
  if (!options.inhibition) return bound > 0 ? 2 * bound : 1;
  require(
      *options.inhibition > bound,
      "clm.inhibition is {:g}; it must exceed {:g}, the largest sum of a row's positive entries",
      *options.inhibition, bound);
  return *options.inhibition;
}

std::vector<float> choose_significance(const Interaction& f, const ClmOptions& options) {
  if (options.significance.empty()) return std::vector<float>(f.size(), 1);
  require(std::ssize(options.significance) == f.size(),
          "clm.significance has {} entries for {} features", options.significance.size(), f.size());
  return options.significance;
}

/// Where labels are local, groups far apart share a layer.
Label count_layers(const Interaction& f, const Partition* start, Label asked) {
  return start == nullptr || f.is_local() ? asked : std::max(asked, 2 * start->label_count);
}

}  // namespace

Layers::Layers(Search& search, const Interaction& f, Label figure_layers, bool continues)
    : search_(&search),
      f_(&f),
      rows_(f.summarize()),
      host_rows_(rows_.download()),
      host_diagonal_(f.diagonal()),
      continues_(continues),
      figure_layers_(figure_layers),
      inhibition_(choose_inhibition(host_rows_, host_diagonal_, f.scale(), options().clm)),
      at_most_one_(options().clm.significance.empty() && !options().clm.inhibition),
      significance_(f.backend(), choose_significance(f, options().clm)),
      diagonal_(f.backend(), host_diagonal_),
      activity_(f.backend(), layer_count() * table_stride(f.size())) {
  const double ground = options().ground.value_or(0);
  if (!options().clm.inhibition) inhibition_ = std::max(inhibition_, 2 * ground);
  require(inhibition_ > ground, "clm.inhibition is {:g}; it must exceed the ground's coupling",
          inhibition_);
  activity_.zero();
}

Layers::Layers(Search& search, const Interaction& f, const Partition* start)
    : Layers(search, f, count_layers(f, start, search.options().labels), start != nullptr) {
  f.backend().run(SeedLayers{.state = state(),
                             .given = start != nullptr ? start->labels.data() : nullptr,
                             .random = search.random()});
}

Layers::Layers(const Layers& earlier, const Interaction& f)
    : Layers(*earlier.search_, f, earlier.figure_layers_, true) {
  set_activity(earlier.activity());
}

LayerTable Layers::table(const Buffer<float>& values) const {
  return {.data = values.data(), .stride = table_stride(f_->size())};
}

LayerState Layers::state() const {
  return {.size = f_->size(),
          .figure_layers = figure_layers_,
          .layers = layer_count(),
          .activity = table(activity_),
          .significance = significance_.data()};
}

void Layers::step(double time_step, double temperature) {
  require(time_step > 0 && std::isfinite(time_step), "time_step is {}; it must be positive",
          time_step);
  require(temperature >= 0 && std::isfinite(temperature),
          "temperature is {}; it must be zero or positive", temperature);
  at_most_one_ = false;
  const Buffer<float> field(f_->backend(), activity_.size());
  f_->field(table(activity_), figure_layers_)->compute({.end = f_->size()}, table(field), false);
  f_->backend().run(StepLayers{.state = state(),
                               .field = table(field),
                               .field_unit = 1 / f_->scale(),
                               .diagonal = diagonal_.data(),
                               .inhibition = inhibition_,
                               .ground_coupling = options().ground.value_or(0),
                               .temperature = temperature,
                               .time_step = time_step});
  f_->backend().wait();  // The caller may change the matrix next.
}

double Layers::stable_time_step(double temperature) const {
  // One over Gershgorin's bound on the Jacobian.
  const double self = std::max(0.0, -std::ranges::min(host_diagonal_));
  const double lateral =
      (std::ranges::max(host_rows_, {}, &RowSummary::strength).strength / f_->scale()) + self;
  return 1 / (1 + (inhibition_ * layer_count()) + lateral + temperature);
}

double Layers::critical_temperature() const { return estimate_spectrum(*f_).highest / f_->scale(); }

Layers::Picked Layers::pick_layers() const {
  Partition partition{.labels = Buffer<Label>(f_->backend(), f_->size()),
                      .label_count = figure_layers_};
  const Census<1> census(f_->backend(), f_->size());
  f_->backend().run(PickLayers{.state = state(),
                               .rows = rows_.data(),
                               .labels = partition.labels.data(),
                               .undecided = census.column(0)});
  const auto [undecided] = census.totals();
  require(!std::isnan(undecided), "the activities have diverged; take steps of stable_time_step()");
  return {.partition = std::move(partition), .undecided = undecided};
}

void Layers::settle(Field& lateral, double temperature, const Spectrum& spectrum) {
  const Index size = f_->size();
  const Index even_share = f_->is_local() ? size : ceil_div(size, blocks_per_sweep);
  const Index block =
      round_up(even_share, even_share > wide_alignment / 2 ? wide_alignment : row_alignment);
  const ClmOptions& constants = options().clm;
  const double softness = constants.inhibition ? 1 / (inhibition_ * f_->scale()) : 0;
  const RandomStream random = search_->random();
  const Buffer<float> fields(f_->backend(), layer_count() * table_stride(block));
  for (Index first = 0; first < size; first += block) {
    const Range features{.begin = first, .end = std::min(first + block, size)};
    const LayerTable field{.data = fields.data(), .stride = table_stride(block), .first = first};
    lateral.compute(features, field, at_most_one_);
    const SettleColumns columns{
        .state = state(),
        .features = features,
        .field = field,
        .rows = rows_.data(),
        .temperature = static_cast<float>(temperature),
        .inverse_inhibition = static_cast<float>(softness),
        .ground_coupling = static_cast<float>(options().ground.value_or(0) * f_->scale()),
        .block_share = static_cast<float>(block) / static_cast<float>(size),
        .strongest_repulsion = static_cast<float>(-spectrum.lowest),
        .random = random};
    lateral.change(features, [&] { f_->backend().run(columns); });
  }
}

Outcome Layers::run(Checkpoint* checkpoint) {
  constexpr std::string_view stage = "annealing";
  const Spectrum spectrum = estimate_spectrum(*f_);
  const double typical = std::min(spectrum.highest, median_attraction(host_rows_));
  const double coldest = final_temperature * typical;
  double temperature = continues_ ? continuing_temperature * typical : spectrum.highest;
  Partition start = pick_layers().partition;

  Outcome outcome{.partition = start.clone(), .converged = coldest <= 0};
  if (const io::NpzReader* stored = checkpoint != nullptr ? checkpoint->resume(stage) : nullptr) {
    set_activity(stored->floats("activity", {f_->size(), layer_count()}));
    temperature = stored->number("temperature");
    outcome = checkpoint->read_outcome(*stored);
  }
  const std::unique_ptr<Field> field = f_->field(table(activity_), figure_layers_);
  for (;;) {
    report(options().progress, stage, outcome.steps);
    if (outcome.converged || outcome.steps == options().max_steps) break;
    settle(*field, temperature, spectrum);
    temperature *= options().clm.cooling;
    Picked picked = pick_layers();
    outcome.partition = std::move(picked.partition);
    outcome.converged = temperature < coldest ||
                        picked.undecided <= tolerated_undecided * static_cast<double>(f_->size());
    ++outcome.steps;
    if (checkpoint == nullptr || !checkpoint->is_due()) continue;
    checkpoint->save(stage, [&](io::NpzWriter& archive) {
      archive.add("activity", activity(), {f_->size(), layer_count()});
      archive.add_number("temperature", temperature);
      checkpoint->write_outcome(archive, outcome);
    });
  }

  // Annealing melts whatever the caller had set up, which may have been better.
  if (!options().ground && f_->measure_support(start) > f_->measure_support(outcome.partition)) {
    outcome.partition = std::move(start);
  }
  if (f_->is_local()) f_->split_unconnected(outcome.partition);
  return outcome;
}

std::vector<float> Layers::activity() const {
  std::vector<float> by_layer = activity_.download();
  const LayerTable source{.data = by_layer.data(), .stride = table_stride(f_->size())};
  std::vector<float> by_feature;
  by_feature.reserve(f_->size() * layer_count());
  for (Index r = 0; r < f_->size(); ++r) {
    for (Label a = 0; a < layer_count(); ++a) by_feature.push_back(source.at(a, r));
  }
  return by_feature;
}

void Layers::set_activity(std::span<const float> activity) {
  require(std::ssize(activity) == f_->size() * layer_count(),
          "there are {} activities for {} features in {} layers", activity.size(), f_->size(),
          layer_count());
  std::vector<float> by_layer(activity_.size());
  const LayerTable target{.data = by_layer.data(), .stride = table_stride(f_->size())};
  for (Index r = 0; r < f_->size(); ++r) {
    for (Label a = 0; a < layer_count(); ++a) {
      const float x = activity[(r * layer_count()) + a];
      require(x >= 0 && std::isfinite(x),
              "the activity of feature {} in layer {} is {}; it must be zero or positive", r, a, x);
      target.at(a, r) = x;
    }
  }
  activity_.upload(by_layer);
  at_most_one_ = at_most_one_ && std::ranges::max(activity) <= 1;
}

}  // namespace syncline::detail
