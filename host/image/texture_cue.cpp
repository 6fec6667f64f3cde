// Groups cells of a grid by their texture. A first, cautious grouping makes patches. Their means
// tell textures apart far better than single cells do, and the final grouping goes by both.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "host/core/quantile.hpp"
#include "host/image/cue.hpp"
#include "host/image/texture_map.hpp"
#include "kernels/image/kernels.hpp"

namespace syncline::detail {
namespace {

// In tiles.
constexpr float cell_sigma = 2;
// The core that a group needs: this many tiles, or in a small image this share of them.
constexpr double least_core = 180;
constexpr double least_core_share = 0.02;
constexpr float doubt_of_a_cell = 20;
// Up to this, a separation narrows what counts as alike, and from here on it parts far cells.
// Simply subtracted, it would change little at first and then part all cells at once.
constexpr float narrowing_separation = 4;

TextureLimits limits_for(const CueOptions& options) {
  const auto separation =
      static_cast<float>(options.for_model ? 0 : std::max(options.separation, 0.0));
  const float narrowing = std::min(separation, narrowing_separation);
  return {.own = std::max(1.15F, 1.7F * std::exp(-0.2F * narrowing)),
          .patches = 15 * std::exp(-0.7F * narrowing),
          .far_cost = 0.003F * (separation - narrowing) * (separation - narrowing)};
}

double least_core_for(Extent tiles, double separation) {
  if (separation > narrowing_separation) return 0;
  return std::min(least_core, least_core_share * static_cast<double>(tiles.area())) *
         std::exp(-0.5 * std::max(separation, 0.0));
}

/// The differences of cells that are near, but share few pixels.
TextureRows near_differences(const TextureRows& cells, Extent grid) {
  constexpr Index lag = 2;
  TextureRows differences(2 * cells.rows(), texture_width);
  Index count = 0;
  for (Index r = 0; r < cells.rows(); ++r) {
    if ((r % grid.width) + lag < grid.width)
      differences.row(count++) = cells.row(r) - cells.row(r + lag);
    if (r + (lag * grid.width) < cells.rows())
      differences.row(count++) = cells.row(r) - cells.row(r + (lag * grid.width));
  }
  return differences.topRows(count);
}

/// Makes the usual difference of near cells 1. The largest are left out, as they cross borders.
TextureSquare whiten_near_cells(const TextureRows& cells, Extent grid) {
  constexpr double kept_share = 0.6;
  // Where a texture is perfectly regular, its cells still differ by this much.
  constexpr float least_square = 10;
  const TextureRows differences = near_differences(cells, grid);
  if (differences.rows() == 0) return whitening_of(differences);
  const auto square_at = [](const TextureRows& rows, double share) {
    const Eigen::VectorXf squares = rows.rowwise().squaredNorm();
    std::vector<float> ranked(squares.begin(), squares.end());
    return quantile(ranked, share);
  };
  const float limit = square_at(differences, kept_share);
  std::vector<Index> kept;
  for (Index i = 0; i < differences.rows(); ++i) {
    if (differences.row(i).squaredNorm() <= limit) kept.push_back(i);
  }
  const TextureSquare whitening = whitening_of(differences(kept, Eigen::indexing::all));
  return whitening / std::sqrt(std::max(square_at(differences * whitening, 0.5), least_square));
}

class TextureCue final : public ImageCue {
 public:
  explicit TextureCue(const CueInput& input)
      : ImageCue(input),
        map_(backend(), source()),
        grid_(map_.extent().reduced(cell_tiles)),
        least_core_(least_core_for(map_.extent(), input.options.separation)),
        limits_(limits_for(input.options)),
        host_cells_(grid_.area()) {
    const TextureRows plain = map_.smoothed(cell_sigma)(middle_tiles(), Eigen::indexing::all);
    for (int r = 0; r < grid_.area(); ++r) {
      const auto [y, x] = std::div(r, grid_.width);
      host_cells_[r].y = static_cast<float>(y);
      host_cells_[r].x = static_cast<float>(x);
    }
    store(&TextureCell::plain, plain);
    store(&TextureCell::whitened, plain * whiten_near_cells(plain, grid_));
    const Grouping cautious =
        group(*this, {}, {.effort = Effort::fast, .progress = input.options.progress});
    store(&TextureCell::patch, describe_patches(plain, refine(cautious).best.buffer.download()));
    has_patches_ = true;
    for_model_ = input.options.for_model;
  }

  [[nodiscard]] PairShape shape() const override {
    return {.elements = grid_.area(),
            .slots = all().slots(),
            .distances = distance_count<TextureMeasure>,
            .dense = true};
  }

  [[nodiscard]] Verdicts verdicts(const Model* model, double separation) const override {
    return {.model = model,
            .separation = model != nullptr ? separation : std::min(separation, 0.0)};
  }

  [[nodiscard]] std::vector<Label> paint(const Grouping& groups) const override {
    const TileLabels tiles = refine(groups);
    return backend_output<Label>(backend(), source().extent.area(), [&](Label* full) {
      backend().run(PaintBestScores{.scores = tiles.scores.view,
                                    .best = tiles.best.plane,
                                    .labels = {.data = full, .extent = source().extent}});
    });
  }

 protected:
  void measure(const PairBatch& batch) const override {
    backend().run(MeasurePairs<TextureMeasure>{
        .measure = {all(), cells_.data(), limits_, has_patches_, for_model_}, .batch = batch});
  }

  [[nodiscard]] std::vector<Place> places() const override {
    std::vector<Place> places;
    for (const Index tile : middle_tiles()) {
      const auto [y, x] = std::div(static_cast<int>(tile), map_.extent().width);
      places.push_back(place_in(map_.extent(), y, x));
    }
    return places;
  }

 private:
  [[nodiscard]] AllPairs all() const { return {static_cast<std::int32_t>(grid_.area())}; }

  [[nodiscard]] std::vector<Index> middle_tiles() const {
    const auto middle = [](Index cell, Index tiles) {
      return std::min((cell * cell_tiles) + (cell_tiles / 2), tiles - 1);
    };
    const auto [height, width] = map_.extent();
    std::vector<Index> tiles(grid_.area());
    for (Index r = 0; r < grid_.area(); ++r)
      tiles[r] = (middle(r / grid_.width, height) * width) + middle(r % grid_.width, width);
    return tiles;
  }

  void store(Texture TextureCell::* field, const TextureRows& rows) {
    for (Index r = 0; r < rows.rows(); ++r)
      std::memcpy(static_cast<void*>(&(host_cells_[r].*field)), &rows(r, 0), sizeof(Texture));
    cells_ = Buffer<TextureCell>(backend(), host_cells_);
  }

  [[nodiscard]] TileLabels refine(const Grouping& cells) const {
    const Index width = map_.extent().width;
    std::vector<Label> tiles(map_.extent().area());
    for (Index i = 0; i < std::ssize(tiles); ++i)
      tiles[i] = cells.labels[(i / width / cell_tiles * grid_.width) + (i % width / cell_tiles)];
    return map_.refine(std::move(tiles), least_core_);
  }

  /// For each cell the mean of its patch, in deviations of the cells from their patches' means.
  [[nodiscard]] TextureRows describe_patches(const TextureRows& plain,
                                             std::span<const Label> tile_labels) {
    std::vector<Label> patches;
    for (const Index tile : middle_tiles()) patches.push_back(tile_labels[tile]);
    TextureRows sums = TextureRows::Zero(std::ranges::max(patches) + 1, texture_width);
    Eigen::ArrayXf sizes = Eigen::ArrayXf::Zero(sums.rows());
    for (Index r = 0; r < plain.rows(); ++r) {
      sums.row(patches[r]) += plain.row(r);
      ++sizes[patches[r]];
    }
    for (Index r = 0; r < plain.rows(); ++r)
      host_cells_[r].doubt = doubt_of_a_cell / sizes[patches[r]];
    const TextureRows means =
        TextureRows(sums.array().colwise() / sizes.max(1))(patches, Eigen::indexing::all);
    return means * whitening_of(plain - means);
  }

  TextureMap map_;
  Extent grid_;
  double least_core_;
  TextureLimits limits_;
  std::vector<TextureCell> host_cells_;
  Buffer<TextureCell> cells_;
  bool has_patches_ = false;
  bool for_model_ = false;
};

}  // namespace

std::unique_ptr<ImageCue> make_texture_cue(const CueInput& input) {
  return std::make_unique<TextureCue>(input);
}

}  // namespace syncline::detail
