#pragma once

#include <cstdint>

#include "kernels/image/color.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

struct DrawOverlay {
  static constexpr float tint_share = 0.3F;

  SourceImage source;
  Plane<const Label> labels;
  int line_width;
  std::uint8_t* rgb;

  [[nodiscard]] SYNCLINE_HD Extent extent() const { return labels.extent; }

  SYNCLINE_HD void operator()(int y, int x) const {
    const Label label = labels.at(y, x);
    const Label below = labels.clamped(y + line_width, x);
    const Label other = below != label ? below : labels.clamped(y, x + line_width);
    const Color photo = source.mean({.begin = y, .end = y + 1}, {.begin = x, .end = x + 1});
    const float share = label == 0 ? 0 : tint_share;
    for (int c = 0; c < 3; ++c) {
      // Beside the ground a line has its group's colour: that of a contour is little but line.
      const float line = label == 0 || other == 0 ? tint(label + other, c) : 1;
      const float value =
          other != label ? line : ((1 - share) * photo[c]) + (share * tint(label, c));
      rgb[(3 * ((Index{y} * labels.extent.width) + x)) + c] = round_to<std::uint8_t>(255 * value);
    }
  }

  /// Hues a golden angle apart, so that the first few differ most.
  SYNCLINE_HD static float tint(Label label, int channel) {
    const std::uint32_t hue = (static_cast<std::uint32_t>(label) * 0x9e3779b9U) +
                              (static_cast<std::uint32_t>(channel) * 0x55555555U);
    const float sixths = 6 * std::fabs((static_cast<float>(hue) * 0x1p-32F) - 0.5F);
    return std::min(std::max(sixths - 1, 0.0F), 1.0F);
  }
};

}  // namespace syncline::detail
