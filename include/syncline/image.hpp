#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "syncline/array.hpp"
#include "syncline/context.hpp"
#include "syncline/export.hpp"
#include "syncline/grouping.hpp"
#include "syncline/learning.hpp"
#include "syncline/progress.hpp"

namespace syncline {

/// How to group an image.
struct ImageOptions {
  /// If unset, the model's, or else `Cue::color`.
  std::optional<Cue> cue{};
  /// A learned interaction, in place of the cue's own.
  std::optional<InteractionModel> model{};
  Method method = Method::kuramoto;
  Effort effort = Effort::normal;
  /// Subtracted from the log-odds that two places belong together. 1 gives clearly more groups,
  /// and -1 clearly fewer.
  double separation = 0;
  /// The same seed gives the same labels on a device, with any number of threads.
  std::uint64_t seed = 0;
  /// The grouping of a video's previous frame, with a label per pixel and 0 for none.
  Start start = Start();
  ProgressCallback progress{};
};

/// A grouping of pixels. The support is that of the cue's elements, such as superpixels.
struct ImageGrouping : GroupingSummary {
  Index height = 0;
  Index width = 0;
  /// One per pixel, row by row: from 1, larger groups first, and 0 for the ground and where
  /// the image is fully transparent. After a `start`, groups keep their labels.
  std::vector<Label> labels;

  /// This grouping as the start of the next frame's.
  [[nodiscard]] Start as_start() const { return {.labels = labels, .next_label = next_label}; }
};

/// Groups the pixels of an image. Colours are read as sRGB, in whatever range the image uses.
///
///     auto result = syncline::group_image(context, syncline::image_view(rgb, height, width, 3));
///     auto cells = syncline::group_image(context, grey, {.cue = syncline::Cue::cells});
SYNCLINE_API ImageGrouping group_image(Context& context, const ImageView& image,
                                       const ImageOptions& options = {});

/// Draws a grouping on its image: a tint for each group, and lines along the borders. Returns
/// height x width x 3 bytes of sRGB.
SYNCLINE_API std::vector<std::uint8_t> draw_overlay(Context& context, const ImageView& image,
                                                    const ImageGrouping& grouping);

}  // namespace syncline
