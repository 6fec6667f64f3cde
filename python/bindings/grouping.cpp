// The calls that group something at once.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>

#include "python/bindings/bindings.hpp"
#include "python/bindings/calls.hpp"
#include "python/bindings/options.hpp"
#include "python/bindings/results.hpp"

namespace syncline::python {
namespace {

/// Calls the overload of `group` for these inputs.
template <class... Inputs>
Fields run_group(Context& context, const Fields& given, const Inputs&... inputs) {
  Keywords keywords(given);
  Watcher watcher(keywords.take("progress"));
  const GroupingOptions options = read_grouping_options(keywords, watcher.callback());
  return fields_of(unlocked([&] { return group(context, inputs..., options); }));
}

Fields run_kept_group(Context& context, const Interaction& f, const Fields& given,
                      const std::optional<std::filesystem::path>& file, double seconds) {
  Keywords keywords(given);
  Watcher watcher(keywords.take("progress"));
  const GroupingOptions options = read_grouping_options(keywords, watcher.callback());
  const CheckpointOptions checkpoint{.path = file.value_or(""), .seconds = seconds};
  return fields_of(unlocked([&] { return group(context, f.view, options, checkpoint); }));
}

Fields run_group_image(Context& context, const Array& image, const InteractionModel* model,
                       const Fields& given) {
  Keywords keywords(given);
  Watcher watcher(keywords.take("progress"));
  ImageOptions options = read_image_options(keywords, watcher.callback());
  if (model != nullptr) options.model = *model;
  return fields_of(unlocked([&] { return group_image(context, image.image(), options); }));
}

NumPyArray<std::uint8_t> run_draw_overlay(Context& context, const Array& image,
                                          const HostArray<Label>& labels) {
  const ImageView view = image.image();
  const auto draw = [&] {
    const ImageGrouping grouping{
        {}, view.height, view.width, {labels.data(), labels.data() + labels.size()}};
    return draw_overlay(context, view, grouping);
  };
  return to_numpy(unlocked(draw), {view.height, view.width, 3});
}

}  // namespace

void bind_grouping(nb::module_& module) {
  using namespace nb::literals;
  module.def("group", run_kept_group, "context"_a, "f"_a, "options"_a, "checkpoint"_a = nb::none(),
             "seconds"_a = CheckpointOptions().seconds);
  module.def("group_law", [](Context& context, const gestalt::Law& law, const Fields& options) {
    return run_group(context, options, law);
  });
  module.def("group_by_model", [](Context& context, const Array& x, const InteractionModel& model,
                                  const Fields& options) {
    return run_group(context, options, FeatureView{.vectors = x.matrix()}, model);
  });
  module.def(
      "group_edges",
      [](Context& context, const Array& rows, const InteractionModel* model,
         const Fields& options) {
        const EdgeView edges{rows.matrix()};
        return model != nullptr ? run_group(context, options, edges, *model)
                                : run_group(context, options, edges);
      },
      "context"_a, "edges"_a, "model"_a.none(), "options"_a);
  module.def("contour_interaction", [](Context& context, const Array& edges) {
    Watcher watcher;
    return parts_of(unlocked(
        [&] { return contour_interaction(context, {edges.matrix()}, watcher.callback()); }));
  });
  module.def("group_image", run_group_image, "context"_a, "image"_a, "model"_a.none(), "options"_a);
  module.def("draw_overlay", run_draw_overlay);
}

}  // namespace syncline::python
