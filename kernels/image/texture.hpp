#pragma once

// Texture: its description on a grid of tiles, the distances of cells of tiles, and its painting.

#include <array>

#include "kernels/image/energy.hpp"
#include "kernels/pairs/batch.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// In working pixels.
inline constexpr int tile_side = 4;
/// The side of a cell, which is what is grouped, in tiles.
inline constexpr int cell_tiles = 4;
inline constexpr int band_count = 4;

/// The energies of each band of frequencies, and then the colour.
using Texture = std::array<Energies, band_count + 1>;
inline constexpr int texture_width = sizeof(Texture) / sizeof(float);

/// The mean amplitude of one band over each tile.
struct PoolEnergies {
  Plane<Slab> responses;
  int side;  ///< Of a tile, in the responses' pixels.
  int band;
  Plane<Texture> tiles;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return tiles.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    Energies sum;
    for (int row = y * side; row < (y + 1) * side; ++row) {
      for (int column = x * side; column < (x + 1) * side; ++column) {
        sum = sum + squared_energies(responses.clamped(row, column)).sqrt();
      }
    }
    tiles.at(y, x)[band] = sum * (1 / static_cast<float>(side * side));
  }
};

/// The mean colour of each tile, at about the scale of the logarithms beside it.
struct PoolColors {
  Plane<Color> lab;
  Plane<Texture> tiles;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return tiles.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    Color sum;
    for (int i = 0; i < tile_side * tile_side; ++i)
      sum = sum + lab.clamped((y * tile_side) + (i / tile_side), (x * tile_side) + (i % tile_side));
    Energies padded;
    padded.set(0, sum * (0.1F / (tile_side * tile_side)));
    tiles.at(y, x)[band_count] = padded;
  }
};

struct TakeLogarithms {
  /// About the amplitude of the rounding to 8 bits.
  static constexpr float faintest = 0.03F;

  Plane<Texture> tiles;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return tiles.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    for (int band = 0; band < band_count; ++band) {
      for (float& energy : tiles.at(y, x)[band].values) energy = std::log(energy + faintest);
    }
  }
};

struct TextureCell {
  Texture plain;
  Texture whitened;  ///< So that near cells differ by about 1.
  Texture patch;     ///< The mean of its patch, in deviations within patches.
  float y;           ///< In cells.
  float x;
  float doubt;  ///< The share that chance adds to the limit, because its patch is small.
};

/// The squared distances at which two cells neither attract nor repel.
struct TextureLimits {
  float own;
  float patches;   ///< If those are large.
  float far_cost;  ///< What a unit of their squared distance in the image takes away.
};

struct TextureMeasure : AllPairs {
  using Distances = Channels<16>;

  const TextureCell* cells;
  TextureLimits limits;
  bool has_patches;
  bool for_model;

  SYNCLINE_HD static float squared_distance(const Texture& a, const Texture& b) {
    Energies squares;
    for (std::size_t k = 0; k < a.size(); ++k) squares = squares + ((a[k] - b[k]) * (a[k] - b[k]));
    return squares.sum();
  }

  /// From 1 for no distance to -1, with 0 at `even`.
  SYNCLINE_HD static float likeness(float square, float even) {
    const float ratio = square / even;
    return (2 / (1 + (ratio * ratio * ratio))) - 1;
  }

  SYNCLINE_HD float operator()(Index r, Index s, int /*slot*/, Distances& distances) const {
    const TextureCell& a = cells[r];
    const TextureCell& b = cells[s];
    const float apart = ((a.y - b.y) * (a.y - b.y)) + ((a.x - b.x) * (a.x - b.x));
    const float own = squared_distance(a.whitened, b.whitened);
    const float patches = has_patches ? squared_distance(a.patch, b.patch) : 0;
    const float alike = likeness(own, limits.own);
    const float by_patches = likeness(patches, limits.patches * (1 + a.doubt + b.doubt));
    distances[0] =
        has_patches ? (2 * by_patches) + (0.5F * alike) - (limits.far_cost * apart) : alike;
    if (for_model) {
      distances[1] = std::log(own + 0.1F);
      distances[2] = std::log(patches + 10);
      distances[3] = std::sqrt(std::sqrt(apart));
      for (int band = 0; band < band_count; ++band) {
        const Energies difference = a.plain[band] - b.plain[band];
        const float level = difference.sum() / orientation_count;
        distances[4 + band] = std::fabs(level);
        distances[8 + band] = std::sqrt(std::max(
            0.0F, ((difference * difference).sum() / orientation_count) - (level * level)));
      }
      distances.set(12, (a.plain[band_count] - b.plain[band_count]).part<4>(0).abs());
    }
    // It falls to a half at about nine cells, and slowly enough to join a texture's far parts.
    const float spread = 1 + (apart / 200);
    return 1 / (spread * spread);
  }
};

/// Labels each pixel by the best of the scores that are interpolated from the tiles around it.
struct PaintBestScores {
  Maps scores;
  Plane<std::int32_t> best;  ///< Of each tile.
  Plane<Label> labels;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return labels.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    const Between row(y, labels.extent.height, best.extent.height);
    const Between column(x, labels.extent.width, best.extent.width);
    const auto rival = [&](int i) {
      return best.clamped(row.before + (i / 2), column.before + (i % 2));
    };
    const auto score = [&](Label label) {
      float sum = 0;
      for (int i = 0; i < 4; ++i)
        sum += row.share(i / 2) * column.share(i % 2) *
               scores.clamped(row.before + (i / 2), column.before + (i % 2))[label];
      return sum;
    };
    Label winner = rival(0);
    for (int i = 1; i < 4; ++i) {
      if (rival(i) != winner && score(rival(i)) > score(winner)) winner = rival(i);
    }
    labels.at(y, x) = winner;
  }
};

}  // namespace syncline::detail
