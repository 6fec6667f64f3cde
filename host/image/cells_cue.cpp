// Groups the pixels that a network takes for cells, by its odds that two lie in the same one.

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/core/check.hpp"
#include "host/core/quantile.hpp"
#include "host/image/built_in.hpp"
#include "host/image/cell_survey.hpp"
#include "host/image/cue.hpp"
#include "host/image/image_input.hpp"
#include "host/image/lost_cells.hpp"
#include "host/network/unet.hpp"
#include "kernels/image/kernels.hpp"

namespace syncline::detail {
namespace {

// In working pixels, that of the cells that the network knows best.
constexpr double working_diameter = 20;
constexpr double least_diameter = 8;
// In thirds of the log-odds.
constexpr float surely_in_cell = 1.5F;
constexpr double tolerated_misfit = 1.3;
constexpr int most_scales = 4;
constexpr double max_enlargement = 4;
// The search starts at full size, or at this area, even where the cells seem large: they may be
// a tissue of small ones.
constexpr double first_area = 1.5e6;
// Enlarging stops at this area.
constexpr double large_area = 32e6;
// In elements, which are 2 x 2 working pixels. Smaller groups are ground, unless the
// separation is meant to break cells up.
constexpr double least_cell = 5;

class CellsCue final : public ImageCue {
 public:
  explicit CellsCue(const CueInput& input)
      : ImageCue(input),
        for_model_(input.options.for_model),
        least_group_(least_cell - std::max(input.options.separation - 2, 0.0)) {
    find_scale(survey_cells(describe(input.image->on_host())), input.options.progress);
    if (for_model_) choose_elements(std::numeric_limits<float>::lowest());
  }

  [[nodiscard]] PairShape shape() const override {
    return {.elements = element_count_,
            .slots = CellMeasure::slots,
            .distances = distance_count<CellMeasure>};
  }

  [[nodiscard]] std::vector<Label> paint(const Grouping& groups) const override {
    std::vector<Index> sizes(groups.groups);
    for (const Label label : groups.labels) ++sizes[label];
    std::vector<Label> cells = groups.labels;
    for (Label& label : cells)
      label = static_cast<double>(sizes[label]) >= least_group_ ? label : ground_label;
    const Buffer<Label> values(backend(), cells);
    const Raster<Label> plane = scatter(values.data());
    return backend_output<Label>(backend(), source().extent.area(), [&](Label* full) {
      backend().run(PaintCells{.learned = learned(),
                               .groups = plane.plane,
                               .by_groups = for_model_,
                               .labels = {.data = full, .extent = source().extent}});
    });
  }

 protected:
  void measure(const PairBatch& batch) const override {
    backend().run(MeasurePairs<CellMeasure>{.measure = {.learned = learned(),
                                                        .grey = grey_.plane,
                                                        .pixels = pixels_.data(),
                                                        .elements = elements_.plane,
                                                        .for_model = for_model_},
                                            .batch = batch});
  }

  [[nodiscard]] std::vector<Place> places() const override {
    const Extent extent = learned_.view.extent;
    const std::vector<std::int32_t> pixels = pixels_.download();
    std::vector<Place> all;
    for (const std::int32_t pixel : std::span(pixels).first(element_count_)) {
      const auto [y, x] = std::div(pixel, extent.width);
      all.push_back(place_in(extent, y, x));
    }
    return all;
  }

 private:
  [[nodiscard]] Plane<Slab> learned() const {
    return {.data = reinterpret_cast<Slab*>(learned_.view.data), .extent = learned_.view.extent};
  }

  /// Tries scales until the network says that the cells have about the size that it knows best.
  void find_scale(const CellSurvey& survey, const ProgressCallback& progress) {
    const auto area = static_cast<double>(source().extent.area());
    const double most = std::clamp(std::sqrt(large_area / area), 1.0, max_enlargement);
    const double guess = survey.diameter > 0 ? working_diameter / survey.diameter : 0;
    double scale = std::clamp(guess, std::min(1.0, std::sqrt(first_area / area)), most);
    const double first_scale = scale;
    CellMask first_mask;
    double fruitful = 0;
    for (int attempt = 1; attempt <= most_scales; ++attempt) {
      report(progress, "search for the cells' size", attempt);
      look(survey.levels, scale, progress);
      if (element_count_ == 0 && fruitful > 0) {
        look(survey.levels, fruitful, progress);
        break;
      }
      // Cells that are far too large pass for background.
      double better = guess > 0 ? guess : scale;
      if (element_count_ > 0) {
        fruitful = scale;
        better = scale / oversize();
      }
      // Cells are not much wider than the bright stretches, but a raised background can seem so.
      better = std::min(std::max(better, guess / 2), most);
      if (std::max(better / scale, scale / better) < tolerated_misfit) break;
      if (attempt == 1 && better < scale) first_mask = mask(surely_in_cell);
      scale = better;
    }
    if (first_mask.marks.empty()) return;
    // Where sizes are mixed, the network copes with cells that are too large, but loses small ones.
    const double lost = 2 * diameter_of_lost_cells(first_mask, mask(0));
    if (lost > 0 && first_scale * least_diameter / lost > fruitful)
      look(survey.levels, first_scale * std::min(1.0, least_diameter / lost), progress);
  }

  void look(const CellLevels& levels, double scale, const ProgressCallback& progress) {
    const auto even_side = [&](int side) {
      return 2 * std::max(1, static_cast<int>(std::lround(scale * side / 2)));
    };
    learned_ = {};
    grey_ = Raster<Color>(backend(), {.height = even_side(source().extent.height),
                                      .width = even_side(source().extent.width)});
    backend().run(SampleCells{.source = source(), .levels = levels, .target = grey_.plane});
    learned_ = run_unet(backend(), cells_net(), maps_of(grey_.plane), progress);
    choose_elements(0);
  }

  /// The cells' diameter over the working one.
  [[nodiscard]] double oversize() const {
    std::vector<float> logarithms =
        backend_output<float>(backend(), element_count_, [&](float* sizes) {
          backend().run(ListCellSizes{.size = element_count_,
                                      .pixels = pixels_.data(),
                                      .learned = learned(),
                                      .sizes = sizes});
        });
    return std::exp(quantile(logarithms, 0.5));
  }

  [[nodiscard]] Buffer<std::uint8_t> mark(float least_in_cell) const {
    Buffer<std::uint8_t> marks(backend(), learned_.view.extent.area());
    backend().run(
        MarkCellPixels{.learned = learned(), .least = least_in_cell, .marks = marks.data()});
    return marks;
  }

  [[nodiscard]] CellMask mask(float least_in_cell) const {
    return {.extent = learned_.view.extent, .marks = mark(least_in_cell).download()};
  }

  void choose_elements(float least_in_cell) {
    const Buffer<std::uint8_t> marks = mark(least_in_cell);
    pixels_ = Buffer<std::int32_t>(backend(), marks.size());
    element_count_ = backend().select(marks.data(), marks.size(), pixels_.data());
    elements_ = scatter(nullptr);
  }

  [[nodiscard]] Raster<Label> scatter(const Label* values) const {
    Raster<Label> plane(backend(), learned_.view.extent);
    plane.buffer.zero();
    backend().run(ScatterLabels{.size = element_count_,
                                .pixels = pixels_.data(),
                                .values = values,
                                .target = plane.plane.data});
    return plane;
  }

  Raster<Color> grey_;
  OwnedMaps learned_;
  Buffer<std::int32_t> pixels_;  ///< Of the elements.
  Index element_count_ = 0;
  Raster<Label> elements_;
  bool for_model_;
  double least_group_;
};

}  // namespace

std::unique_ptr<ImageCue> make_cells_cue(const CueInput& input) {
  return std::make_unique<CellsCue>(input);
}

}  // namespace syncline::detail
