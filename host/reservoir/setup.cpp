#include "host/reservoir/setup.hpp"

#include "host/core/check.hpp"
#include "host/reservoir/plasticity.hpp"

namespace syncline::detail {
namespace {

std::vector<ChannelUnit> measure_units(Algebra& algebra, const std::optional<Table>& table,
                                       bool standardizes) {
  if (!table) return {};
  std::vector<ChannelUnit> units(table->columns());
  if (!standardizes) return units;
  const Moments moments = table->measure(algebra);
  std::ranges::transform(
      moments.means(), moments.spreads(), units.begin(),
      [](double mean, double spread) { return ChannelUnit{.offset = mean, .scale = spread}; });
  return units;
}

}  // namespace

std::shared_ptr<Backend> choose_backend(Context& context, const ReservoirChoice& choice,
                                        const Sequences& u, const MatrixView& y, bool fits) {
  require_units(units_of(choice));
  const auto units = static_cast<double>(units_of(choice));
  const auto steps = static_cast<double>(std::max(u.rows.rows, y.rows));
  double sources = 0;
  if (const auto* options = std::get_if<ReservoirOptions>(&choice)) {
    const auto given = static_cast<double>(options->weights.recurrent.values.size());
    sources = 20 + (given > 0 ? given / units : options->density.value_or(0) * units);
  } else if (u.lengths.size() >= 32) {  // A GPU gains nothing on a liquid's few sequences.
    sources = 60.0 * std::get<LiquidOptions>(choice).ticks;
  }
  const double readout = fits ? units : 0;
  return context.backends().choose(
      {.core_seconds = 3e-11 * units * ((steps * (sources + readout)) + (4 * readout * readout)),
       .device_bytes = 2e9 + (units * ((8 * sources) + (32 * readout))),
       .input_gpu = std::max(u.rows.gpu, y.gpu)});
}

void require_room_for_readout(const Backend& backend, Index width) {
  constexpr Index always_fits = 2000;
  const double bytes = 3 * sizeof(double) * static_cast<double>(width) * static_cast<double>(width);
  if (width > always_fits && bytes > backend.free_bytes()) {
    throw OutOfMemory(
        fmt::format("a readout of {} features needs {:.2f} GB, but {} has {:.2f} GB free", width,
                    bytes / 1e9, backend.name(), backend.free_bytes() / 1e9));
  }
}

ChannelUnits measure_channels(Algebra& algebra, const ReservoirChoice& choice, const Series& series,
                              Index least_steps) {
  series.require_steps();
  bool inputs = false;
  bool outputs = true;
  if (const auto* options = std::get_if<ReservoirOptions>(&choice)) {
    const ReservoirWeights& given = options->weights;
    inputs =
        options->standardize.value_or(given.input.values.empty() && given.feedback.values.empty());
    outputs = inputs || !has_feedback(*options, series.inputs ? series.inputs->columns() : 0);
  } else {
    inputs = std::get<LiquidOptions>(choice).encoders > 0;
  }
  const bool is_enough = series.steps() >= least_steps;
  return {.inputs = measure_units(algebra, series.inputs, inputs && is_enough),
          .outputs = measure_units(algebra, series.targets, outputs && is_enough)};
}

std::shared_ptr<const Network> make_network(Context& context, Algebra& algebra,
                                            const std::shared_ptr<Backend>& backend,
                                            const ReservoirChoice& choice, ChannelUnits channels,
                                            const Series& series) {
  require_units(units_of(choice));
  const auto* options = std::get_if<ReservoirOptions>(&choice);
  if (options == nullptr) {
    return std::make_shared<Network>(
        backend, wire_liquid(std::get<LiquidOptions>(choice), std::move(channels)));
  }
  Wiring wiring = wire_reservoir(context.backends().cpu().threads(), *options, std::move(channels),
                                 algebra.progress());
  if (options->plasticity) adapt_units(algebra, backend, series, *options->plasticity, wiring);
  return std::make_shared<Network>(backend, std::move(wiring));
}

std::shared_ptr<const Network> read_network(Context& context, const io::NpzReader& archive) {
  return std::make_shared<Network>(context.backends().choose({}), read_wiring(archive));
}

void write_state(io::NpzWriter& archive, const ReservoirState& state) {
  archive.add("state", state.values, {std::ssize(state.values)});
  archive.add_number("age", static_cast<double>(std::min(state.age, Index{1} << 53U)));
}

ReservoirState read_state(const io::NpzReader& archive, const Network& network) {
  return network.checked(
      {.values = archive.floats("state", {network.shape().size()}), .age = archive.count("age")});
}

}  // namespace syncline::detail
