#pragma once

#include <span>

#include "host/pairs/pair_grouping.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/pairs/contours.hpp"

namespace syncline::detail {

/// Oriented elements with their arcs and closed curves.
class ContourPairs final : public PairSource {
 public:
  ContourPairs(std::shared_ptr<Backend> backend, const Threads& threads,
               std::span<const Edgel> edgels, bool for_model, const ProgressCallback& progress);

  [[nodiscard]] PairShape shape() const override {
    return {.elements = edgels_.size(),
            .slots = ContourMeasure::slots,
            .distances = distance_count<ContourMeasure>};
  }

  /// Public, for the cue that wraps this.
  // NOLINTNEXTLINE(misc-override-with-different-visibility)
  void measure(const PairBatch& batch) const override;

 private:
  Buffer<Edgel> edgels_;
  Buffer<std::int32_t> neighbours_;
  Buffer<ArcFit> fits_;
  Buffer<Label> loops_;
  ContourNoise noise_{};
  bool for_model_ = false;
};

/// Only near elements interact, so it takes a uniform repulsion to cut a contour into pieces.
Verdicts contour_verdicts(const Model* model, double separation);

}  // namespace syncline::detail
