// How a dense matrix is searched beyond single moves.

#include "host/grouping/dense/interaction.hpp"
#include "host/grouping/dense/thermal.hpp"
#include "host/grouping/finishing.hpp"
#include "host/grouping/grouping.hpp"
#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {

bool DenseInteraction::split_unconnected(Partition& partition) const {
  Label* labels = partition.labels.data();
  backend().run(SetLonersAside{.size = size(), .rows = rows_.data(), .labels = labels});
  LabelSorter sorter(backend(), size());
  const Members members = sorter.sort(partition);
  const Buffer<std::int32_t> roots = singletons(backend(), size()).labels;
  const Buffer<std::int32_t> parents = roots.clone();
  const Buffer<std::int32_t> is_root(backend(), size());
  const Census<2> census(backend(), size());

  for (;;) {
    backend().run(HookParts{.matrix = matrix_,
                            .members = members,
                            .labels = labels,
                            .roots = roots.data(),
                            .parents = parents.data(),
                            .hooked = census.column(0),
                            .apart = census.column(1)});
    columns_.reduce(backend(), parents.data(), size(), Reduction::least);
    backend().run(FindRoots{.size = size(),
                            .labels = labels,
                            .parents = parents.data(),
                            .roots = roots.data(),
                            .is_root = is_root.data()});
    if (const auto [hooked, apart] = census.totals(ranks()); hooked == 0) {
      number_parts(backend(), roots.data(), is_root, partition);
      return apart > 0;
    }
  }
}

Outcome DenseInteraction::form_groups(Search& search, const Partition* start) const {
  return relax(search, *this, start);
}

double DenseInteraction::escape(Search& search, Partition& partition, double support,
                                bool /*formed*/) const {
  if (search.effort() == Effort::fast) return support;
  const Cutter cut = [&](const Members& members, Label* labels) {
    const Census<1> census(backend(), matrix_.columns.size());
    backend().run(CutGroups{.matrix = matrix_,
                            .members = members,
                            .random = search.random(),
                            .labels = labels,
                            .cut_off = census.column(0)});
    columns_.share(backend(), labels);
    return census.totals(ranks())[0] > 0;
  };
  constexpr int attempts = 16;
  support = try_cuts(search, *this, partition, support, cut, attempts);
  if (search.effort() != Effort::best) return support;
  for (Partition& annealed : anneal_side_by_side(search, *this, partition)) {
    keep_better(search, *this, std::move(annealed), partition, support);
  }
  return support;
}

}  // namespace syncline::detail
