#include "host/grouping/finishing.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "host/grouping/label_order.hpp"

namespace syncline::detail {
namespace {

/// Merges groups, by moving them as the features of their contraction. Returns whether any merged.
bool merge_groups(Search& search, Contraction contraction, Partition& partition) {
  const Interaction& groups = *contraction.groups;
  if (!groups.local_search(search, contraction.apart, 0)->move_features()) return false;
  regroup(groups.backend(), partition, contraction.apart);
  return true;
}

}  // namespace

double polish(Search& search, const Interaction& f, Partition& partition, double ground_worth) {
  // A table by label should have no gaps. Local moves need none, and a split is a pass of its own.
  if (!f.is_local()) f.split_unconnected(partition);
  const int rounds_of_merges = is_exhaustive(search, f) ? std::numeric_limits<int>::max() : 1;
  // A split gets another round although it gains nothing, but on ties a merge can undo it. The loop
  // ends because each round raises `best_objective`, which takes finitely many values, or is one of
  // at most `max_stalled_rounds` consecutive rounds that do not.
  constexpr int max_stalled_rounds = 4;
  int stalled_rounds = 0;
  double best_objective = std::numeric_limits<double>::lowest() / 2;
  bool was_split = false;
  for (int round = 0;; ++round) {
    const std::unique_ptr<LocalSearch> local = f.local_search(search, partition, ground_worth);
    const bool moved = local->move_features();
    const double worth = local->worth();
    stalled_rounds = exceeds(worth, best_objective) ? 0 : stalled_rounds + 1;
    best_objective = std::max(best_objective, worth);
    const bool goes_on =
        round < rounds_of_merges && stalled_rounds <= (was_split ? max_stalled_rounds : 0);
    const bool merged = goes_on && merge_groups(search, local->contract(), partition);
    // The next round's moves would break more, so a split waits for the last.
    was_split = !merged && (moved || round > 0 || f.is_local()) && f.split_unconnected(partition);
    if (!merged && !was_split) return worth;
    if (!goes_on) return f.measure_support(partition);
  }
}

bool keep_better(Search& search, const Interaction& f, Partition rival, Partition& partition,
                 double& support) {
  const double polished = polish(search, f, rival);
  if (!exceeds(polished, support)) return false;
  support = polished;
  partition = std::move(rival);
  return true;
}

double try_cuts(Search& search, const Interaction& f, Partition& partition, double support,
                const Cutter& cut, int attempts) {
  for (int attempt = 0; attempt < attempts; ++attempt) {
    Partition halves = partition.clone();
    halves.label_count *= 2;
    if (!cut(LabelSorter(f.backend(), f.size()).sort(partition), halves.labels.data())) break;
    if (!keep_better(search, f, std::move(halves), partition, support)) break;
  }
  return support;
}

double finish(Search& search, const Interaction& f, Partition& partition, bool formed) {
  const double support = polish(search, f, partition);
  return f.escape(search, partition, support, formed);
}

Grouping conclude(Search& search, const Interaction& f, Outcome outcome, bool formed) {
  const GroupingOptions& options = search.options();
  Partition& partition = outcome.partition;
  std::optional<double> support;
  if (options.finish) support = finish(search, f, partition, formed);
  // The ground opens last: it would swallow the fragments that groups grow from.
  if (options.finish && options.ground) {
    polish(search, f, partition, *options.ground * f.scale());
    support.reset();
  }

  Grouping result;
  result.support =
      f.correct_support(partition, support ? *support : f.measure_support(partition)) / f.scale();
  result.labels = f.labelled().ranks().join(partition.labels.download());
  result.ranks = f.ranks().count();
  if (!options.ground) {
    for (Label& label : result.labels) {
      if (label == ground_label) label = partition.label_count++;  // A loner is its own group.
    }
  }
  result.groups = order_by_size(result.labels, partition.label_count);
  result.next_label = result.groups;
  result.separation = f.separation();
  result.steps = outcome.steps;
  result.converged = outcome.converged;
  result.device = f.backend().name();
  return result;
}

}  // namespace syncline::detail
