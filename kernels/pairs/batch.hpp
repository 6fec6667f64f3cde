#pragma once

// From pairs of elements to their distances, and from those to an interaction.

#include <cstdint>

#include "kernels/plane.hpp"

namespace syncline::detail {

inline constexpr std::int32_t no_partner = -1;

/// The pairs of some elements. Each element has a row of slots, and each pair is in one slot only.
struct PairBatch {
  Index first_element;
  Plane<std::int32_t> partners;
  float* weights;  ///< How much each pair counts; 0 in an empty slot.
  Maps distances;

  [[nodiscard]] SYNCLINE_HD Index count() const { return partners.extent.area(); }
  [[nodiscard]] SYNCLINE_HD Index element_of(Index pair) const {
    return first_element + (pair / partners.extent.width);
  }
};

/// Fills a batch. The measure has a type `Distances`, `partner(r, slot)`, and a call operator that
/// takes `(r, s, slot, distances)` and returns the weight.
template <class Measure>
struct MeasurePairs {
  Measure measure;
  PairBatch batch;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return batch.partners.extent; }

  SYNCLINE_HD void operator()(int row, int slot) const {
    const auto r = static_cast<std::int32_t>(batch.first_element + row);
    const std::int32_t s = measure.partner(r, slot);
    const Index pair = (Index{row} * batch.partners.extent.width) + slot;
    typename Measure::Distances distances;
    batch.partners.data[pair] = s;
    batch.weights[pair] = s == no_partner ? 0 : measure(r, s, slot, distances);
    reinterpret_cast<typename Measure::Distances*>(batch.distances.data)[pair] = distances;
  }
};

template <class Measure>
inline constexpr int distance_count = sizeof(typename Measure::Distances) / sizeof(float);

/// All pairs of `size` elements: each has the half of the others that follow it round a circle.
struct AllPairs {
  std::int32_t size;

  [[nodiscard]] constexpr int slots() const { return std::max(1, size / 2); }

  [[nodiscard]] constexpr std::int32_t partner(std::int32_t r, int slot) const {
    const std::int32_t s = r + slot + 1;
    if (s < size) return s;
    return 2 * (slot + 1) < size ? s - size : no_partner;
  }
};

/// Multiplies each weight by the first of its scores, less the separation.
struct WeighByScore {
  /// No log-odds are surer than this.
  static constexpr float surest = 30;

  Maps scores;
  float separation;
  float* weights;

  [[nodiscard]] SYNCLINE_HD Index count() const { return scores.extent.area(); }

  SYNCLINE_HD void operator()(Index pair) const {
    // In this order, even the NaN of an absurd model ends within the bounds.
    const float least = -surest;
    weights[pair] *= std::min(-least, std::max(least, *scores.at(pair))) - separation;
  }
};

/// Multiplies each weight by the interaction of its nearest prototype.
struct WeighByPrototype {
  Index size;
  const std::int32_t* nearest;
  const float* interactions;
  float* weights;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }
  SYNCLINE_HD void operator()(Index pair) const { weights[pair] *= interactions[nearest[pair]]; }
};

/// Writes the weights into a matrix of zeros.
struct FillMatrix {
  PairBatch batch;
  float* matrix;
  Index stride;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return batch.partners.extent; }

  SYNCLINE_HD void operator()(int row, int slot) const {
    const Index r = batch.first_element + row;
    const Index s = batch.partners.at(row, slot);
    if (s == no_partner) return;
    const float f = batch.weights[(Index{row} * batch.partners.extent.width) + slot];
    matrix[(r * stride) + s] = f;
    matrix[(s * stride) + r] = f;
  }
};

}  // namespace syncline::detail
