// Groups superpixels by what a network sees of their regions and of the borders between them.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "host/image/built_in.hpp"
#include "host/image/cue.hpp"
#include "host/image/filters.hpp"
#include "host/image/regions.hpp"
#include "host/network/unet.hpp"
#include "kernels/image/kernels.hpp"

namespace syncline::detail {
namespace {

// That of the photos that the models were trained on.
constexpr double working_area = 481 * 321;
// Enlarged further, a small image's single pixels would pass for objects.
constexpr double max_enlargement = 4;
constexpr double least_working_area = 64 * 64;
constexpr std::array superpixel_row_steps{3, 2, 2, 1};
constexpr int refining_rounds = 4;
// In superpixels. Smaller regions are crumbs from the borders of others.
constexpr double least_region = 0.5;

Extent working_extent(Extent full) {
  const double enlarged = max_enlargement * max_enlargement * static_cast<double>(full.area());
  const double area = std::clamp(enlarged, least_working_area, working_area);
  const auto side = [&](double along, double across) {
    const double ideal = std::sqrt(area * along / across);
    return static_cast<int>(
        std::lround(std::clamp<double>(ideal, cell_side, working_area / cell_side)));
  };
  return {.height = side(full.height, full.width), .width = side(full.width, full.height)};
}

/// The places after a cell, in reading order, that hold its partners. Far ones say much the same,
/// so one stands for several.
std::vector<CellOffset> list_offsets() {
  constexpr int reach = 8;
  constexpr int near = 3;
  std::vector<CellOffset> offsets;
  for (std::int8_t down = 0; down <= reach; ++down) {
    for (std::int8_t across = down == 0 ? 1 : -reach; across <= reach; ++across) {
      const int square = (down * down) + (across * across);
      const bool is_far = square > near * near;
      if (square > reach * reach || (is_far && (down + across) % 2 != 0)) continue;
      offsets.push_back(
          {.down = down, .across = across, .count = is_far ? std::int8_t{2} : std::int8_t{1}});
    }
  }
  return offsets;
}

/// All but the smallest images are brought to one area, so what is measured does not depend on the
/// resolution.
class ColorCue final : public ImageCue {
 public:
  explicit ColorCue(const CueInput& input)
      : ImageCue(input),
        working_(working_extent(source().extent)),
        rgb_(backend(), working_),
        lab_(backend(), working_),
        edges_(backend(), working_.reduced(2)),
        superpixels_(backend(), working_.reduced(cell_side)),
        owners_(backend(), working_),
        looks_(backend(), superpixels_.buffer.size()),
        offsets_(backend(), list_offsets()) {
    backend().run(Resample{.source = source(), .rgb = rgb_.plane});
    backend().run(ConvertToLab{.rgb = rgb_.plane, .lab = lab_.plane});
    const OwnedMaps learned = run_unet(backend(), color_net(), maps_of(lab_.plane));
    const Raster<Color> smooth(backend(), working_);
    blur(backend(), maps_of(lab_.plane), maps_of(smooth.plane), 1);
    backend().run(
        CollectEdges{.lab = smooth.plane, .learned = learned.view, .edges = edges_.plane});
    find_superpixels(smooth.plane);
    backend().run(DescribeSuperpixels{.superpixels = superpixels_.plane,
                                      .learned = learned.view,
                                      .edges = edges_.plane,
                                      .looks = looks_.data()});
  }

  [[nodiscard]] PairShape shape() const override {
    return {.elements = looks_.size(),
            .slots = static_cast<int>(offsets_.size()),
            .distances = distance_count<ColorMeasure>};
  }

  [[nodiscard]] Verdicts verdicts(const Model* model, double separation) const override {
    return {.model = model != nullptr ? model : &color_pairs(), .separation = separation};
  }

  [[nodiscard]] std::vector<Label> paint(const Grouping& groups) const override {
    const Buffer<Label> device_groups(backend(), groups.labels);
    Raster<Label> labels(backend(), working_);
    Raster<Label> refined(backend(), working_);
    backend().run(PaintGroups{
        .owners = owners_.plane, .groups = device_groups.data(), .labels = labels.plane});
    for (int round = 0; round < refining_rounds; ++round) {
      backend().run(
          RefineBorders{.lab = lab_.plane, .before = labels.plane, .after = refined.plane});
      std::swap(labels, refined);
    }
    return backend_output<Label>(backend(), source().extent.area(), [&](Label* full) {
      backend().run(RestoreSize{.source = source(),
                                .rgb = rgb_.plane,
                                .working = labels.plane,
                                .labels = {.data = full, .extent = source().extent}});
    });
  }

  [[nodiscard]] int number(const Plane<Label>& labels) const override {
    return label_regions(labels,
                         std::lround(least_region * static_cast<double>(labels.extent.area()) /
                                     static_cast<double>(looks_.size())));
  }

 protected:
  void measure(const PairBatch& batch) const override {
    backend().run(MeasurePairs<ColorMeasure>{.measure = {.superpixels = superpixels_.plane,
                                                         .looks = looks_.data(),
                                                         .edges = edges_.plane,
                                                         .offsets = offsets_.data()},
                                             .batch = batch});
  }

  [[nodiscard]] std::vector<Place> places() const override {
    std::vector<Place> all;
    for (const Superpixel& superpixel : superpixels_.buffer.download())
      all.push_back(place_in(working_, superpixel.y, superpixel.x));
    return all;
  }

 private:
  void find_superpixels(const Plane<Color>& smooth) {
    backend().run(MarkCalm{.edges = edges_.plane, .lab = smooth});
    backend().run(SeedSuperpixels{.lab = smooth, .superpixels = superpixels_.plane});
    const Raster<CellMoments> moments(backend(), superpixels_.plane.extent);
    for (const int row_step : superpixel_row_steps) {
      backend().run(AssignPixels{.lab = smooth,
                                 .superpixels = superpixels_.plane,
                                 .row_step = row_step,
                                 .owners = owners_.plane,
                                 .moments = moments.plane});
      backend().run(
          AverageSuperpixels{.moments = moments.plane, .superpixels = superpixels_.plane});
    }
  }

  Extent working_;
  Raster<Color> rgb_;
  Raster<Color> lab_;
  Raster<Edges> edges_;
  Raster<Superpixel> superpixels_;
  Raster<std::int32_t> owners_;
  Buffer<Look> looks_;
  Buffer<CellOffset> offsets_;
};

}  // namespace

std::unique_ptr<ImageCue> make_color_cue(const CueInput& input) {
  return std::make_unique<ColorCue>(input);
}

}  // namespace syncline::detail
