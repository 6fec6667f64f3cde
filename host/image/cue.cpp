#include "host/image/cue.hpp"

#include <algorithm>

#include "host/core/check.hpp"
#include "host/image/regions.hpp"

namespace syncline::detail {
namespace {

Workload estimate(const ImageView& image, Cue cue) {
  const auto pixels = static_cast<double>(image.height * image.width);
  const auto bytes =
      static_cast<double>((image.channels * size_of(image.dtype)) + Index{sizeof(Label)});
  // Small cells are enlarged.
  if (cue == Cue::cells)
    return {.core_seconds = 1e-7 * pixels,
            .device_bytes = (pixels * bytes) + (100 * std::clamp(32e6, pixels, 16 * pixels)),
            .input_gpu = image.gpu};
  // What grows with the image takes as long as the copies to a GPU would, so it does not count.
  return {.core_seconds = 0.05, .device_bytes = pixels * bytes, .input_gpu = image.gpu};
}

}  // namespace

ImageCue::ImageCue(const CueInput& input)
    : PairSource(input.backend), source_(describe(input.image->on_host())) {
  if (backend().is_host()) return;
  const ImageView& image = input.image->given();
  source_.data = image.data;
  if (image.gpu != host_memory) return;
  const Index bytes = source_.extent.area() * image.channels * size_of(image.dtype);
  samples_ = Buffer(backend(), std::span(static_cast<const std::byte*>(image.data), bytes));
  source_.data = samples_.data();
}

std::vector<Label> ImageCue::sample(std::span<const Label> pixel_labels,
                                    bool zero_is_ground) const {
  const Plane<const Label> plane{.data = pixel_labels.data(), .extent = source_.extent};
  std::vector<Label> labels;
  for (const Place& place : places()) {
    const auto y = static_cast<int>(place.y * plane.extent.height);
    const auto x = static_cast<int>(place.x * plane.extent.width);
    Label label = plane.clamped(y, x);
    for (int step = 1; step <= label_reach() && label == 0; ++step) {
      for (int i = 0; i < 9 && label == 0; ++i)
        label = plane.clamped(y + (step * ((i / 3) - 1)), x + (step * ((i % 3) - 1)));
    }
    labels.push_back(zero_is_ground ? label - 1 : label);
  }
  return labels;
}

int ImageCue::number(const Plane<Label>& labels) const { return label_groups(labels); }

std::unique_ptr<ImageCue> make_cue(Backends& backends, const ImageInput& image,
                                   const CueOptions& options) {
  const CueInput input{.backend = backends.choose(estimate(image.given(), options.cue)),
                       .threads = &backends.cpu().threads(),
                       .image = &image,
                       .options = options};
  switch (options.cue) {
    case Cue::color: return make_color_cue(input);
    case Cue::texture: return make_texture_cue(input);
    case Cue::cells: return make_cells_cue(input);
    case Cue::contour: return make_contour_cue(input);
  }
  reject("there is no cue {}", static_cast<int>(options.cue));
}

}  // namespace syncline::detail
