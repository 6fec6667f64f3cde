#pragma once

#include <span>
#include <vector>

#include "host/grouping/interaction.hpp"
#include "host/grouping/partition.hpp"
#include "host/grouping/spectrum.hpp"
#include "kernels/grouping/layers.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

class Checkpoint;

/// The driver of the Competitive Layer Model. Its public numbers are in the caller's units.
class Layers {
 public:
  static constexpr Method method = Method::clm;

  /// The search and the interaction must outlive this. `start` may be null.
  Layers(Search& search, const Interaction& f, const Partition* start);
  /// Takes over another's state, under a new interaction of as many features.
  Layers(const Layers& earlier, const Interaction& f);

  void step(double time_step, double temperature);
  /// The checkpoint may be null.
  Outcome run(Checkpoint* checkpoint = nullptr);

  [[nodiscard]] double stable_time_step(double temperature) const;
  [[nodiscard]] double critical_temperature() const;
  [[nodiscard]] double inhibition() const { return inhibition_; }
  [[nodiscard]] Label layer_count() const { return figure_layers_ + (options().ground ? 1 : 0); }
  [[nodiscard]] std::vector<float> activity() const;
  [[nodiscard]] std::vector<Label> labels() const {
    return pick_layers().partition.labels.download();
  }
  void set_activity(std::span<const float> activity);

 private:
  struct Picked {
    Partition partition;
    double undecided;  ///< Features whose activity is spread over layers.
  };

  Layers(Search& search, const Interaction& f, Label figure_layers, bool continues);

  [[nodiscard]] const GroupingOptions& options() const { return search_->options(); }
  [[nodiscard]] LayerTable table(const Buffer<float>& values) const;
  [[nodiscard]] LayerState state() const;
  [[nodiscard]] Picked pick_layers() const;
  void settle(Field& lateral, double temperature, const Spectrum& spectrum);

  Search* search_;
  const Interaction* f_;
  Buffer<RowSummary> rows_;
  std::vector<RowSummary> host_rows_;
  std::vector<double> host_diagonal_;
  bool continues_;  ///< Whether the state is an earlier grouping, which a run must not melt.
  Label figure_layers_;
  double inhibition_;
  bool at_most_one_;  ///< Whether every activity is known to be, and to stay so in a run.
  Buffer<float> significance_;
  Buffer<double> diagonal_;
  Buffer<float> activity_;
};

}  // namespace syncline::detail
