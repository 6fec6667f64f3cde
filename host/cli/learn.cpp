#include "host/cli/learn.hpp"

#include <map>
#include <set>
#include <vector>

#include "host/cli/jobs.hpp"
#include "host/cli/report.hpp"
#include "host/core/check.hpp"
#include "host/io/image_file.hpp"
#include "host/io/matrix_file.hpp"

namespace syncline::cli {
namespace {

using detail::require;
using io::Path;

struct Example {
  Path image;
  std::vector<Path> labels;
};

/// NAME of NAME_0, NAME_1 and so on, or nothing.
std::string numbered_name(const std::string& stem) {
  const std::size_t last = stem.find_last_not_of("0123456789");
  return last != std::string::npos && stem[last] == '_' && last + 1 < stem.size()
             ? stem.substr(0, last)
             : "";
}

/// Throws, before any work is done, if an image has no labels.
std::vector<Example> find_examples(const Path& image_folder, const Path& label_folder) {
  const std::vector<Path> images =
      concerning(image_folder, [&] { return io::list_images(image_folder); });
  require(is_directory(label_folder), "{}: there is no such folder", label_folder.string());
  require(!equivalent(image_folder, label_folder), "{}: the labels need a folder of their own",
          label_folder.string());
  std::set<std::string> names;
  for (const Path& image : images) names.insert(image.stem().string());
  std::map<std::string, std::vector<Path>> labels;
  for (const Path& file : io::list_files(label_folder, {".png", ".tif", ".tiff", ".npy"})) {
    const std::string stem = file.stem().string();
    labels[names.contains(stem) ? stem : numbered_name(stem)].push_back(file);
  }

  std::vector<Example> examples;
  for (const Path& image : images) {
    const std::string name = image.stem().string();
    require(labels.contains(name), "{}: its label image is missing; there is no {}, nor {}",
            image.string(), (label_folder / (name + ".png")).string(), name + "_0.png");
    examples.push_back({.image = image, .labels = labels[name]});
  }
  return examples;
}

void add(ImageTrainer& trainer, Context& context, const Example& example) {
  const io::Array image = concerning(example.image, [&] { return io::read_image(example.image); });
  const ImageView view = image.as_image();
  std::vector<Label> labellings;
  for (const Path& file : example.labels) {
    concerning(file, [&] {
      const ImageGrouping one = io::read_label_image(file);
      require(one.height == view.height && one.width == view.width,
              "it has {} x {} pixels, but its image {} has {} x {}", one.width, one.height,
              example.image.string(), view.width, view.height);
      labellings.insert(labellings.end(), one.labels.begin(), one.labels.end());
    });
  }
  concerning(example.image, [&] { trainer.add(context, view, labellings); });
}

struct Learned {
  InteractionModel model;
  Index examples;
};

Learned learn_model(Context& context, const LearnArguments& arguments) {
  ProgressLine progress;
  LearningOptions options = arguments.options;
  options.progress = progress.callback();
  if (!arguments.features.empty()) {
    const io::Array vectors =
        concerning(arguments.features, [&] { return io::read_rows(arguments.features); });
    const FeatureView view{.vectors =
                               concerning(arguments.features, [&] { return vectors.as_matrix(); })};
    const std::vector<Label> labels = concerning(
        arguments.labels, [&] { return io::read_classes(arguments.labels, view.vectors.rows); });
    return {.model = concerning(arguments.features + " with " + arguments.labels,
                                [&] { return learn(context, view, labels, options); }),
            .examples = view.vectors.rows};
  }
  ImageTrainer trainer(options);
  int count = 0;
  for (const Example& example : find_examples(arguments.images, arguments.labels)) {
    detail::report(options.progress, "images", count++);
    add(trainer, context, example);
  }
  return {.model = concerning(arguments.labels, [&] { return trainer.fit(context); }),
          .examples = count};
}

}  // namespace

ExitCode run_learn(const LearnArguments& arguments) {
  if (arguments.images.empty() && arguments.features.empty()) {
    throw UsageError("name a folder with --images, or vectors with --features");
  }
  if (io::extension_of(arguments.output) != ".npz")
    throw UsageError(fmt::format("{}: a model goes to a .npz file", arguments.output));
  prepare_folder(arguments.output, false);
  Context context = open_context(arguments.context);
  const Stopwatch watch;
  const auto [model, examples] = learn_model(context, arguments);
  {
    const Uninterrupted guard;
    model.save(arguments.output);
  }
  print_learned(arguments.output, model, examples, watch.seconds(), arguments.json);
  return success;
}

}  // namespace syncline::cli
