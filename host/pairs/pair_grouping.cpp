#include "host/pairs/pair_grouping.hpp"

#include <cmath>
#include <utility>

#include "host/grouping/dense/interaction.hpp"
#include "host/grouping/grouping.hpp"
#include "host/grouping/options.hpp"
#include "host/pairs/judge.hpp"
#include "host/pairs/links.hpp"
#include "kernels/pairs/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr double max_separation = 1000;

OwnedMatrix judge_matrix(const PairSource& source, const Verdicts& verdicts,
                         const ProgressCallback& progress) {
  Judge judge(source.backend(), verdicts.model, verdicts.separation);
  OwnedMatrix f(source.backend(), source.shape().elements, DType::float32);
  f.zero();
  source.for_each_batch([&](const PairBatch& batch) {
    report(progress, "pairs", static_cast<int>(batch.first_element));
    judge(batch);
    source.backend().run(
        FillMatrix{.batch = batch, .matrix = f.data<float>(), .stride = f.view().stride});
  });
  return f;
}

std::unique_ptr<Interaction> interaction_of(const PairSource& source, const Verdicts& verdicts,
                                            const GroupingOptions& options) {
  if (source.shape().dense) {
    auto dense = std::make_unique<DenseInteraction>(
        source.shared_backend(), judge_matrix(source, verdicts, options.progress));
    if (options.storage != Storage::automatic) dense->store_as(options.storage);
    return dense;
  }
  OwnedGraph graph = judge_graph(source, verdicts, options.progress);
  graph.view.repulsion = verdicts.repulsion;
  return std::make_unique<SparseInteraction>(source.shared_backend(), std::move(graph),
                                             GraphUnits{.total_mass = source.shape().elements});
}

}  // namespace

void require_valid_separation(double separation) {
  require(std::fabs(separation) <= max_separation,
          "separation is {0}; it must lie between -{1} and {1}", separation, max_separation);
}

OwnedGraph judge_graph(const PairSource& source, const Verdicts& verdicts,
                       const ProgressCallback& progress) {
  const PairShape shape = source.shape();
  Judge judge(source.backend(), verdicts.model, verdicts.separation);
  const OwnedLinks links(source.backend(), shape.elements * shape.slots);
  source.for_each_batch([&](const PairBatch& batch) {
    report(progress, "pairs", static_cast<int>(batch.first_element));
    judge(batch);
    source.backend().run(StoreLinks{.batch = batch, .links = links.view});
  });
  return to_graph(source.backend(), links.view, shape.elements);
}

Grouping group(const PairSource& source, const Verdicts& verdicts, const GroupingOptions& options) {
  require_valid(options);
  if (source.shape().elements == 0)
    return {{.converged = true, .device = source.backend().name()}, {}};
  return group(*interaction_of(source, verdicts, options), options);
}

}  // namespace syncline::detail
