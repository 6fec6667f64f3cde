#include <memory>

#include "host/core/check.hpp"
#include "host/grouping/tracking.hpp"
#include "host/image/cue.hpp"
#include "host/image/image_input.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "syncline/image.hpp"

namespace syncline {
namespace detail {
namespace {

void ground_transparent(const ImageView& image, std::span<Label> labels) {
  if (image.channels % 2 != 0) return;
  visit_elements(image.dtype, image.data, [&](const auto* samples) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (to_double(samples[((i + 1) * image.channels) - 1]) <= 0) labels[i] = ground_label;
    }
  });
}

}  // namespace
}  // namespace detail

ImageGrouping group_image(Context& context, const ImageView& image, const ImageOptions& options) {
  using namespace detail;
  require_valid_separation(options.separation);
  const ImageInput input(context.backends(), image);
  const Model* model = options.model ? &options.model->contents() : nullptr;
  const Cue chosen =
      options.cue.value_or(model != nullptr ? model->cue.value_or(Cue::color) : Cue::color);
  if (model != nullptr) require_for(*model, chosen);
  const Extent extent{.height = static_cast<int>(image.height),
                      .width = static_cast<int>(image.width)};
  const bool continues = !options.start.labels.empty();
  if (continues) require_valid(options.start, extent.area(), 0);
  require_host_memory(static_cast<double>(extent.area()) * sizeof(Label), "the label image");

  const std::unique_ptr<ImageCue> cue = make_cue(context.backends(), input,
                                                 {.cue = chosen,
                                                  .for_model = model != nullptr,
                                                  .separation = options.separation,
                                                  .progress = options.progress});
  GroupingOptions grouping{.method = options.method,
                           .effort = options.effort,
                           .ground = cue->ground(),
                           .seed = options.seed,
                           .progress = options.progress};
  if (continues) grouping.start.labels = cue->sample(options.start.labels, true);
  Grouping elements = group(*cue, cue->verdicts(model, options.separation), grouping);
  // It is the pixels that inherit labels, below.
  if (continues) elements.labels = renumbered(elements.labels);

  ImageGrouping result{elements, image.height, image.width, cue->paint(elements)};
  ground_transparent(input.on_host(), result.labels);
  result.groups = cue->number({.data = result.labels.data(), .extent = extent});
  result.separation = options.separation;
  result.next_label =
      continues ? inherit_labels(result.labels, options.start, 0) : result.groups + 1;
  return result;
}

}  // namespace syncline
