#include "host/image/texture_map.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>

#include "host/image/filters.hpp"
#include "kernels/image/kernels.hpp"
#include "kernels/network/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr double texture_working_area = 768 * 768;
constexpr int texture_refinement_rounds = 3;
// In tiles, how far a core lies from other groups, and how far the scores are blurred.
constexpr int core_margin = 2;
constexpr float score_sigma = 3;
// One tile's evidence against a group counts as this at most.
constexpr float score_depth = 10;

struct Band {
  int tile_side;  ///< In the pixels of its level.
  double wavelength;
};

constexpr std::array<Band, band_count> bands{{{.tile_side = 4, .wavelength = 2.7},
                                              {.tile_side = 4, .wavelength = 4.6},
                                              {.tile_side = 2, .wavelength = 4.2},
                                              {.tile_side = 1, .wavelength = 4.2}}};

TextureRows download(Backend& backend, const Plane<Texture>& tiles) {
  TextureRows rows(tiles.extent.area(), texture_width);
  backend.download(rows.data(), tiles.data, rows.size() * sizeof(float));
  return rows;
}

/// The tiles of each group that lie well inside it, or all of them if none need to.
std::vector<std::vector<Index>> find_cores(const Plane<const Label>& labels, int margin) {
  std::vector<std::vector<Index>> cores(
      *std::max_element(labels.data, labels.data + labels.extent.area()) + 1);
  for (int y = 0; y < labels.extent.height; ++y) {
    for (int x = 0; x < labels.extent.width; ++x) {
      bool inside = true;
      for (int i = 0; i < 4; ++i)
        inside = inside && labels.clamped(y + (i < 2 ? margin : -margin),
                                          x + (i % 2 == 0 ? margin : -margin)) == labels.at(y, x);
      if (inside) cores[labels.at(y, x)].push_back((Index{y} * labels.extent.width) + x);
    }
  }
  return cores;
}

}  // namespace

TextureSquare whitening_of(const TextureRows& deviations) {
  // Few rows would let chance pass for structure.
  const auto count = static_cast<float>(std::max<Index>(deviations.rows(), 1));
  const float ridge = 0.02F + (10 / count);
  constexpr float least_variance = 4e-4F;
  TextureSquare covariance = deviations.transpose() * deviations / count;
  covariance.diagonal().array() += (ridge * covariance.diagonal().array()) + least_variance;
  return covariance.llt().matrixU().solve(TextureSquare::Identity(texture_width, texture_width));
}

TextureMap::TextureMap(Backend& backend, const SourceImage& source) : backend_(&backend) {
  const Raster<Color> lab =
      to_lab(backend, source,
             source.extent.reduced(
                 reduction_for(source.extent, texture_working_area, cell_tiles * tile_side)));
  tiles_ = Raster<Texture>(backend, lab.plane.extent.reduced(tile_side));
  backend.run(PoolColors{.lab = lab.plane, .tiles = tiles_.plane});
  Raster<float> level(backend, lab.plane.extent);
  backend.run(TakeChannel{.source = lab.plane, .channel = 0, .target = level.plane});
  Raster<Slab> responses(backend, lab.plane.extent);
  for (int band = 0; band < band_count; ++band) {
    if (band > 0 && bands[band].tile_side < bands[band - 1].tile_side) {
      Raster<float> halved(backend, level.plane.extent.reduced(2));
      backend.run(Halve{.source = level.plane, .target = halved.plane});
      level = std::move(halved);
      responses.plane.extent = level.plane.extent;
    }
    Layer(backend, gabor_filters(bands[band].wavelength))
        .apply(maps_of(level.plane), maps_of(responses.plane), Activation::linear);
    backend.run(PoolEnergies{.responses = responses.plane,
                             .side = bands[band].tile_side,
                             .band = band,
                             .tiles = tiles_.plane});
  }
  blur(backend, maps_of(tiles_.plane), maps_of(tiles_.plane), 0.7F);
  backend.run(TakeLogarithms{.tiles = tiles_.plane});
  rows_ = download(backend, tiles_.plane);
}

TextureRows TextureMap::smoothed(float sigma) const {
  const Raster<Texture> smooth(*backend_, extent());
  blur(*backend_, maps_of(tiles_.plane), maps_of(smooth.plane), sigma);
  return download(*backend_, smooth.plane);
}

TileLabels TextureMap::refine(std::vector<Label> labels, double least_core) const {
  for (int round = 1; round < texture_refinement_rounds; ++round)
    labels = classify(labels, least_core).best.buffer.download();
  return classify(labels, least_core);
}

TileLabels TextureMap::classify(std::span<const Label> labels, double least_core) const {
  const Plane<const Label> plane{.data = labels.data(), .extent = extent()};
  const auto is_small = [&](const std::vector<Index>& core) {
    return core.empty() || static_cast<double>(core.size()) < least_core;
  };
  std::vector<std::vector<Index>> cores = find_cores(plane, least_core >= 1 ? core_margin : 0);
  if (std::ranges::all_of(cores, is_small)) cores = find_cores(plane, 0);
  if (std::ranges::all_of(cores, is_small))
    cores = {std::ranges::max(cores, {}, &std::vector<Index>::size)};
  else
    std::erase_if(cores, is_small);

  // Neighbouring tiles say much the same of the spread.
  constexpr Index stride = 5;
  TextureRows means = TextureRows::Zero(std::ssize(cores), texture_width);
  TextureRows deviations((rows_.rows() / stride) + means.rows(), texture_width);
  Index taken = 0;
  for (Index g = 0; g < means.rows(); ++g) {
    for (const Index tile : cores[g]) means.row(g) += rows_.row(tile);
    means.row(g) /= static_cast<float>(cores[g].size());
    for (Index i = 0; i < std::ssize(cores[g]); i += stride)
      deviations.row(taken++) = rows_.row(cores[g][i]) - means.row(g);
  }
  const TextureSquare whitening = whitening_of(deviations.topRows(taken));
  const Eigen::RowVectorXf centre = means.colwise().mean();
  const TextureRows whitened = (means.rowwise() - centre) * whitening;
  const TextureRows directions = whitened * whitening.transpose();

  LayerWeights discriminant{.inputs = texture_width, .outputs = static_cast<int>(means.rows())};
  for (Index g = 0; g < means.rows(); ++g) {
    for (Index k = 0; k < texture_width; ++k) discriminant.weight(k, g) = directions(g, k);
    discriminant.biases[g] = -centre.dot(directions.row(g)) - (whitened.row(g).squaredNorm() / 2);
  }
  TileLabels result{.scores = Layer(*backend_, discriminant, 0, never_largest)
                                  .apply(maps_of(tiles_.plane), Activation::linear),
                    .best = Raster<Label>(*backend_, extent())};
  backend_->run(LevelScores{.scores = result.scores.view, .depth = score_depth});
  blur(*backend_, result.scores.view, result.scores.view, score_sigma);
  backend_->run(FindLargest{.scores = result.scores.view, .largest = result.best.plane.data});
  return result;
}

}  // namespace syncline::detail
