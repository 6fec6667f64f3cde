#pragma once

// The ridge readouts of an echo state network.

#include "host/reservoir/readout.hpp"
#include "syncline/echo_state_network.hpp"

namespace syncline::detail {

struct Training {
  Readout readout;
  Index washout;
  ReservoirState end;
  double ridge;
  OwnedBlock root;       ///< As `RecursiveLeastSquares` needs it to go on.
  Index free_steps = 0;  ///< As in `Stabilized`.
};

/// Throws unless the options' washout and ridge suit the series.
void require_valid(const EchoStateOptions& options, const Series& series);

/// Whether it has enough sequences to learn the steps after rest from.
bool shows_many_starts(const Series& series);

Index choose_washout(const Algebra& algebra, const Network& network, const Series& series,
                     const Setting& setting);

/// The readout for these steps after rest. It learns from restarts after the washout.
Matrix train_starting(Algebra& algebra, const Network& network, const Series& series, Index washout,
                      Index steps, bool uses_beginnings);

Training train_readout(Algebra& algebra, const Network& network, const Series& series,
                       const EchoStateOptions& options);

}  // namespace syncline::detail
