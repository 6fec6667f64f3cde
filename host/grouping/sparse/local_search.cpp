// Moves of features in a sparse interaction.

#include "host/grouping/sparse/local_search.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/sparse/kernels.hpp"

namespace syncline::detail {
namespace {

// A matrix that is symmetric only to rounding could else pass a tiny gain around for ever.
constexpr int most_rounds = 4096;
constexpr int most_fast_rounds = 8;

/// Rounds of moves, of which the first looks at every feature.
class Pass {
 public:
  Pass(Search& search, const SparseInteraction& f, Partition& partition, double ground_worth)
      : search_(&search),
        f_(&f),
        partition_(&partition),
        ground_worth_(ground_worth),
        label_count_(partition.label_count + f.size()),
        label_masses_(f.weigh(partition, label_count_)),
        features_(singletons(f.backend(), f.size()).labels),
        feature_count_(f.size()),
        moves_(f.backend(), f.size()),
        marks_(f.backend(), 2 * f.size()),
        traffic_(f.backend(), label_masses_.size() * 2),
        news_(f.backend(), 2) {
    moves_.zero();
    marks_.zero();
    traffic_.zero();
    news_.zero();
  }

  [[nodiscard]] bool is_quiet() const { return feature_count_ == 0; }
  void run_round(float temperature);

  struct News {
    bool moved;
    bool trapped;  ///< Whether a feature could not be alone for want of a label.
  };

  /// Numbers the labels anew.
  News end() {
    const std::vector<std::int32_t> news = news_.download();
    if (news[0] != 0) {
      partition_->label_count = static_cast<Label>(label_count_);
      close_gaps(f_->backend(), *partition_);
    }
    return {.moved = news[0] != 0, .trapped = news[1] != 0};
  }

 private:
  Search* search_;
  const SparseInteraction* f_;
  Partition* partition_;
  double ground_worth_;
  Index label_count_;  ///< With a refuge for each feature.
  Buffer<std::int32_t> label_masses_;
  Buffer<std::int32_t> features_;
  Index feature_count_;
  Buffer<GraphMove> moves_;
  Buffer<std::uint8_t> marks_;
  Buffer<Traffic> traffic_;
  Buffer<std::int32_t> news_;
  std::int32_t rounds_ = 0;
};

void Pass::run_round(float temperature) {
  search_->report_round(temperature > 0 ? "thermal annealing" : "finishing");

  Backend& backend = f_->backend();
  const MoveRound round{
      .graph = f_->graph(),
      .groups = {.labels = partition_->labels.data(), .label_masses = label_masses_.data()},
      .features = features_.data(),
      .feature_count = feature_count_,
      .number = ++rounds_,
      .key = search_->random().at(0).bits(),
      .moves = moves_.data(),
      .stirred = marks_.data(),
      .first_refuge = partition_->label_count,
      .refuge_used = marks_.data() + f_->size()};
  const bool crowds = traffic_.size() > 0;
  Traffic* wishes = crowds ? traffic_.data() : nullptr;
  Traffic* traffic = crowds ? wishes + label_count_ : nullptr;

  backend.run(ProposeGraphMoves{.round = round,
                                .ground_worth = ground_worth_,
                                .temperature = temperature,
                                .wishes = wishes,
                                .trapped = news_.data() + 1});
  if (crowds) backend.run(ThinGraphMoves{.round = round, .wishes = wishes, .traffic = traffic});
  backend.run(AcceptGraphMoves{.round = round, .traffic = traffic, .any_moved = news_.data()});
  if (crowds) backend.run(ClearTraffic{.round = round, .wishes = wishes, .traffic = traffic});
  feature_count_ = backend.select(marks_.data(), f_->size(), features_.data());
}

class GraphSearch final : public LocalSearch {
 public:
  GraphSearch(Search& search, const SparseInteraction& f, Partition& partition, double ground_worth)
      : search_(&search), f_(&f), partition_(&partition), ground_worth_(ground_worth) {}

  bool move_features() override {
    const bool fast = search_->effort() == Effort::fast;
    bool moved = false;
    for (int rounds_left = fast ? most_fast_rounds : most_rounds; rounds_left > 0;) {
      Pass pass(*search_, *f_, *partition_, ground_worth_);
      for (; !pass.is_quiet() && rounds_left > 0; --rounds_left) pass.run_round(0);
      const Pass::News news = pass.end();
      moved = moved || news.moved;
      // Under a uniform repulsion a move concerns more than the neighbours that it stirs.
      if (!news.trapped && (!news.moved || f_->graph().repulsion == 0)) break;
    }
    return moved;
  }

  [[nodiscard]] double worth() override { return f_->measure_worth(*partition_, ground_worth_); }

  Contraction contract() override {
    partition_->label_count = std::max(partition_->label_count, 1);
    return {.groups = f_->contract(*partition_),
            .apart = singletons(f_->backend(), partition_->label_count)};
  }

 private:
  Search* search_;
  const SparseInteraction* f_;
  Partition* partition_;
  double ground_worth_;
};

/// The mean of the rows' strongest attractions.
double typical_attraction(const SparseInteraction& f) {
  double sum = 0;
  double count = 0;
  for (const RowSummary& row : f.summarize().download()) {
    sum += row.peak;
    count += row.peak > 0 ? 1 : 0;
  }
  return count > 0 ? sum / count : 0;
}

}  // namespace

void anneal(Search& search, const SparseInteraction& f, Partition& partition) {
  constexpr int rounds = 100;
  constexpr int rounds_per_pass = 25;
  const double hottest = 0.4 * typical_attraction(f);
  for (int first = 0; first < rounds && hottest > 0; first += rounds_per_pass) {
    Pass pass(search, f, partition, 0);
    for (int round = first; round < first + rounds_per_pass; ++round) {
      pass.run_round(static_cast<float>(hottest * (rounds - round) / rounds));
    }
    pass.end();
  }
}

std::unique_ptr<LocalSearch> SparseInteraction::local_search(Search& search, Partition& partition,
                                                             double ground_worth) const {
  return std::make_unique<GraphSearch>(search, *this, partition, ground_worth);
}

}  // namespace syncline::detail
