#include "host/pairs/links.hpp"

#include "host/core/check.hpp"
#include "kernels/pairs/kernels.hpp"

namespace syncline::detail {

OwnedLinks::OwnedLinks(Backend& backend, Index count) {
  require(count <= max_links, "{} pairs interact; the limit is {}", count, max_links);
  ends = Buffer<std::int32_t>(backend, 2 * count);
  values = Buffer<float>(backend, count);
  view = {.count = count, .ends = ends.data(), .values = values.data()};
}

OwnedGraph to_graph(Backend& backend, const Links& links, Index size) {
  LabelSorter sorter(backend, 2 * links.count);
  const Members ends = sorter.sort(links.ends, static_cast<Label>(size));
  std::int32_t entries = 0;
  backend.download(&entries, ends.starts + size, sizeof(entries));
  OwnedGraph graph{.view = {},
                   .starts = Buffer<Index>(backend, size + 1),
                   .columns = Buffer<std::int32_t>(backend, entries),
                   .weights = Buffer<float>(backend, entries)};
  Buffer<std::int32_t> longest(backend, 1);
  longest.zero();
  backend.run(WriteRows{.links = links,
                        .ends = ends,
                        .starts = graph.starts.data(),
                        .columns = graph.columns.data(),
                        .weights = graph.weights.data(),
                        .longest = longest.data()});
  graph.view = {.size = size,
                .starts = graph.starts.data(),
                .ends = graph.starts.data() + 1,
                .columns = graph.columns.data(),
                .weights = graph.weights.data(),
                .longest_row = longest.download(0)};
  return graph;
}

SparseMatrix download(const OwnedGraph& graph) {
  return {.offsets = graph.starts.download(),
          .columns = graph.columns.download(),
          .values = graph.weights.download()};
}

}  // namespace syncline::detail
