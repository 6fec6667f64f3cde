#pragma once

// Sums by label over a row, with no table as large as the number of labels.

#include <cstdint>

#include "kernels/portable.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

template <class Value>
struct Labelled {
  Label label = ground_label;  ///< Values of the ground are left out.
  Value value{};
};

/// Called as `kernel(team, sums, i)` for each index below `count()`, with empty sums that have room
/// for `length(i)` labels. No length exceeds `longest()`. The sums offer
///
///     add(Labelled<Value>)   for the whole team at once, and in the order of its lanes,
///     size(), operator[](k)  the labels with their sums, in the order they first came.
template <class K>
concept GatherKernel = requires(const K& kernel, Index i) {
  typename K::Value;
  { kernel.count() } -> std::convertible_to<Index>;
  { kernel.length(i) } -> std::convertible_to<Index>;
  { kernel.longest() } -> std::convertible_to<Index>;
};

/// Adds `entry(p)` for each position.
template <class Team, class Sums, class Entry>
SYNCLINE_HD void gather(const Team& team, Sums& sums, Range positions, const Entry& entry) {
  for (Index first = positions.begin; first < positions.end; first += Team::size) {
    const Index p = first + team.lane;
    sums.add(p < positions.end ? entry(p) : decltype(entry(p)){});
  }
}

/// Where a label goes in a hash table of 2^bits slots.
constexpr std::uint32_t home_slot(Label label, int bits) {
  return (static_cast<std::uint32_t>(label) * 0x9e3779b1U) >> static_cast<unsigned>(32 - bits);
}

}  // namespace syncline::detail
