#include <algorithm>
#include <cmath>

#include "host/core/backends.hpp"
#include "host/core/check.hpp"
#include "host/image/image_input.hpp"
#include "kernels/image/kernels.hpp"
#include "syncline/image.hpp"

namespace syncline {

std::vector<std::uint8_t> draw_overlay(Context& context, const ImageView& image,
                                       const ImageGrouping& grouping) {
  using namespace detail;
  const ImageInput input(context.backends(), image);
  const SourceImage source = describe(input.on_host());
  require(grouping.height == image.height && grouping.width == image.width &&
              std::ssize(grouping.labels) == source.extent.area(),
          "the image is {} x {} pixels, but the grouping is {} x {} with {} labels", image.width,
          image.height, grouping.width, grouping.height, grouping.labels.size());

  constexpr double side_per_line_pixel = 600;
  const double side = std::sqrt(static_cast<double>(source.extent.area()));
  std::vector<std::uint8_t> rgb(3 * grouping.labels.size());
  context.backends().cpu().run(
      DrawOverlay{.source = source,
                  .labels = {.data = grouping.labels.data(), .extent = source.extent},
                  .line_width = std::max(1, static_cast<int>(side / side_per_line_pixel)),
                  .rgb = rgb.data()});
  return rgb;
}

}  // namespace syncline
