#pragma once

// From a list of pairs to the rows of a graph.

#include <cstdint>

#include "kernels/grouping/members.hpp"
#include "kernels/pairs/batch.hpp"

namespace syncline::detail {

/// Pairs with their interactions. A void link has `no_partner` at both ends.
struct Links {
  Index count;
  std::int32_t* ends;  ///< All the first ends, and then all the second.
  float* values;

  [[nodiscard]] SYNCLINE_HD std::int32_t& first(Index link) const { return ends[link]; }
  [[nodiscard]] SYNCLINE_HD std::int32_t& second(Index link) const { return ends[count + link]; }
};

/// Enters a batch at its place among the links of all elements.
struct StoreLinks {
  PairBatch batch;
  Links links;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return batch.partners.extent; }

  SYNCLINE_HD void operator()(int row, int slot) const {
    const Index r = batch.first_element + row;
    const Index link = (r * batch.partners.extent.width) + slot;
    const float f = batch.weights[(Index{row} * batch.partners.extent.width) + slot];
    links.first(link) = f != 0 ? static_cast<std::int32_t>(r) : no_partner;
    links.second(link) = f != 0 ? batch.partners.at(row, slot) : no_partner;
    links.values[link] = f;
  }
};

/// Writes each element's row from the ends that have been sorted by element.
struct WriteRows {
  Links links;
  Members ends;
  Index* starts;  ///< One more than there are rows.
  std::int32_t* columns;
  float* weights;
  std::int32_t* longest;  ///< Raised from zero.

  [[nodiscard]] SYNCLINE_HD Index count() const { return ends.label_count; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index r) const {
    const Range positions = ends.of(r);
    for (Index p = positions.begin + team.lane; p < positions.end; p += Team::size) {
      const bool is_first = ends.order[p] < links.count;
      const Index link = ends.order[p] - (is_first ? 0 : links.count);
      columns[p] = is_first ? links.second(link) : links.first(link);
      weights[p] = links.values[link];
    }
    if (team.lane != 0) return;
    if (r == 0) starts[0] = 0;
    starts[r + 1] = positions.end;
    atomic_raise(*longest, static_cast<std::int32_t>(positions.size()));
  }
};

}  // namespace syncline::detail
