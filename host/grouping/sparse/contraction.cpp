// The graph of a partition's groups.

#include <utility>

#include "host/grouping/sparse/interaction.hpp"
#include "kernels/sparse/kernels.hpp"

namespace syncline::detail {
namespace {

/// The members of each label in lists of limited length.
struct Pieces {
  Buffer<std::int32_t> starts;
  Partition owners;
};

Pieces cut_pieces(Backend& backend, const Members& members) {
  const Buffer<std::int32_t> counts(backend, members.label_count);
  const Buffer<std::int32_t> so_far(backend, members.label_count);
  backend.run(CountPieces{.members = members, .pieces = counts.data()});
  backend.scan(counts.data(), counts.size(), so_far.data());
  const Index total = so_far.download(members.label_count - 1);
  Pieces pieces{
      .starts = Buffer<std::int32_t>(backend, total + 1),
      .owners = {.labels = Buffer<Label>(backend, total), .label_count = members.label_count}};
  backend.run(CutPieces{.members = members,
                        .pieces_so_far = so_far.data(),
                        .piece_labels = pieces.owners.labels.data(),
                        .piece_starts = pieces.starts.data()});
  return pieces;
}

/// A row for each label of `rows`, the sum of its members'. Each gets the room it could need, so
/// one pass is enough.
OwnedGraph merge_rows(Backend& backend, const Graph& graph, const Partition& rows,
                      const Label* column_labels) {
  LabelSorter sorter(backend, graph.size);
  const Members members = sorter.sort(rows);
  const Pieces pieces = cut_pieces(backend, members);
  const Index count = pieces.owners.labels.size();
  const Members lists{.order = members.order,
                      .starts = pieces.starts.data(),
                      .label_count = static_cast<Label>(count)};

  OwnedGraph merged{.view = {},
                    .starts = Buffer<Index>(backend, count + 1),
                    .ends = Buffer<Index>(backend, count),
                    .masses = Buffer<std::int32_t>(backend, count)};
  Buffer<std::int32_t> longest(backend, 1);
  longest.zero();
  backend.run(MeasurePieces{.graph = graph,
                            .pieces = lists,
                            .label_count = rows.label_count,
                            .room = merged.ends.data(),
                            .masses = merged.masses.data(),
                            .longest = longest.data()});
  backend.zero(merged.starts.data(), sizeof(Index));
  backend.scan(merged.ends.data(), count, merged.starts.data() + 1);
  const Index room = merged.starts.download(count);
  merged.columns = Buffer<std::int32_t>(backend, room);
  merged.weights = Buffer<float>(backend, room);
  merged.view = {.size = count,
                 .starts = merged.starts.data(),
                 .ends = merged.ends.data(),
                 .columns = merged.columns.data(),
                 .weights = merged.weights.data(),
                 .masses = merged.masses.data(),
                 .repulsion = graph.repulsion,
                 .longest_row = longest.download(0)};
  backend.run(MergeRows{.graph = graph,
                        .pieces = lists,
                        .piece_labels = pieces.owners.labels.data(),
                        .column_labels = column_labels,
                        .longest_row = merged.view.longest_row,
                        .starts = merged.starts.data(),
                        .ends = merged.ends.data(),
                        .columns = merged.columns.data(),
                        .weights = merged.weights.data()});
  if (count == rows.label_count) return merged;
  return merge_rows(backend, merged.view, pieces.owners, nullptr);
}

}  // namespace

std::unique_ptr<SparseInteraction> SparseInteraction::contract(const Partition& partition) const {
  return std::make_unique<SparseInteraction>(
      shared_backend(), merge_rows(backend(), graph(), partition, partition.labels.data()), units_);
}

}  // namespace syncline::detail
