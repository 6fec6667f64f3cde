#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "host/core/raster.hpp"
#include "kernels/image/color.hpp"
#include "kernels/image/texture.hpp"

namespace syncline::detail {

/// A row for each of some textures.
using TextureRows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using TextureSquare = Eigen::MatrixXf;

/// What makes the rows uncorrelated and of unit variance, short of blowing up what barely varies.
TextureSquare whitening_of(const TextureRows& deviations);

/// Labels for an image's tiles, with the scores that they are the best of.
struct TileLabels {
  OwnedMaps scores;
  Raster<Label> best;
};

/// The texture of an image, on a grid of tiles.
class TextureMap {
 public:
  TextureMap(Backend& backend, const SourceImage& source);

  [[nodiscard]] Extent extent() const { return tiles_.plane.extent; }
  /// The tiles, blurred by this many.
  [[nodiscard]] TextureRows smoothed(float sigma) const;

  /// Lets each tile join the group whose mean is nearest in what varies little within groups, and
  /// repeats that. A group with a core of fewer tiles than `least_core` is dropped: it is a mixture
  /// along the border of others.
  [[nodiscard]] TileLabels refine(std::vector<Label> labels, double least_core) const;

 private:
  [[nodiscard]] TileLabels classify(std::span<const Label> labels, double least_core) const;

  Backend* backend_;
  Raster<Texture> tiles_;
  TextureRows rows_;
};

}  // namespace syncline::detail
