#pragma once

// Interactions that are learned from labelled examples.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "syncline/array.hpp"
#include "syncline/context.hpp"
#include "syncline/export.hpp"
#include "syncline/grouping.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
struct Model;
class Lessons;
}  // namespace detail

/// What groups the pixels of an image.
enum class Cue : std::uint8_t {
  color,    ///< The regions of a photo. Each group is connected.
  texture,  ///< Areas of one texture.
  cells,    ///< One group for each cell or nucleus. The background is ground.
  contour,  ///< Smooth lines and edges. Clutter and all other pixels are ground.
};

/// "color", "texture", "cells" or "contour".
SYNCLINE_API std::string_view name_of(Cue cue);

/// What maps the distances of a pair to its interaction.
enum class Learner : std::uint8_t {
  network,     ///< A small network gives the log-odds that the two belong together.
  prototypes,  ///< The counts of such pairs at the nearest prototype (Weng et al. 2006).
};

struct LearningOptions {
  Cue cue = Cue::color;  ///< For images: whose elements and distances to learn on.
  Learner learner = Learner::network;
  int hidden_units = 32;
  int prototypes = 200;
  /// The same seed and examples give the same model on a device, with any number of threads.
  std::uint64_t seed = 0;
  ProgressCallback progress{};
};

/// A learned interaction. It never changes, so copies are cheap and threads may share it.
class SYNCLINE_API InteractionModel {
 public:
  /// Reads a NumPy .npz file that `save` has written.
  static InteractionModel load(const std::filesystem::path& path);
  /// A failure leaves an existing file whole.
  void save(const std::filesystem::path& path) const;
  /// The contents of that file, and back.
  [[nodiscard]] std::string to_bytes() const;
  static InteractionModel from_bytes(std::string_view bytes);

  /// Unset if it was learned from feature vectors.
  [[nodiscard]] std::optional<Cue> cue() const;
  [[nodiscard]] Learner learner() const;

  /// For Syncline's own use.
  explicit InteractionModel(detail::Model contents);
  [[nodiscard]] const detail::Model& contents() const { return *contents_; }

 private:
  std::shared_ptr<const detail::Model> contents_;
};

/// Learns from images, one at a time. Its memory does not grow with their number.
///
///     syncline::ImageTrainer trainer({.cue = syncline::Cue::cells});
///     for (const auto& [image, labels] : examples) trainer.add(context, image, labels);
///     auto result = syncline::group_image(context, other, {.model = trainer.fit(context)});
class SYNCLINE_API ImageTrainer {
 public:
  explicit ImageTrainer(const LearningOptions& options = {});
  ImageTrainer(ImageTrainer&& other) noexcept;
  ImageTrainer& operator=(ImageTrainer&& other) noexcept;
  ~ImageTrainer();

  /// `labels` has one for each pixel, row by row, or several such labellings one after another.
  /// For cells and contours 0 is the ground; else it is a group like any other.
  void add(Context& context, const ImageView& image, std::span<const Label> labels);

  /// Throws unless the examples have pairs within a group and pairs across groups.
  [[nodiscard]] InteractionModel fit(Context& context) const;

 private:
  LearningOptions options_;
  std::unique_ptr<detail::Lessons> lessons_;
};

/// Learns what makes vectors belong together. The model also groups vectors of other groups than
/// these. A vector with `ground_label` belongs with none.
SYNCLINE_API InteractionModel learn(Context& context, const FeatureView& features,
                                    std::span<const Label> labels,
                                    const LearningOptions& options = {});

/// Groups vectors by a learned interaction, in place of their metric. The separation is in
/// log-odds.
SYNCLINE_API Grouping group(Context& context, const FeatureView& features,
                            const InteractionModel& model, const GroupingOptions& options = {});

}  // namespace syncline
