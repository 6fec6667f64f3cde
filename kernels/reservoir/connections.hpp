#pragma once

#include <cstdint>

#include "kernels/portable.hpp"

namespace syncline::detail {

/// The weights from a network's signals to its units, stored in panels of units. The signals are
/// what the units emit, then the channels, then a 1. A sparse part may read any of them, and a
/// dense part reads the last ones.
struct Connections {
  static constexpr int panel = 32;

  Index units = 0;
  Index signals = 0;

  /// Where each panel's slots start, and then where the last one's end. A slot has a source and a
  /// weight for each unit of its panel.
  const Index* first_slots = nullptr;
  Index slots = 0;
  const std::int32_t* sources = nullptr;
  const float* sparse = nullptr;

  Index first_dense = 0;
  const float* dense = nullptr;
  Index panel_step = 0;
  Index signal_step = 0;  ///< On the CPU, `panel`.

  [[nodiscard]] constexpr Index panels() const { return ceil_div(units, panel); }
  [[nodiscard]] constexpr Index dense_count() const { return signals - first_dense; }
  [[nodiscard]] constexpr Index entries() const {
    return (slots * panel) + (units * dense_count());
  }
  [[nodiscard]] constexpr Index dense_offset(Index unit, Index k) const {
    return (unit / panel * panel_step) + (k * signal_step) + (unit % panel);
  }
  [[nodiscard]] SYNCLINE_HD Index sparse_offset(Index unit, Index k) const {
    return ((first_slots[unit / panel] + k) * panel) + (unit % panel);
  }
  [[nodiscard]] SYNCLINE_HD Index sparse_count(Index unit) const {
    return first_slots[(unit / panel) + 1] - first_slots[unit / panel];
  }
};

}  // namespace syncline::detail
