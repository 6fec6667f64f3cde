#pragma once

#include <memory>

#include "host/grouping/interaction.hpp"
#include "kernels/sparse/graph.hpp"

namespace syncline::detail {

/// A graph in a back end's memory. The buffers of arrays that are the caller's stay empty.
struct OwnedGraph {
  Graph view;
  Buffer<Index> starts{};
  Buffer<Index> ends{};
  Buffer<std::int32_t> columns{};
  Buffer<float> weights{};
  Buffer<std::int32_t> masses{};
};

/// What all levels of a sparse interaction share.
struct GraphUnits {
  double scale = 1;
  double separation = 0;
  Index total_mass = 0;
};

/// An interaction that is held as a graph. Nothing in it grows with the number of labels times the
/// number of features, but for the CLM's layers.
class SparseInteraction final : public Interaction {
 public:
  SparseInteraction(std::shared_ptr<Backend> backend, OwnedGraph graph, const GraphUnits& units)
      : Interaction(std::move(backend)), graph_(std::move(graph)), units_(units) {}

  [[nodiscard]] const Graph& graph() const { return graph_.view; }
  /// The interaction of the partition's groups. The ground is left out.
  [[nodiscard]] std::unique_ptr<SparseInteraction> contract(const Partition& partition) const;
  /// The mass of each label below `label_count`, or nothing if there is no repulsion.
  [[nodiscard]] Buffer<std::int32_t> weigh(const Partition& partition, Index label_count) const;
  /// The support, plus `ground_worth` for each feature in the ground.
  [[nodiscard]] double measure_worth(const Partition& partition, double ground_worth) const;

  [[nodiscard]] Index size() const override { return graph().size; }
  [[nodiscard]] double scale() const override { return units_.scale; }
  [[nodiscard]] double separation() const override { return units_.separation; }

  [[nodiscard]] bool is_local() const override { return true; }
  [[nodiscard]] Buffer<RowSummary> summarize() const override;
  void sweep(const OscillatorSweep& request) const override;
  [[nodiscard]] std::unique_ptr<Field> field(const LayerTable& activity,
                                             Label layers) const override;

  [[nodiscard]] bool is_large() const override { return size() > 100'000; }
  [[nodiscard]] double measure_support(const Partition& partition) const override {
    return measure_worth(partition, 0);
  }
  bool split_unconnected(Partition& partition) const override;
  [[nodiscard]] std::unique_ptr<LocalSearch> local_search(Search& search, Partition& partition,
                                                          double ground_worth) const override;

  [[nodiscard]] Outcome form_groups(Search& search, const Partition* start) const override;
  double escape(Search& search, Partition& partition, double support, bool formed) const override;

 private:
  OwnedGraph graph_;
  GraphUnits units_;
};

}  // namespace syncline::detail
