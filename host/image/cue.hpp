#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/core/backends.hpp"
#include "host/image/image_input.hpp"
#include "host/pairs/pair_grouping.hpp"
#include "kernels/image/color.hpp"
#include "syncline/learning.hpp"

namespace syncline::detail {

struct CueOptions {
  Cue cue;
  /// Whether a model will judge the pairs. It then decides what is ground too, and gets all
  /// distances.
  bool for_model = false;
  double separation = 0;
  ProgressCallback progress{};
};

/// What each cue is made from.
struct CueInput {
  std::shared_ptr<Backend> backend;
  const Threads* threads;
  const ImageInput* image;
  CueOptions options;
};

constexpr bool has_ground(Cue cue) { return cue == Cue::cells || cue == Cue::contour; }

/// A place in an image, as shares of its height and width.
struct Place {
  double y;
  double x;
};

/// The place of a position in pixels, with 0 in the middle of the first.
constexpr Place place_in(Extent extent, double y, double x) {
  return {.y = (y + 0.5) / extent.height, .x = (x + 0.5) / extent.width};
}

/// An image as a cue sees it: elements with their distances, and the way back to the pixels.
class ImageCue : public PairSource {
 public:
  /// How to judge the pairs, with a model of the caller's or with null.
  [[nodiscard]] virtual Verdicts verdicts(const Model* model, double separation) const {
    return {.model = model, .separation = separation};
  }
  [[nodiscard]] virtual std::optional<double> ground() const { return std::nullopt; }

  /// Turns a label per pixel into one per element. With `zero_is_ground`, they count from 0.
  [[nodiscard]] std::vector<Label> sample(std::span<const Label> pixel_labels,
                                          bool zero_is_ground) const;

  /// Turns a label per element into one per pixel, from 0, or `ground_label`.
  [[nodiscard]] virtual std::vector<Label> paint(const Grouping& groups) const = 0;
  /// Numbers what `paint` has given from 1, larger groups first. Returns how many there are.
  [[nodiscard]] virtual int number(const Plane<Label>& labels) const;

 protected:
  /// The image must outlive this.
  explicit ImageCue(const CueInput& input);

  /// The image in the back end's memory.
  [[nodiscard]] const SourceImage& source() const { return source_; }
  [[nodiscard]] virtual std::vector<Place> places() const = 0;
  /// How many pixels off an element its label may lie.
  [[nodiscard]] virtual int label_reach() const { return 0; }

 private:
  Buffer<std::byte> samples_;  ///< Empty if the back end reads the caller's memory.
  SourceImage source_;
};

/// Measures an image on the device that suits it.
std::unique_ptr<ImageCue> make_cue(Backends& backends, const ImageInput& image,
                                   const CueOptions& options);

std::unique_ptr<ImageCue> make_color_cue(const CueInput& input);
std::unique_ptr<ImageCue> make_texture_cue(const CueInput& input);
std::unique_ptr<ImageCue> make_cells_cue(const CueInput& input);
std::unique_ptr<ImageCue> make_contour_cue(const CueInput& input);

}  // namespace syncline::detail
