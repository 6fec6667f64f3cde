#include "host/grouping/oscillators.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/check.hpp"
#include "host/grouping/checkpoint.hpp"
#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {
namespace {

// A run ends after this many steps that did not raise the best support by this share.
constexpr int patience = 5;
constexpr double least_progress = 1e-3;
// Local groups grow by a neighbour a step, which the merges of the finishing do faster.
constexpr double least_local_progress = 0.02;
// The labels double while more than this share of the features is repelled by all of them.
constexpr double tolerated_homeless = 0.1;
constexpr std::string_view stage = "oscillators";

Label count_labels(const Interaction& f, Label given, Label asked) {
  return given + (f.is_local() ? static_cast<Label>(f.size()) : asked);
}

}  // namespace

Oscillators::Oscillators(Search& search, const Interaction& f, const Partition* start)
    : search_(&search),
      f_(&f),
      rows_(f.summarize()),
      partition_{.labels = Buffer<Label>(f.backend(), f.size())},
      phases_(f.backend(), f.size()),
      phasors_(f.backend(), f.size()),
      tallies_(f.backend(), f.size()),
      wanted_(f.backend(), f.size()),
      sorter_(f.backend(), f.size()),
      census_(f.backend(), f.size()) {
  const Label given = start != nullptr ? start->label_count : 0;
  partition_.label_count = count_labels(f, given, search.options().labels);
  f.backend().run(SeedOscillators{.state = state(),
                                  .label_count = label_count(),
                                  .given = start != nullptr ? start->labels.data() : nullptr,
                                  .given_count = given,
                                  .one_each = f.is_local(),
                                  .random = search.random()});
}

Oscillators::Oscillators(const Oscillators& earlier, const Interaction& f)
    : Oscillators(*earlier.search_, f, nullptr) {
  partition_.label_count = std::max(label_count(), earlier.label_count());
  set_labels(earlier.labels());
  set_phases(earlier.phases());
}

OscillatorState Oscillators::state() const {
  return {.size = f_->size(),
          .labels = partition_.labels.data(),
          .phases = phases_.data(),
          .phasors = phasors_.data()};
}

Oscillators::Survey Oscillators::survey() {
  Backend& backend = f_->backend();
  if (applicants_.size() != label_count())
    applicants_ = Buffer<std::int32_t>(backend, label_count());
  applicants_.zero();
  const Members members = sorter_.sort(partition_);
  f_->sweep({.members = members,
             .labels = partition_.labels.data(),
             .phasors = phasors_.data(),
             .tallies = tallies_.data()});
  backend.run(ChooseLabels{.size = f_->size(),
                           .members = members,
                           .labels = partition_.labels.data(),
                           .tallies = tallies_.data(),
                           .rows = rows_.data(),
                           .random = search_->random(),
                           .wanted = wanted_.data(),
                           .applicants = applicants_.data(),
                           .half_support = census_.column(0),
                           .restless = census_.column(1),
                           .homeless = census_.column(2)});
  const auto [support, restless, homeless] = census_.totals();
  return {.members = members, .support = support, .restless = restless, .homeless = homeless};
}

void Oscillators::advance(const Survey& survey, bool throttled) {
  const KuramotoOptions& constants = search_->options().kuramoto;
  const bool by_strength = constants.normalization == Normalization::row_strength;
  const double divisor = by_strength ? 1 : static_cast<double>(f_->size()) * f_->scale();
  f_->backend().run(AdvanceOscillators{.state = state(),
                                       .tallies = tallies_.data(),
                                       .rows = rows_.data(),
                                       .wanted = wanted_.data(),
                                       .time_step = constants.time_step,
                                       .base_frequency = constants.base_frequency,
                                       .coupling = constants.coupling / divisor,
                                       .divide_by_strength = by_strength,
                                       .throttled = throttled,
                                       .update_share = static_cast<float>(constants.update_share),
                                       .members = survey.members,
                                       .applicants = applicants_.data(),
                                       .random = search_->random()});
}

double Oscillators::step() {
  const Survey before = survey();
  advance(before, false);
  return before.support / f_->scale();
}

Outcome Oscillators::run(Checkpoint* checkpoint) {
  const auto size = static_cast<Label>(f_->size());
  const double least = f_->is_local() ? least_local_progress : least_progress;
  Course course{.best = {.partition = partition_.clone()}};
  if (checkpoint != nullptr) resume(*checkpoint, course);
  auto& [best, best_support, stalled] = course;

  for (;;) {
    const Survey now = survey();
    if (best.steps == 0) best_support = now.support;
    if (now.support > best_support + (least * std::fabs(best_support))) stalled = 0;
    if (now.support > best_support) {
      best_support = now.support;
      best.partition.labels.copy_from(partition_.labels);
      best.partition.label_count = label_count();
    }
    report(search_->options().progress, stage, best.steps);
    const bool crowded =
        f_->has_free_labels() && now.homeless > tolerated_homeless * size && label_count() < size;
    best.converged = !crowded && (now.restless == 0 || stalled >= patience);
    if (best.converged || best.steps == search_->options().max_steps) return std::move(best);

    advance(now, true);
    if (crowded) partition_.label_count = std::min(size, 2 * label_count());
    stalled = crowded ? 0 : stalled + 1;
    ++best.steps;
    if (checkpoint != nullptr && checkpoint->is_due()) save(*checkpoint, course);
  }
}

void Oscillators::save(Checkpoint& checkpoint, const Course& course) const {
  checkpoint.save(stage, [&](io::NpzWriter& archive) {
    checkpoint.write_outcome(archive, course.best);
    checkpoint.write_partition(archive, "present", partition_);
    archive.add_number("best_support", course.best_support);
    archive.add("stalled", course.stalled);
    archive.add("phases", phases(), {f_->size()});
    // Another device would round them differently.
    const std::vector<Phasor> phasors = phasors_.download();
    archive.add("phasors", {reinterpret_cast<const float*>(phasors.data()), 2 * phasors.size()},
                {f_->size(), 2});
  });
}

void Oscillators::resume(Checkpoint& checkpoint, Course& course) {
  const io::NpzReader* archive = checkpoint.resume(stage);
  if (archive == nullptr) return;
  course = {.best = checkpoint.read_outcome(*archive),
            .best_support = archive->number("best_support"),
            .stalled = static_cast<int>(std::min<Index>(archive->count("stalled"), patience))};
  partition_ = checkpoint.read_partition(*archive, "present", 0);
  phases_.upload(archive->floats("phases", {f_->size()}));
  const std::vector<float> phasors = archive->floats("phasors", {f_->size(), 2});
  f_->backend().upload(phasors_.data(), phasors.data(), std::span(phasors).size_bytes());
}

void Oscillators::set_phases(std::span<const float> phases) {
  require(std::ssize(phases) == f_->size(), "there are {} phases for {} features", phases.size(),
          f_->size());
  for (Index r = 0; r < f_->size(); ++r) {
    require(std::isfinite(phases[r]), "phase {} is {}; it must be finite", r, phases[r]);
  }
  phases_.upload(phases);
  f_->backend().run(AdoptPhases{state()});
}

void Oscillators::set_labels(std::span<const Label> labels) {
  require(std::ssize(labels) == f_->size(), "there are {} labels for {} features", labels.size(),
          f_->size());
  for (Index r = 0; r < f_->size(); ++r) {
    require(labels[r] >= 0 && labels[r] < label_count(),
            "label {} is {}; use 0 to {}, or raise the option labels", r, labels[r],
            label_count() - 1);
  }
  partition_.labels.upload(labels);
}

}  // namespace syncline::detail
