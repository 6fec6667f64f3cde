#pragma once

#include "host/grouping/interaction.hpp"

namespace syncline::detail {

/// The ends of a spectrum, in the stored units.
struct Spectrum {
  double lowest = 0;
  double highest = 0;
};

/// Estimates the extreme eigenvalues of f without its diagonal, from inside and to a few percent.
/// Each Lanczos step is a pass over the matrix, and annealing needs no more than that.
Spectrum estimate_spectrum(const Interaction& f);

}  // namespace syncline::detail
