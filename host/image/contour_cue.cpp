// Groups the strokes of an image as oriented elements.

#include "host/gestalt/contour_pairs.hpp"
#include "host/image/cue.hpp"
#include "host/image/strokes.hpp"
#include "syncline/contours.hpp"

namespace syncline::detail {
namespace {

class ContourCue final : public ImageCue {
 public:
  explicit ContourCue(const CueInput& input)
      : ImageCue(input),
        strokes_(find_strokes(backend(), source())),
        pairs_(input.backend, *input.threads, strokes_.edgels, input.options.for_model,
               input.options.progress) {}

  [[nodiscard]] PairShape shape() const override { return pairs_.shape(); }

  [[nodiscard]] Verdicts verdicts(const Model* model, double separation) const override {
    return contour_verdicts(model, separation);
  }
  [[nodiscard]] std::optional<double> ground() const override { return contour_ground; }

  [[nodiscard]] std::vector<Label> paint(const Grouping& groups) const override {
    const auto [height, width] = source().extent;
    const std::vector<Label> working = paint_strokes(strokes_, groups.labels);
    std::vector<Index> columns(width);
    for (Index x = 0; x < width; ++x) columns[x] = x * strokes_.extent.width / width;
    std::vector<Label> labels;
    labels.reserve(source().extent.area());
    for (Index y = 0; y < height; ++y) {
      const Label* row = &working[y * strokes_.extent.height / height * strokes_.extent.width];
      for (const Index x : columns) labels.push_back(row[x]);
    }
    return labels;
  }

 protected:
  void measure(const PairBatch& batch) const override { pairs_.measure(batch); }

  [[nodiscard]] std::vector<Place> places() const override {
    std::vector<Place> all;
    all.reserve(strokes_.edgels.size());
    for (const Edgel& edgel : strokes_.edgels)
      all.push_back(place_in(strokes_.extent, edgel.y, edgel.x));
    return all;
  }

  [[nodiscard]] int label_reach() const override {
    return static_cast<int>(ceil_div(source().extent.width, strokes_.extent.width));
  }

 private:
  Strokes strokes_;
  ContourPairs pairs_;
};

}  // namespace

std::unique_ptr<ImageCue> make_contour_cue(const CueInput& input) {
  return std::make_unique<ContourCue>(input);
}

}  // namespace syncline::detail
