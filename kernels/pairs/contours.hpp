#pragma once

// The distances of oriented elements.

#include "kernels/pairs/arcs.hpp"
#include "kernels/pairs/batch.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// The chance that an element with this evidence lies on a contour.
SYNCLINE_HD inline float salience(float evidence) {
  constexpr float even_at = 4;
  return 1 / (1 + std::exp(std::min(even_at - evidence, 30.0F)));
}

/// Elements attract if each lies on the other's arc, or both on one closed curve. Else they repel.
struct ContourMeasure {
  using Distances = Channels<12>;
  static constexpr int slots = neighbour_count - 1;

  const Edgel* edgels;
  const std::int32_t* neighbours;
  const ArcFit* fits;
  const Label* loops;  ///< The closed curve of each element, or `ground_label`.
  ContourNoise noise;
  bool for_model;  ///< Whether to fill in all distances, and leave it to them what is clutter.

  [[nodiscard]] SYNCLINE_HD std::int32_t partner(std::int32_t r, int slot) const {
    const std::int32_t s = neighbours[(Index{r} * neighbour_count) + slot + 1];
    if (s <= r) return no_partner;
    int found = 0;
    for (int k = 0; k < neighbour_count; ++k)
      found += neighbours[(Index{s} * neighbour_count) + k] == r ? 1 : 0;
    constexpr float reach = 3.5F * Expectation::window_size;
    return found > 0 && sight(edgels[r], edgels[s], noise.spacing).square() < reach * reach
               ? s
               : no_partner;
  }

  SYNCLINE_HD float operator()(Index r, Index s, int /*slot*/, Distances& distances) const {
    constexpr float strength = 4;
    constexpr float inhibition = 0.3F;
    const float square = sight(edgels[r], edgels[s], noise.spacing).square();
    const float nearness =
        decay(square / (2.6F * Expectation::window_size * Expectation::window_size));
    const float forth = chance_on_arc(r, s);
    const float back = chance_on_arc(s, r);
    const float agreement = std::sqrt(forth * back);
    const bool looped = loops[r] != ground_label && loops[s] != ground_label;
    const float closure = loops[r] == loops[s] ? 1 : -1;
    distances[0] = strength * (looped ? closure : agreement - (inhibition * nearness));
    if (!for_model)
      return nearness * (looped ? 1 : salience(fits[r].evidence) * salience(fits[s].evidence));

    const auto [first, second] = chord_angles(edgels[r], edgels[s]);
    const auto tame = [](float evidence) { return evidence / (10 + std::fabs(evidence)); };
    distances = {{distances[0], agreement, std::max(forth, back), std::sqrt(square),
                  std::fabs(first + second), std::fabs(first - second),
                  tame(std::min(fits[r].evidence, fits[s].evidence)),
                  tame(std::max(fits[r].evidence, fits[s].evidence)),
                  salience(fits[r].evidence) * salience(fits[s].evidence),
                  std::fabs(std::fabs(fits[r].arc.curvature) - std::fabs(fits[s].arc.curvature)),
                  std::fabs(fits[r].arc.curvature) + std::fabs(fits[s].arc.curvature),
                  looped ? closure : 0}};
    return nearness;
  }

  [[nodiscard]] SYNCLINE_HD float chance_on_arc(Index owner, Index other) const {
    const Sighting seen = sight(edgels[owner], edgels[other], noise.spacing);
    const float odds =
        fits[owner].arc.odds(seen, Expectation::at(seen.square(), noise, fits[owner].density));
    // Far off, the noise alone would let a parallel curve pass.
    const float aside = fits[owner].arc.position_error(seen);
    return odds / (1 + odds) * decay(aside * aside / 8);
  }
};

}  // namespace syncline::detail
