#include <algorithm>

#include "host/core/check.hpp"
#include "host/image/cue.hpp"
#include "host/image/image_input.hpp"
#include "host/image/regions.hpp"
#include "host/learning/fitting.hpp"

namespace syncline {
namespace {

/// A mask would teach that cells which touch are one.
void require_a_label_per_cell(std::span<const Label> labels, detail::Extent extent) {
  const Label highest = std::ranges::max(labels);
  if (std::ranges::any_of(labels, [&](Label label) { return label != 0 && label != highest; }))
    return;
  std::vector<Label> parts(labels.size());
  std::ranges::transform(labels, parts.begin(),
                         [](Label label) { return label != 0 ? 0 : ground_label; });
  const int count = detail::label_regions({.data = parts.data(), .extent = extent}, 0);
  detail::require(count < 3,
                  "{} separate cells all have the label {}; each cell needs a label of its own",
                  count, highest);
}

}  // namespace

ImageTrainer::ImageTrainer(const LearningOptions& options)
    : options_(options), lessons_(std::make_unique<detail::Lessons>(options.seed)) {
  detail::require_valid(options);
}
ImageTrainer::ImageTrainer(ImageTrainer&& other) noexcept = default;
ImageTrainer& ImageTrainer::operator=(ImageTrainer&& other) noexcept = default;
ImageTrainer::~ImageTrainer() = default;

void ImageTrainer::add(Context& context, const ImageView& image, std::span<const Label> labels) {
  using namespace detail;
  const ImageInput input(context.backends(), image);
  const Index pixels = image.height * image.width;
  require(!labels.empty() && std::ssize(labels) % pixels == 0,
          "the image has {} x {} pixels, but there are {} labels", image.width, image.height,
          labels.size());
  const Label lowest = std::ranges::min(labels);
  require(lowest >= 0, "a pixel has the label {}; labels count from 0", lowest);

  const std::unique_ptr<ImageCue> cue =
      make_cue(context.backends(), input,
               {.cue = options_.cue, .for_model = true, .progress = options_.progress});
  std::vector<std::vector<Label>> labellings;
  for (; !labels.empty(); labels = labels.subspan(pixels)) {
    if (options_.cue == Cue::cells)
      require_a_label_per_cell(labels.first(pixels), {.height = static_cast<int>(image.height),
                                                      .width = static_cast<int>(image.width)});
    labellings.push_back(cue->sample(labels.first(pixels), has_ground(options_.cue)));
  }
  lessons_->add(*cue, labellings);
}

InteractionModel ImageTrainer::fit(Context& context) const {
  detail::Model model = detail::fit_model(context.backends(), lessons_->examples(), options_);
  model.cue = options_.cue;
  return InteractionModel(std::move(model));
}

}  // namespace syncline
