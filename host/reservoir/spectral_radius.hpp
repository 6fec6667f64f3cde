#pragma once

#include "kernels/cpu/threads.hpp"
#include "syncline/progress.hpp"

namespace syncline::detail {

/// The matrix must be square and tidy.
double find_spectral_radius(const Threads& threads, const SparseMatrix& matrix,
                            const ProgressCallback& progress);

}  // namespace syncline::detail
