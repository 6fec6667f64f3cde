// The public handle of a model, and its file.

#include "host/learning/model.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/io/text.hpp"
#include "host/network/layer_file.hpp"
#include "kernels/image/kernels.hpp"
#include "kernels/pairs/kernels.hpp"

namespace syncline {
namespace detail {
namespace {

constexpr std::string_view interaction_kind = "interaction";
constexpr std::string_view vector_input = "features";

struct CueFacts {
  Cue cue;
  std::string_view name;
  int distances;
};

constexpr std::array<CueFacts, 4> cues{{
    {.cue = Cue::color, .name = "color", .distances = distance_count<ColorMeasure>},
    {.cue = Cue::texture, .name = "texture", .distances = distance_count<TextureMeasure>},
    {.cue = Cue::cells, .name = "cells", .distances = distance_count<CellMeasure>},
    {.cue = Cue::contour, .name = "contour", .distances = distance_count<ContourMeasure>},
}};

std::vector<LayerWeights> read_network(const io::NpzReader& archive, int distances) {
  std::vector<LayerWeights> layers = read_dense_layers(archive, distances);
  const int width = layers.back().outputs;
  require(width == 1, "its network has {} outputs, but needs 1", width);
  return layers;
}

Prototypes read_prototypes(const io::NpzReader& archive, int distances) {
  const auto count = std::ssize(archive.floats("positive").values);
  return {.scales = archive.floats("scales", {distances}),
          .centres = archive.floats("prototypes", {count, distances}),
          .positive = archive.floats("positive", {count}),
          .negative = archive.floats("negative", {count}),
          .balance = archive.floats("balance", {})[0]};
}

std::string pack(const Model& model) {
  io::NpzWriter archive = start_model(interaction_kind);
  archive.add("input", model.cue ? name_of(*model.cue) : vector_input);
  if (!model.cue)
    archive.add("axes", model.axes.directions, {model.axes.dimensions, VectorMeasure::axis_count});
  write_layers(archive, model.layers);
  if (const auto& prototypes = model.prototypes) {
    const Index distances = std::ssize(prototypes->scales);
    archive.add("scales", prototypes->scales, {distances});
    archive.add("prototypes", prototypes->centres, {prototypes->count(), distances});
    archive.add("positive", prototypes->positive, {prototypes->count()});
    archive.add("negative", prototypes->negative, {prototypes->count()});
    archive.add("balance", {&prototypes->balance, 1}, {});
  }
  return archive.pack();
}

std::string describe(std::optional<Cue> cue) {
  return cue ? fmt::format("the cue {}", name_of(*cue)) : "feature vectors";
}

}  // namespace

Model parse_model(std::string_view bytes) {
  const io::NpzReader archive = open_model(bytes, interaction_kind);
  Model model;
  int distances = distance_count<VectorMeasure>;
  const std::string input = archive.text("input");
  if (const auto* facts = std::ranges::find(cues, input, &CueFacts::name); facts != cues.end()) {
    model.cue = facts->cue;
    distances = facts->distances;
  } else {
    require(input == vector_input, "it is for the input {}, which this Syncline does not know",
            io::excerpt(input));
    model.axes.dimensions = std::ssize(archive.floats("axes").values) / VectorMeasure::axis_count;
    model.axes.directions =
        archive.floats("axes", {model.axes.dimensions, VectorMeasure::axis_count});
  }
  if (archive.has("prototypes")) {
    model.prototypes = read_prototypes(archive, distances);
  } else {
    model.layers = read_network(archive, distances);
  }
  return model;
}

void require_for(const Model& model, std::optional<Cue> cue) {
  require(model.cue == cue, "the model was learned for {}, not for {}", describe(model.cue),
          describe(cue));
}

}  // namespace detail

std::string_view name_of(Cue cue) {
  const auto* facts = std::ranges::find(detail::cues, cue, &detail::CueFacts::cue);
  detail::require(facts != detail::cues.end(), "there is no cue {}", static_cast<int>(cue));
  return facts->name;
}

InteractionModel::InteractionModel(detail::Model contents)
    : contents_(std::make_shared<const detail::Model>(std::move(contents))) {}

InteractionModel InteractionModel::load(const std::filesystem::path& path) {
  detail::Model model;
  detail::load_file(path, [&](std::string_view bytes) { model = detail::parse_model(bytes); });
  return InteractionModel(std::move(model));
}

void InteractionModel::save(const std::filesystem::path& path) const {
  detail::save_file(path, to_bytes());
}

std::string InteractionModel::to_bytes() const { return detail::pack(*contents_); }

InteractionModel InteractionModel::from_bytes(std::string_view bytes) {
  return InteractionModel(detail::parse_model(bytes));
}

std::optional<Cue> InteractionModel::cue() const { return contents_->cue; }

Learner InteractionModel::learner() const {
  return contents_->prototypes ? Learner::prototypes : Learner::network;
}

}  // namespace syncline
