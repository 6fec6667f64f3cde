#pragma once

// From the caller's options and data to a network.

#include <memory>

#include "host/core/backends.hpp"
#include "host/reservoir/network.hpp"
#include "host/reservoir/series.hpp"

namespace syncline::detail {

/// For running these steps, and if `fits`, for a readout's sums over them.
std::shared_ptr<Backend> choose_backend(Context& context, const ReservoirChoice& choice,
                                        const Sequences& u, const MatrixView& y, bool fits);

/// Throws before the long work, and not after it.
void require_room_for_readout(const Backend& backend, Index width);

/// With fewer steps than `least_steps`, the channels are taken as they are.
ChannelUnits measure_channels(Algebra& algebra, const ReservoirChoice& choice, const Series& series,
                              Index least_steps = 1);
/// For models that learn online, and whose first call may be short.
inline constexpr Index least_online_steps = 20;

std::shared_ptr<const Network> make_network(Context& context, Algebra& algebra,
                                            const std::shared_ptr<Backend>& backend,
                                            const ReservoirChoice& choice, ChannelUnits channels,
                                            const Series& series);

std::shared_ptr<const Network> read_network(Context& context, const io::NpzReader& archive);

void write_state(io::NpzWriter& archive, const ReservoirState& state);
ReservoirState read_state(const io::NpzReader& archive, const Network& network);

}  // namespace syncline::detail
