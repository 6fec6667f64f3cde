#pragma once

// What a learned interaction consists of.

#include <optional>
#include <string_view>
#include <vector>

#include "host/network/layer.hpp"
#include "syncline/learning.hpp"

namespace syncline::detail {

/// Weng's interaction: a vector quantisation of the distances, with two histograms over it.
struct Prototypes {
  std::vector<float> scales;      ///< Of each distance, for finding the nearest.
  std::vector<float> centres;     ///< A row of distances for each prototype.
  std::vector<float> positive{};  ///< Each one's share of the pairs within a group,
  std::vector<float> negative{};  ///< and of the other pairs.
  float balance = 1;              ///< The weight of the negative shares at a separation of 0.

  [[nodiscard]] Index count() const { return std::ssize(centres) / std::ssize(scales); }
};

/// The axes along which the distances of vectors are measured.
struct Axes {
  Index dimensions = 0;
  std::vector<float> directions{};  ///< A row for each dimension.
};

struct Model {
  std::optional<Cue> cue{};
  Axes axes{};  ///< If there is no cue.
  // One of these two.
  std::vector<LayerWeights> layers{};
  std::optional<Prototypes> prototypes{};
};

/// Reads the bytes of a model's file.
Model parse_model(std::string_view bytes);

/// Throws unless the model is for this cue, or if there is none for vectors.
void require_for(const Model& model, std::optional<Cue> cue);

}  // namespace syncline::detail
