// Moves of feature vectors.

#include <cmath>
#include <limits>
#include <utility>

#include "host/grouping/features/cover.hpp"
#include "host/grouping/features/ranking.hpp"
#include "kernels/features/kernels.hpp"

namespace syncline::detail {
namespace {

// Unless the search is exhaustive, all features are looked at again only if this share has moved.
// With little effort, the rounds end when fewer move.
constexpr double telling_share = 0.01;

/// Keeps the groups' sums up to date. A round looks only at the features whose margin the changes
/// may have used up, and makes all their moves if the sums say that this gains.
class SumSearch final : public LocalSearch {
 public:
  SumSearch(Search& search, const FeatureInteraction& f, Partition& partition, double ground_worth)
      : search_(&search),
        f_(&f),
        partition_(&partition),
        ground_worth_(ground_worth),
        sums_(sum_groups()) {}

  bool move_features() override;

  [[nodiscard]] double worth() override {
    const double grounded = static_cast<double>(f_->split().total()) - masses_of(sums_).sum();
    return support_of(sums_) + (ground_worth_ * grounded);
  }

  Contraction contract() override;

 private:
  [[nodiscard]] TermSums sum_groups() const {
    return sum_by_label(*f_, f_->all(), partition_->labels.data(), partition_->label_count);
  }
  [[nodiscard]] bool is_contraction() const { return f_->rows().masses != nullptr; }
  Index settle(Ranking& ranking);
  Index cover(Ranking& ranking);
  Index make_moves(Ranking& ranking, const Movers& movers);

  Search* search_;
  const FeatureInteraction* f_;
  Partition* partition_;
  double ground_worth_;
  TermSums sums_;
};

/// Moves that gain one by one can lose together. Then half of them are tried. Returns how many
/// were made.
Index SumSearch::make_moves(Ranking& ranking, const Movers& movers) {
  const Label count = partition_->label_count;
  const Split all = f_->split().of_others(movers.features.size);
  for (Index tried = all.total(); tried > 0; tried /= 2) {
    FeatureList some = movers.features;
    some.size = all.within({.begin = 0, .end = tried}).own().size();
    const TermSums change = sum_by_label(*f_, some, movers.targets.data(), count) -
                            sum_by_label(*f_, some, movers.sources.data(), count);
    const double gain = gain_of(sums_, change) - (ground_worth_ * masses_of(change).sum());
    if (gain <= f_->units().rounding() * static_cast<double>(tried) / 2) continue;
    f_->backend().run(SetLabels{.features = some,
                                .values = movers.targets.data(),
                                .offset = 0,
                                .labels = partition_->labels.data()});
    sums_ += change;
    ranking.mark_after(change);
    return tried;
  }
  return 0;
}

/// Rounds of moves among the marked features and those that the moves unsettle. Returns how many
/// were made.
Index SumSearch::settle(Ranking& ranking) {
  // A group that has merged has no label to go back to.
  const double alone = is_contraction() ? std::numeric_limits<float>::lowest() / 2 : ground_worth_;
  const double few = search_->effort() == Effort::fast
                         ? telling_share * static_cast<double>(f_->split().total())
                         : 0;
  for (Index total = 0;;) {
    const Index made = make_moves(ranking, ranking.find_movers(*search_, sums_, alone));
    total += made;
    if (static_cast<double>(made) <= few) return total;
  }
}

/// While the ground is closed it holds the features that no group attracts. They may attract each
/// other. Returns how many got a label.
Index SumSearch::cover(Ranking& ranking) {
  if (ground_worth_ != 0 || f_->ranks().reduced(ranking.mark_ground().size) == 0) return 0;
  const Label known = partition_->label_count;
  Outcome covered{.partition = std::move(*partition_)};
  cover_ground(*search_, *f_, covered);
  *partition_ = std::move(covered.partition);
  const double labelled = masses_of(sums_).sum();
  sums_ = sum_groups();
  TermSums change = sums_;
  change.topRows(known).setZero();
  ranking.mark_after(change);
  return std::llround(masses_of(sums_).sum() - labelled);
}

bool SumSearch::move_features() {
  const double few =
      is_exhaustive(*search_, *f_) ? 0 : telling_share * static_cast<double>(f_->split().total());
  Ranking ranking(*f_, partition_->labels.data());
  bool moved = false;
  for (double before = std::numeric_limits<double>::lowest() / 2;;) {
    ranking.mark_all();
    Index changed = settle(ranking);
    if (const Index covered = cover(ranking); covered > 0) changed += covered + settle(ranking);
    moved = moved || changed > 0;
    const double now = worth();
    const bool enough = static_cast<double>(changed) <= few || search_->effort() == Effort::fast;
    if (enough || !exceeds(now, std::exchange(before, now))) return moved;
  }
}

Contraction SumSearch::contract() {
  Backend& backend = f_->backend();
  if (sums_.rows() == 0) sums_ = TermSums::Zero(++partition_->label_count, sums_.cols());
  const Index groups = sums_.rows();
  const Eigen::ArrayXd masses = masses_of(sums_).array().round();
  const TermSums means = sums_.array().colwise() / masses.max(1);
  const Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> vectors =
      vector_sums(means).cast<float>();
  const Eigen::ArrayXf biases = bias_sums(means).cast<float>();
  const Eigen::ArrayXd squares = vectors.cast<double>().rowwise().squaredNorm();
  Eigen::ArrayXf measures(3 * groups);
  measures << Eigen::ArrayXf::Ones(groups), biases,
      (masses * (squares + (2 * biases.cast<double>()))).cast<float>();
  const Eigen::ArrayXi counts = masses.cast<int>();

  OwnedFeatures contracted(backend, groups, std::vector<float>(vectors.cols()));
  contracted.data =
      Buffer<std::byte>(backend, std::as_bytes(std::span(vectors.data(), vectors.size())));
  contracted.measures.upload(std::span(measures.data(), measures.size()));
  contracted.masses = Buffer<std::int32_t>(backend, std::span(counts.data(), counts.size()));
  contracted.view.data = contracted.data.data();
  contracted.view.masses = contracted.masses.data();
  return {.groups = std::make_unique<FeatureInteraction>(
              f_->shared_backend(), std::move(contracted), f_->units(), Split(groups)),
          .apart = singletons(backend, groups)};
}

}  // namespace

std::unique_ptr<LocalSearch> FeatureInteraction::local_search(Search& search, Partition& partition,
                                                              double ground_worth) const {
  return std::make_unique<SumSearch>(search, *this, partition, ground_worth);
}

}  // namespace syncline::detail
