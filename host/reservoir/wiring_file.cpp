// A network's arrays in a model's archive.

#include <cmath>
#include <numeric>

#include "host/core/check.hpp"
#include "host/reservoir/sparse_rows.hpp"
#include "host/reservoir/wiring.hpp"

namespace syncline::detail {
namespace {

/// In the order in which they are stored. All but the last are shares.
std::vector<float*> constants_of(SpikingCell& cell) {
  std::vector all{&cell.trace_kept, &cell.potential_kept, &cell.current_kept, &cell.background};
  for (auto* synapses : {&cell.excitatory, &cell.inhibitory}) {
    for (Synapse& synapse : *synapses)
      all.insert(all.end(), {&synapse.usage, &synapse.spent_kept, &synapse.usage_kept});
  }
  all.push_back(&cell.refractory_ticks);
  return all;
}

void write_cell(io::NpzWriter& archive, SpikingCell cell) {
  std::vector<double> constants;
  for (const float* constant : constants_of(cell)) constants.push_back(*constant);
  archive.add("neuron_constants", constants);
  archive.add("ticks", cell.ticks);
  archive.add("first_inhibitory", cell.first_inhibitory);
  archive.add("first_encoder", cell.first_encoder);
}

SpikingCell read_cell(const io::NpzReader& archive, Index units) {
  const auto count = [&](const std::string& name, Index least, Index most) {
    const Index value = archive.count(name);
    require(value >= least && value <= most, "its {} is {}, not {} to {}", name, value, least,
            most);
    return static_cast<int>(value);
  };
  SpikingCell cell{};
  cell.ticks = count("ticks", 1, max_ticks);
  cell.first_inhibitory = count("first_inhibitory", 0, units);
  cell.first_encoder = count("first_encoder", 1, units);
  const std::vector<float*> targets = constants_of(cell);
  const std::vector<float> constants = archive.floats("neuron_constants", {std::ssize(targets)});
  for (std::size_t k = 0; k < targets.size(); ++k) {
    require(constants[k] >= 0 && (constants[k] <= 1 || k + 1 == targets.size()),
            "its neuron constant {} is {}", k, constants[k]);
    *targets[k] = constants[k];
  }
  return cell;
}

void write_units(io::NpzWriter& archive, const std::string& name,
                 const std::vector<ChannelUnit>& units) {
  Matrix table{.rows = std::ssize(units), .columns = 2, .values = {}};
  for (const auto& [offset, scale] : units)
    table.values.insert(table.values.end(), {offset, scale});
  if (!units.empty()) archive.add(name, table);
}

std::vector<ChannelUnit> read_units(const io::NpzReader& archive, const std::string& name) {
  if (!archive.has(name)) return {};
  const Matrix table = archive.matrix(name, io::any_extent, 2);
  std::vector<ChannelUnit> units;
  for (Index k = 0; k < table.rows; ++k) {
    require(table(k, 1) > 0, "its {} has the scale {}", name, table(k, 1));
    units.push_back({.offset = table(k, 0), .scale = table(k, 1)});
  }
  return units;
}

template <class T>
std::vector<T> read_indices(const io::NpzReader& archive, const std::string& name, Index size) {
  std::vector<T> indices;
  for (const double value : archive.vector(name, size)) {
    require(value >= 0 && value < std::ldexp(1, std::numeric_limits<T>::digits) &&
                value == std::floor(value),
            "its {} holds {}, which is no index", name, value);
    indices.push_back(static_cast<T>(value));
  }
  return indices;
}

}  // namespace

void write_wiring(io::NpzWriter& archive, const Wiring& wiring) {
  if (wiring.is_liquid()) write_cell(archive, std::get<SpikingCell>(wiring.cell));
  write_units(archive, "input_units", wiring.channels.inputs);
  write_units(archive, "output_units", wiring.channels.outputs);
  archive.add("feeds_back", wiring.shape.feeds_back ? 1 : 0);
  archive.add("parallel_in_time", wiring.parallel_in_time ? 1 : 0);
  archive.add_number("leak", wiring.leak);
  archive.add("dense_weights", wiring.dense);
  const auto& [offsets, columns, values] = wiring.sparse;
  if (values.empty()) return;
  archive.add_indices<Index>("sparse_offsets", offsets);
  archive.add_indices<std::int32_t>("sparse_columns", columns);
  archive.add("sparse_weights", values, {std::ssize(values)});
}

Wiring read_wiring(const io::NpzReader& archive) {
  Wiring wiring;
  wiring.channels = {.inputs = read_units(archive, "input_units"),
                     .outputs = read_units(archive, "output_units")};
  wiring.dense = archive.matrix("dense_weights");
  wiring.leak = archive.number("leak");
  wiring.parallel_in_time = archive.count("parallel_in_time") != 0;
  require_valid({.leak = wiring.leak});
  const Index units = wiring.dense.rows;
  require_units(units);
  StateShape& shape = wiring.shape;
  shape = {.variables = TanhCell::variables,
           .units = units,
           .features = units,
           .inputs = std::ssize(wiring.channels.inputs),
           .outputs = std::ssize(wiring.channels.outputs),
           .feeds_back = archive.count("feeds_back") != 0};
  if (archive.has("neuron_constants")) {
    shape.variables = SpikingCell::variables;
    shape.features = wiring.cell.emplace<SpikingCell>(read_cell(archive, units)).first_encoder;
  }
  require(shape.channels() > 0 &&
              wiring.dense.columns == (wiring.is_liquid() ? 1 : shape.channels() + 1) &&
              std::ranges::all_of(wiring.dense.values,
                                  [](double v) { return std::fabs(v) <= largest_signal; }),
          "its dense weights do not suit its {} channels", shape.channels());

  SparseMatrix& sparse = wiring.sparse;
  sparse.offsets.assign(units + 1, 0);
  if (archive.has("sparse_weights")) {
    sparse.offsets = read_indices<Index>(archive, "sparse_offsets", units + 1);
    sparse.columns = read_indices<std::int32_t>(archive, "sparse_columns", sparse.offsets.back());
    sparse.values = archive.floats("sparse_weights", {sparse.offsets.back()});
    sparse = tidied(sparse, wiring.is_liquid() ? wiring.signals() : units, "its sparse weights");
  }
  return wiring;
}

}  // namespace syncline::detail
