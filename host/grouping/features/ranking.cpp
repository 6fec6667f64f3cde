#include "host/grouping/features/ranking.hpp"

#include <algorithm>
#include <limits>

#include "kernels/features/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr Index panel_step = 16;
constexpr Index widest_panel = 1024;
// A panel takes in groups down to this share of its first. Few features could rule them out.
constexpr double panel_depth = 0.125;

// The bound on a drift holds for a feature that lies along it. Those of other groups seldom do, so
// they count this share of it, and a look at all features makes sure.
constexpr float share_of_others = 0.03F;

std::vector<Label> largest_first(const TermSums& sums) {
  std::vector<Label> labels;
  for (Label a = 0; a < sums.rows(); ++a) {
    if (masses_of(sums)[a] > 0) labels.push_back(a);
  }
  std::ranges::stable_sort(labels, std::greater(), [&](Label a) { return masses_of(sums)[a]; });
  return labels;
}

std::span<const Label> next_panel(std::span<const Label> labels, const TermSums& sums) {
  const double least = panel_depth * masses_of(sums)[labels[0]];
  const Index most = std::min(widest_panel, std::ssize(labels));
  Index width = panel_step;
  while (width < most && masses_of(sums)[labels[width]] >= least) width += panel_step;
  return labels.first(std::min(width, most));
}

}  // namespace

Ranking::Ranking(const FeatureInteraction& f, const Label* labels)
    : f_(&f),
      labels_(labels),
      standings_(f.backend(), f.size()),
      margins_(f.backend(), f.size()),
      pending_(f.backend(), f.size()),
      moving_(f.backend(), f.size()),
      list_(f.backend(), f.size()) {
  margins_.zero();
  pending_.zero();
}

FeatureList Ranking::select(const Buffer<std::uint8_t>& marks) {
  return {.indices = list_.data(),
          .size = f_->backend().select(marks.data(), marks.size(), list_.data())};
}

void Ranking::mark_all() {
  f_->backend().run(SpendMargins{.rows = f_->rows(),
                                 .labels = labels_,
                                 .drifts = nullptr,
                                 .largest = {},
                                 .usual_bias = 0,
                                 .margins = margins_.data(),
                                 .pending = pending_.data()});
}

FeatureList Ranking::mark_ground() {
  f_->backend().run(MarkGround{.size = f_->size(), .labels = labels_, .marks = pending_.data()});
  return select(pending_);
}

void Ranking::mark_after(const TermSums& change) {
  const double usual_bias = f_->units().usual_bias();
  std::vector<Drift> drifts(change.rows());
  Drift largest;
  for (Index a = 0; a < change.rows(); ++a) {
    const double mass = masses_of(change)[a];
    drifts[a] = {.along = static_cast<float>(vector_sums(change).row(a).norm()),
                 .level = static_cast<float>(std::fabs(bias_sums(change)[a] + (usual_bias * mass))),
                 .mass = static_cast<float>(std::fabs(mass))};
    largest = {.along = std::max(largest.along, drifts[a].along),
               .level = std::max(largest.level, drifts[a].level),
               .mass = std::max(largest.mass, drifts[a].mass)};
  }
  constexpr float share = share_of_others;
  largest = {
      .along = share * largest.along, .level = share * largest.level, .mass = share * largest.mass};
  const Buffer<Drift> by_label(f_->backend(), drifts);
  f_->backend().run(SpendMargins{.rows = f_->rows(),
                                 .labels = labels_,
                                 .drifts = by_label.data(),
                                 .largest = largest,
                                 .usual_bias = static_cast<float>(usual_bias),
                                 .margins = margins_.data(),
                                 .pending = pending_.data()});
}

Movers Ranking::find_movers(Search& search, const TermSums& sums, double alone) {
  Backend& backend = f_->backend();
  const double rounding = f_->units().rounding();
  const double most_per_member = std::max(0.0, 1 - f_->units().separation) + (2 * rounding);
  const std::vector<Label> order = largest_first(sums);
  moving_.zero();
  for (std::span<const Label> rest = order; !rest.empty();) {
    const FeatureList features = select(pending_);
    if (features.size == 0) break;
    search.report_round();
    const bool is_first = rest.size() == order.size();
    const std::span<const Label> panel = next_panel(rest, sums);
    rest = rest.subspan(panel.size());

    const TermSums chosen = sums(std::vector(panel.begin(), panel.end()), Eigen::indexing::all);
    const Buffer<float> factors = factors_of(backend, chosen, rounding);
    const Eigen::VectorXf host_bonuses = (2 * rounding * masses_of(chosen)).cast<float>();
    const Buffer<float> bonuses(backend, std::span(host_bonuses.data(), panel.size()));
    const Buffer<Label> labels(backend, panel);
    const float reach = rest.empty()
                            ? std::numeric_limits<float>::lowest()
                            : static_cast<float>(most_per_member * masses_of(sums)[rest[0]]);
    backend.run(Project<RankProducts>{.projection = {.rows = f_->rows(),
                                                     .features = features,
                                                     .factors = factors.data(),
                                                     .columns = labels.size()},
                                      .use = {.selves = f_->rows().selves,
                                              .own_labels = labels_,
                                              .labels = labels.data(),
                                              .bonuses = bonuses.data(),
                                              .columns = labels.size(),
                                              .is_first = is_first,
                                              .alone = static_cast<float>(alone),
                                              .reach = reach,
                                              .standings = standings_.data(),
                                              .pending = pending_.data(),
                                              .moving = moving_.data(),
                                              .margins = margins_.data()}});
  }

  const FeatureList features = select(moving_);
  Movers movers{.features = features,
                .sources = Buffer<Label>(backend, features.size),
                .targets = Buffer<Label>(backend, features.size)};
  backend.run(ListMoves{.movers = features,
                        .labels = labels_,
                        .standings = standings_.data(),
                        .sources = movers.sources.data(),
                        .targets = movers.targets.data()});
  return movers;
}

}  // namespace syncline::detail
