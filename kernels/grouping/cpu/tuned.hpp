#pragma once

// The grouping kernels that have loops of their own on the CPU.

#include "kernels/cpu/threads.hpp"
#include "kernels/grouping/layers.hpp"
#include "kernels/grouping/matrix.hpp"
#include "kernels/grouping/moves.hpp"
#include "kernels/grouping/oscillators.hpp"
#include "kernels/grouping/thermal.hpp"

namespace syncline::detail {

void launch(const Threads& threads, const SummarizeRows& kernel);
void launch(const Threads& threads, const FindAsymmetry& kernel);
void launch(const Threads& threads, const ConvertBlock& kernel);
void launch(const Threads& threads, const SweepOscillators& kernel);
void launch(const Threads& threads, const LateralField& kernel);
void launch(const Threads& threads, const AddRows& kernel);
void launch(const Threads& threads, const ProposeMoves& kernel);
void launch(const Threads& threads, const AnnealChains& kernel);

/// Hands the threads equal shares of the columns, in tiles of at most `widest`. A column's sums do
/// not depend on its tile, so neither do results on the number of threads or ranks.
template <class Work>
void for_column_tiles(const Threads& threads, Range columns, Index widest, const Work& work) {
  constexpr Index whole_cache_lines = 64;
  const Index tiles = round_up(ceil_div(columns.size(), widest), threads.count());
  threads.for_ranges(columns.size(), round_up(ceil_div(columns.size(), tiles), whole_cache_lines),
                     [&](Range tile) { work(tile.shifted(columns.begin)); });
}

}  // namespace syncline::detail
