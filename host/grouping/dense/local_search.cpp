// Moves of features in a dense matrix.

#include <algorithm>
#include <utility>

#include "host/grouping/dense/interaction.hpp"
#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr Label least_new_labels = 8;

/// Keeps the table of support up to date, so a round reads only the rows of the features that
/// moved.
class TableSearch final : public LocalSearch {
 public:
  TableSearch(Search& search, const DenseInteraction& f, Partition& partition, double ground_worth)
      : search_(&search),
        f_(&f),
        own_(f.matrix().columns),
        partition_(&partition),
        ground_worth_(ground_worth),
        sorter_(f.backend(), f.size()) {
    resize_table(std::max(partition.label_count, 1));
    f.backend().run(AddRows{
        .matrix = f.matrix(), .members = sorter_.sort(partition), .sign = 1, .table = table()});
  }

  bool move_features() override;
  [[nodiscard]] double worth() override { return worth_; }
  Contraction contract() override;

 private:
  [[nodiscard]] SupportTable table() const {
    return {.data = table_.data(), .stride = table_stride(own_.size()), .first = own_.begin};
  }
  void resize_table(Label label_count);

  Search* search_;
  const DenseInteraction* f_;
  Range own_;  ///< The features that the table has.
  Partition* partition_;
  double ground_worth_;
  double worth_ = 0;
  LabelSorter sorter_;
  Buffer<double> table_;
};

void TableSearch::resize_table(Label label_count) {
  Buffer<double> larger(f_->backend(), label_count * table_stride(own_.size()));
  larger.zero();
  if (table_.size() > 0) larger.copy_from(table_);
  table_ = std::move(larger);
  partition_->label_count = label_count;
}

bool TableSearch::move_features() {
  Backend& backend = f_->backend();
  const Index size = f_->size();
  const Buffer<Label> sources(backend, size);
  const Buffer<Label> targets(backend, size);
  const Buffer<double> gains(backend, size);
  const Moves moves{.sources = sources.data(), .targets = targets.data(), .gains = gains.data()};
  const Buffer<double> risks(backend, size);
  const Split& split = f_->columns();
  const Census<4> census(backend, own_.size());
  LabelSorter second_sorter(backend, size);

  for (bool moved = false;;) {
    search_->report_round();
    const Label label_count = partition_->label_count;
    backend.run(ProposeMoves{.features = own_,
                             .members = sorter_.sort(*partition_),
                             .labels = partition_->labels.data(),
                             .table = table(),
                             .ground_worth = ground_worth_,
                             .random = search_->random(),
                             .moves = moves,
                             .half_support = census.column(0),
                             .grounded = census.column(1),
                             .moving = census.column(2),
                             .homeless = census.column(3)});
    const auto [support, grounded, moving, homeless] = census.totals(f_->ranks());
    if (homeless > 0) {
      resize_table(label_count + std::max(least_new_labels, label_count / 2));
      continue;
    }

    // If the last round's gains were mere rounding, more rounds could go on for ever.
    const double before = std::exchange(worth_, support + (ground_worth_ * grounded));
    if (moving == 0 || (moved && !exceeds(worth_, before))) return moved;

    split.share(backend, moves.sources);
    split.share(backend, moves.targets);
    split.share(backend, moves.gains);
    backend.run(WeighRisks{.matrix = f_->matrix(),
                           .leaving = sorter_.sort(moves.sources, label_count),
                           .joining = second_sorter.sort(moves.targets, label_count),
                           .moves = moves,
                           .risks = risks.data()});
    split.reduce(backend, risks.data(), size, Reduction::sum);
    backend.run(AcceptMoves{
        .size = size, .risks = risks.data(), .moves = moves, .labels = partition_->labels.data()});
    for (const auto& [movers, sign] :
         {std::pair(moves.sources, -1.0), std::pair(moves.targets, 1.0)}) {
      backend.run(AddRows{.matrix = f_->matrix(),
                          .members = sorter_.sort(movers, label_count),
                          .sign = sign,
                          .table = table()});
    }
    moved = true;
  }
}

Contraction TableSearch::contract() {
  Backend& backend = f_->backend();
  const Label groups = partition_->label_count;
  OwnedMatrix contracted(backend, groups, DType::float32);
  backend.run(ContractGroups{.members = sorter_.sort(*partition_),
                             .table = table(),
                             .features = own_,
                             .contracted = contracted.data<float>(),
                             .stride = contracted.view().stride});
  table_ = {};
  f_->columns().reduce(backend, contracted.data<float>(), groups * contracted.view().stride,
                       Reduction::sum);
  return {.groups = std::make_unique<DenseInteraction>(f_->shared_backend(), std::move(contracted)),
          .apart = singletons(backend, groups)};
}

}  // namespace

std::unique_ptr<LocalSearch> DenseInteraction::local_search(Search& search, Partition& partition,
                                                            double ground_worth) const {
  return std::make_unique<TableSearch>(search, *this, partition, ground_worth);
}

}  // namespace syncline::detail
