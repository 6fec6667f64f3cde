#pragma once

#include <variant>
#include <vector>

#include "host/io/npz.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/reservoir/drive.hpp"
#include "syncline/reservoir.hpp"

namespace syncline::detail {

inline constexpr Index max_units = 1'000'000;
inline constexpr int max_ticks = 10'000;

/// The means and deviations of a network's inputs and outputs.
struct ChannelUnits {
  std::vector<ChannelUnit> inputs;
  std::vector<ChannelUnit> outputs;
};

/// All that makes a network, on the host.
struct Wiring {
  std::variant<TanhCell, SpikingCell> cell;
  StateShape shape;
  ChannelUnits channels;
  SparseMatrix sparse;  ///< A row for each unit, and a column for each signal.
  /// A row for each unit, for the last signals: of tanh units the channels and the 1, else the 1.
  Matrix dense;
  double leak = 1;
  bool parallel_in_time = false;

  [[nodiscard]] bool is_liquid() const { return std::holds_alternative<SpikingCell>(cell); }
  [[nodiscard]] Index first_channel() const {
    return shape.units * (is_liquid() ? SpikingCell::emitted : TanhCell::emitted);
  }
  [[nodiscard]] Index signals() const { return first_channel() + shape.channels() + 1; }
  /// The inputs that a readout sees. A liquid's sees only spikes.
  [[nodiscard]] Index direct_inputs() const { return is_liquid() ? 0 : shape.inputs; }
  [[nodiscard]] Index readout_width() const { return shape.features + direct_inputs(); }
};

/// The options' numbers, or the defaults. Throws unless they are valid.
ReservoirSetting setting_of(const ReservoirOptions& options);
void require_valid(const ReservoirSetting& setting);
bool has_given_weights(const ReservoirOptions& options);
bool has_feedback(const ReservoirOptions& options, Index inputs);
Index units_of(const ReservoirChoice& choice);
void require_units(Index units);

Wiring wire_reservoir(const Threads& threads, const ReservoirOptions& options,
                      ChannelUnits channels, const ProgressCallback& progress);
Wiring wire_liquid(const LiquidOptions& options, ChannelUnits channels);

void write_wiring(io::NpzWriter& archive, const Wiring& wiring);
Wiring read_wiring(const io::NpzReader& archive);

}  // namespace syncline::detail
