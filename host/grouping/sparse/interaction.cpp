#include "host/grouping/sparse/interaction.hpp"

#include <optional>

#include "kernels/sparse/kernels.hpp"

namespace syncline::detail {
namespace {

class SparseField final : public Field {
 public:
  SparseField(const SparseInteraction& f, const LayerTable& activity, Label layers)
      : f_(&f), activity_(activity), totals_(f.backend(), layers) {
    totals_.zero();
  }

  void compute(Range features, const LayerTable& field, bool /*may_round*/) override {
    const Graph& graph = f_->graph();
    const auto layers = static_cast<Label>(totals_.size());
    if (graph.repulsion != 0) {
      f_->backend().run(WeighLayers{
          .graph = graph, .activity = activity_, .layers = layers, .totals = totals_.data()});
    }
    f_->backend().run(GraphField{.graph = graph,
                                 .activity = activity_,
                                 .layers = layers,
                                 .totals = totals_.data(),
                                 .features = features,
                                 .field = field});
  }

 private:
  const SparseInteraction* f_;
  LayerTable activity_;
  Buffer<double> totals_;
};

}  // namespace

Buffer<RowSummary> SparseInteraction::summarize() const {
  Buffer<RowSummary> rows(backend(), size());
  backend().run(
      SummarizeGraph{.graph = graph(), .total_mass = units_.total_mass, .rows = rows.data()});
  return rows;
}

void SparseInteraction::sweep(const OscillatorSweep& request) const {
  SweepGraph kernel{
      .graph = graph(), .sweep = request, .by_label = {}, .total_cos = 0, .total_sin = 0};
  std::optional<Census<3>> by_label;
  if (graph().repulsion != 0) {
    const Census<3>& sums = by_label.emplace(backend(), request.members.label_count);
    kernel.by_label = {.plain = sums.column(0), .cos = sums.column(1), .sin = sums.column(2)};
    backend().run(SumPhasors{.graph = graph(), .sweep = request, .sums = kernel.by_label});
    const auto [mass, cos, sin] = sums.totals();
    kernel.total_cos = cos;
    kernel.total_sin = sin;
  }
  backend().run(kernel);
}

std::unique_ptr<Field> SparseInteraction::field(const LayerTable& activity, Label layers) const {
  return std::make_unique<SparseField>(*this, activity, layers);
}

Buffer<std::int32_t> SparseInteraction::weigh(const Partition& partition, Index label_count) const {
  if (graph().repulsion == 0) return {};
  Buffer<std::int32_t> masses(backend(), label_count);
  masses.zero();
  backend().run(WeighLabels{
      .graph = graph(), .labels = partition.labels.data(), .label_masses = masses.data()});
  return masses;
}

double SparseInteraction::measure_worth(const Partition& partition, double ground_worth) const {
  const Buffer<std::int32_t> masses = weigh(partition, partition.label_count);
  const Census<2> census(backend(), size());
  backend().run(MeasureGraphSupport{
      .graph = graph(),
      .groups = {.labels = partition.labels.data(), .label_masses = masses.data()},
      .half_support = census.column(0),
      .grounded = census.column(1)});
  const auto [support, grounded] = census.totals();
  return support + (ground_worth * grounded);
}

}  // namespace syncline::detail
