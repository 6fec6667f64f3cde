#pragma once

// The method of Weng, Wersing, Steil and Ritter (2006).

#include <vector>

#include "host/learning/lessons.hpp"
#include "host/learning/model.hpp"

namespace syncline::detail {

/// Places the prototypes by k-means, and counts the examples of each. `scales` says how much each
/// distance matters.
Prototypes fit_prototypes(Backend& backend, const LabelledPairs& examples,
                          std::vector<float> scales, const LearningOptions& options);

/// Moves the centres by Lloyd's rounds, and returns the one that each row was last given to.
std::vector<std::int32_t> run_k_means(Backend& backend, Prototypes& prototypes,
                                      std::span<const float> rows, int rounds,
                                      const std::function<void(int)>& before_round);

/// A layer whose largest output is the nearest prototype's.
Layer nearness_layer(Backend& backend, const Prototypes& prototypes);

Buffer<std::int32_t> find_nearest(Backend& backend, const Layer& nearness, const Maps& distances);

/// Each prototype's positive share less its weighted negative one, in units near those of log-odds.
std::vector<float> interactions_of(const Prototypes& prototypes, double separation);

}  // namespace syncline::detail
