#pragma once

#include <span>
#include <vector>

#include "kernels/algebra/block.hpp"
#include "kernels/buffer.hpp"

namespace syncline::detail {

/// A stored matrix that owns its memory. The back end must outlive it.
class OwnedBlock : public Block {
 public:
  OwnedBlock() = default;

  /// Leaves the entries uninitialised.
  OwnedBlock(Backend& backend, Index height, Index width)
      : Block{.rows = height, .columns = width, .column_step = lead(height)},
        entries_(backend, column_step * width) {
    data = entries_.data();
  }

 private:
  /// Columns start on cache lines, but not all in the same set of them.
  static Index lead(Index rows) {
    const Index whole_lines = round_up(std::max<Index>(rows, 1), 8);
    return whole_lines % 128 == 0 ? whole_lines + 8 : whole_lines;
  }

  Buffer<double> entries_;
};

}  // namespace syncline::detail
