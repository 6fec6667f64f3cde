#pragma once

#include "host/reservoir/setup.hpp"
#include "syncline/echo_state_network.hpp"

namespace syncline::detail {

/// The reservoir's options, with the leak and the scalings that do best on a small one.
ReservoirChoice tune(Context& context, Algebra& algebra, const std::shared_ptr<Backend>& backend,
                     const EchoStateOptions& options, const ChannelUnits& channels,
                     const Series& series);

/// What to try for a generator that soon loses track: slower units, and stronger feedback.
std::vector<ReservoirChoice> list_alternatives(const ReservoirChoice& choice);

}  // namespace syncline::detail
