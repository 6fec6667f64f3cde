#pragma once

#include <cstddef>
#include <memory>

#include "host/grouping/interaction.hpp"
#include "kernels/features/rows.hpp"

namespace syncline::detail {

/// Feature vectors in a back end's memory. `data` stays empty if they are the caller's.
struct OwnedFeatures {
  /// Leaves the scales, biases and selves uninitialised.
  OwnedFeatures(Backend& backend, Index size, std::span<const float> host_centre);

  Buffer<std::byte> data;
  Buffer<float> centre;
  Buffer<float> measures;
  Buffer<std::int32_t> masses;
  FeatureRows view;
};

/// What the features and their contractions share.
struct FeatureUnits {
  double separation = 0;  ///< 1 less this is a feature's f with itself.
  double spread = 0;      ///< The usual square of v.
  double scale = 1;
  double given_separation = separation;  ///< In the units of the caller's metric.
  Metric metric = Metric::cosine;

  [[nodiscard]] double usual_bias() const { return (1 - separation - spread) / 2; }
  /// What rounding may add to an entry of f.
  [[nodiscard]] double rounding() const;
};

/// How alike feature vectors are, less a separation. The matrix is never formed: all that a feature
/// needs to know of a group follows from the sum of its members' terms. Ranks split the rows,
/// and exchange those sums.
class FeatureInteraction final : public Interaction {
 public:
  FeatureInteraction(std::shared_ptr<Backend> backend, OwnedFeatures features,
                     const FeatureUnits& units, Split split)
      : Interaction(std::move(backend)),
        features_(std::move(features)),
        units_(units),
        split_(std::move(split)) {}

  [[nodiscard]] const FeatureRows& rows() const { return features_.view; }
  [[nodiscard]] const FeatureUnits& units() const { return units_; }
  [[nodiscard]] FeatureList all() const { return {.size = size()}; }
  [[nodiscard]] const Split& split() const { return split_; }

  [[nodiscard]] Index size() const override { return rows().size; }
  [[nodiscard]] Split labelled() const override { return split_; }
  [[nodiscard]] const Ranks& ranks() const override { return split_.ranks(); }
  [[nodiscard]] double separation() const override { return units_.given_separation; }
  [[nodiscard]] double scale() const override { return units_.scale; }

  [[nodiscard]] bool has_free_labels() const override { return false; }
  /// Exact up to the size of a sample, and estimated from one beyond.
  [[nodiscard]] Buffer<RowSummary> summarize() const override;
  void sweep(const OscillatorSweep& request) const override;
  [[nodiscard]] std::unique_ptr<Field> field(const LayerTable& activity,
                                             Label layers) const override;

  [[nodiscard]] bool is_large() const override { return split_.total() > 20'000; }
  [[nodiscard]] double measure_support(const Partition& partition) const override;
  [[nodiscard]] double correct_support(const Partition& partition, double support) const override;
  /// Only closes the gaps: telling what attraction connects would take the whole matrix.
  bool split_unconnected(Partition& partition) const override;
  [[nodiscard]] std::unique_ptr<LocalSearch> local_search(Search& search, Partition& partition,
                                                          double ground_worth) const override;

  [[nodiscard]] Outcome form_groups(Search& search, const Partition* start) const override;
  double escape(Search& search, Partition& partition, double support, bool formed) const override;

 private:
  OwnedFeatures features_;
  FeatureUnits units_;
  Split split_;
};

}  // namespace syncline::detail
