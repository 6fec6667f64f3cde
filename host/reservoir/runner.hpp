#pragma once

// Takes sequences through a network in rounds of bounded size.

#include <functional>
#include <optional>
#include <vector>

#include "host/reservoir/network.hpp"
#include "host/reservoir/series.hpp"

namespace syncline::detail {

/// For each output, the weights of the features, the direct inputs and a 1, all standardised.
struct Readout {
  Matrix weights;
  /// If it has rows, it serves until the state has this age. The states that follow rest are
  /// unlike the later ones, and the other weights can err on them by any amount.
  Matrix starting = Matrix();
  Index starting_steps = 0;

  [[nodiscard]] Index young_steps(const ReservoirState& state) const {
    return starting.rows > 0 ? std::max<Index>(0, starting_steps - state.age) : 0;
  }
};

/// Some consecutive rows of a job, standardised and on the back end.
struct Round {
  Index first_sequence;
  Range rows;
  std::vector<Piece> pieces;
  const float* inputs = nullptr;
  const float* targets = nullptr;
  const float* features = nullptr;  ///< Those of each setting in turn.
};

struct Job {
  ReservoirState start = ReservoirState();  ///< Of every sequence.
  const Readout* readout = nullptr;
  bool closes_loop = false;  ///< Whether the outputs become the inputs.
  float input_noise = 0;
  float feedback_noise = 0;
  std::vector<Setting> settings{};  ///< To run side by side. If empty, the network's own.
  double* host_outputs = nullptr;
  float* host_features = nullptr;
  bool records_spikes = false;
  std::function<void(const Round&)> use{};
  // What `use` can take at once, and what it needs for each piece.
  Index most_rows = Table::max_rows;
  Index floats_per_piece = 0;
  std::string_view stage = "running";
};

struct RunEnd {
  ReservoirState end;  ///< Of the last sequence.
  Index chunks = 0;
  Index redone = 0;
};

RunEnd run(Algebra& algebra, const Network& network, const Series& series, const Job& job);

/// How soon the network forgets rest on the longest sequence, if it does within the limit.
std::optional<Index> measure_forgetting(const Algebra& algebra, const Network& network,
                                        const Series& series, const Setting& setting, Index limit);

}  // namespace syncline::detail
