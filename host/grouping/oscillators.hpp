#pragma once

#include <span>
#include <vector>

#include "host/grouping/interaction.hpp"
#include "host/grouping/partition.hpp"
#include "kernels/grouping/oscillators.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

class Checkpoint;

/// The driver of the Kuramoto network.
class Oscillators {
 public:
  static constexpr Method method = Method::kuramoto;

  /// The search and the interaction must outlive this. `start` may be null.
  Oscillators(Search& search, const Interaction& f, const Partition* start);
  /// Takes over another's state, under a new interaction of as many features.
  Oscillators(const Oscillators& earlier, const Interaction& f);

  double step();
  /// The checkpoint may be null.
  Outcome run(Checkpoint* checkpoint = nullptr);

  [[nodiscard]] std::vector<float> phases() const { return phases_.download(); }
  [[nodiscard]] std::vector<Label> labels() const { return partition_.labels.download(); }
  [[nodiscard]] Label label_count() const { return partition_.label_count; }
  void set_phases(std::span<const float> phases);
  void set_labels(std::span<const Label> labels);

 private:
  /// What a sweep says of the present state.
  struct Survey {
    Members members;
    double support;
    double restless;  ///< Features that want another label.
    double homeless;  ///< Features that every label repels.
  };

  /// What a run remembers from step to step.
  struct Course {
    Outcome best;
    double best_support = 0;
    int stalled = 0;  ///< The steps since it last made progress, with the one under way.
  };

  void save(Checkpoint& checkpoint, const Course& course) const;
  void resume(Checkpoint& checkpoint, Course& course);
  [[nodiscard]] OscillatorState state() const;
  Survey survey();
  void advance(const Survey& survey, bool throttled);

  Search* search_;
  const Interaction* f_;
  Buffer<RowSummary> rows_;
  Partition partition_;
  Buffer<float> phases_;
  Buffer<Phasor> phasors_;
  Buffer<Tally> tallies_;
  Buffer<Label> wanted_;
  Buffer<std::int32_t> applicants_;
  LabelSorter sorter_;
  Census<3> census_;
};

}  // namespace syncline::detail
