#pragma once

#include "host/grouping/sparse/interaction.hpp"
#include "kernels/pairs/links.hpp"

namespace syncline::detail {

/// Their ends are counted in 32 bits.
inline constexpr Index max_links = 1'000'000'000;

struct OwnedLinks {
  /// Leaves the links uninitialised. Throws if there are too many.
  OwnedLinks(Backend& backend, Index count);

  Buffer<std::int32_t> ends;
  Buffer<float> values;
  Links view;
};

/// The symmetric graph of links among `size` elements. Its rows have no gaps.
OwnedGraph to_graph(Backend& backend, const Links& links, Index size);

/// A graph that `to_graph` has made, on the host.
SparseMatrix download(const OwnedGraph& graph);

}  // namespace syncline::detail
