#pragma once

#include <optional>

#include "host/reservoir/readout.hpp"

namespace syncline::detail {

struct Stabilized {
  Ridge sums;
  double ridge;
  Index free_steps;  ///< For so many, its free run follows the data. A large number if to the end.
};

/// For a network whose outputs come back to it, by feedback or as its next input: the fit that does
/// best in a free run. Nothing for another network, or if the fit had no choice of ridges.
std::optional<Stabilized> stabilize(Algebra& algebra, const Network& network, const Series& series,
                                    const ReadoutFit& fit, Index washout);

}  // namespace syncline::detail
