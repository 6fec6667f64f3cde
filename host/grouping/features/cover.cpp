// How feature vectors are searched: by samples, and then by cuts and restarts.

#include "host/grouping/features/cover.hpp"

#include <utility>

#include "host/grouping/dense/interaction.hpp"
#include "host/grouping/features/ranking.hpp"
#include "host/grouping/features/sample.hpp"
#include "host/grouping/finishing.hpp"
#include "host/grouping/grouping.hpp"
#include "kernels/features/kernels.hpp"

namespace syncline::detail {
namespace {

// Finding out that features are alone takes the square of their number. So beyond this many, the
// covering ends with a sample that brings less than this share of its size into groups.
constexpr Index many_loners = 8 * Sample::usual_size;
constexpr double least_yield = 0.01;

/// Draws a member of each group. Returns its place among this rank's, if it is there.
std::vector<Segment> pick_pivots(const FeatureInteraction& f, const Members& members,
                                 const RandomStream& random) {
  const Index groups = members.label_count;
  std::vector<std::int32_t> starts(groups + 1);
  f.backend().download(starts.data(), members.starts, std::span(starts).size_bytes());
  const std::vector<std::int32_t> all_starts = f.ranks().join(starts);
  std::vector<Segment> places(groups);
  for (Index a = 0; a < groups; ++a) {
    Index total = 0;
    Index before = 0;
    for (int rank = 0; rank < f.ranks().count(); ++rank) {
      if (rank == f.ranks().rank()) before = total;
      const std::int32_t* start = &all_starts[(rank * (groups + 1)) + a];
      total += start[1] - start[0];
    }
    const Index place = starts[a] + random.at(a).below(total) - before;
    if (place >= starts[a] && place < starts[a + 1])
      places[a].positions = {.begin = place, .end = place + 1};
  }
  return places;
}

bool cut_groups(const FeatureInteraction& f, const Members& members, const RandomStream& random,
                Label* labels) {
  if (members.label_count == 0) return false;
  Backend& backend = f.backend();
  const std::vector<Segment> host_places = pick_pivots(f, members, random);
  const TermSums terms = sum_segments(f, f.all(), members.order, host_places);
  const Buffer<float> pivots(backend,
                             std::vector<float>(terms.data(), terms.data() + terms.size()));
  const Buffer<Segment> places(backend, host_places);
  Buffer<std::int32_t> any_cut(backend, 1);
  any_cut.zero();
  backend.run(CutFeatures{.rows = f.rows(),
                          .members = members,
                          .pivots = pivots.data(),
                          .places = places.data(),
                          .labels = labels,
                          .any_cut = any_cut.data()});
  return f.ranks().reduced(any_cut.download(0)) != 0;
}

}  // namespace

void cover_ground(Search& search, const FeatureInteraction& f, Outcome& outcome) {
  Backend& backend = f.backend();
  Partition& partition = outcome.partition;
  Label* labels = partition.labels.data();
  Ranking ranking(f, labels);
  for (;;) {
    const FeatureList own = ranking.mark_ground();
    const Split left = f.split().of_others(own.size);
    if (left.total() == 0) return;
    const Sample sample(backend, own, left, search.random());
    const Index sampled = sample.split().total();
    GroupingOptions options = search.reduced_options();
    // Noise pays only where the sample is the problem.
    if (sampled < f.split().total()) options.effort = std::min(options.effort, Effort::normal);
    const Grouping found =
        group(DenseInteraction(f.shared_backend(), form_matrix(f, sample.list(), sample.split())),
              options);
    outcome.steps += found.steps;
    outcome.converged = outcome.converged && found.converged;

    const Buffer<Label> found_labels(backend, found.labels);
    const Label* sample_labels = found_labels.data() + sample.split().own().begin;
    const Label first = std::exchange(partition.label_count, partition.label_count + found.groups);
    Index grouped = sampled - found.groups;
    if (sampled < left.total()) {
      const Movers joiners = ranking.find_movers(
          search, sum_by_label(f, sample.list(), sample_labels, found.groups), 0);
      backend.run(SetLabels{.features = joiners.features,
                            .values = joiners.targets.data(),
                            .offset = first,
                            .labels = labels});
      grouped += f.ranks().reduced(joiners.features.size);
    }
    backend.run(SetLabels{
        .features = sample.list(), .values = sample_labels, .offset = first, .labels = labels});
    if (left.total() > many_loners && !is_exhaustive(search, f) &&
        static_cast<double>(grouped) < least_yield * Sample::usual_size) {
      return;
    }
  }
}

Outcome FeatureInteraction::form_groups(Search& search, const Partition* start) const {
  // The finishing takes a start from here: it covers what is new, or has left its group.
  if (start != nullptr && search.options().finish) {
    return {.partition = start->clone(), .converged = true};
  }
  if (start != nullptr) return relax(search, *this, start);
  const std::vector<Label> none(size(), ground_label);
  Outcome outcome{.partition = {.labels = Buffer<Label>(backend(), none)}, .converged = true};
  cover_ground(search, *this, outcome);
  return outcome;
}

double FeatureInteraction::escape(Search& search, Partition& partition, double support,
                                  bool formed) const {
  const bool best = search.effort() == Effort::best;
  // The samples have been cut already.
  const bool sampled = formed && search.options().start.labels.empty();
  if (sampled && (!best || split_.total() <= Sample::usual_size)) return support;

  const int restarts = best ? 3 : 0;
  for (int restart = 0; restart < restarts; ++restart) {
    keep_better(search, *this, form_groups(search, nullptr).partition, partition, support);
  }
  const Cutter cut = [&](const Members& members, Label* labels) {
    return cut_groups(*this, members, search.random(), labels);
  };
  int attempts = best ? 16 : 3;
  if (search.effort() == Effort::fast) attempts = 1;
  return try_cuts(search, *this, partition, support, cut, attempts);
}

}  // namespace syncline::detail
