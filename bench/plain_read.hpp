#pragma once

#include <cstdint>
#include <span>

#include "kernels/cpu/threads.hpp"

namespace syncline::bench {

/// Reads the words once and does next to nothing with them: the limit for a pass over a matrix.
/// Each thread reads `streams` places at a time, 1 or 8; processors differ in which is faster.
std::uint32_t plain_read(const detail::Threads& threads, std::span<const std::uint32_t> words,
                         int streams);

}  // namespace syncline::bench
