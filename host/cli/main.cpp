#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <limits>
#include <map>
#include <optional>
#include <sstream>
#include <string>

#include "host/cli/group.hpp"
#include "host/cli/interrupt.hpp"
#include "host/cli/launch.hpp"
#include "host/cli/learn.hpp"
#include "host/cli/report.hpp"
#include "host/io/text.hpp"

namespace syncline::cli {
namespace {

/// Adds an option that takes the name of one of `choices`, in any letter case.
template <class Target, class T = Target>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Target& target,
                        const std::map<std::string, T>& choices, const std::string& help) {
  const auto choose = [&target, choices](const std::string& chosen) {
    target = choices.at(chosen);
  };
  return command.add_option_function<std::string>(name, choose, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case));
}

constexpr double infinity = std::numeric_limits<double>::infinity();

CLI::Validator finite_above(double limit, const std::string& wanted) {
  const auto complain = [=](const std::string& text) {
    const double value = io::parse_number(text).value_or(limit);
    return value > limit && value < infinity ? "" : fmt::format("{} is not {}", text, wanted);
  };
  return {complain, ""};
}

template <class Target>
CLI::Option* add_cue(CLI::App& command, Target& target, const std::string& help) {
  std::map<std::string, Cue> cues;
  for (const Cue cue : {Cue::color, Cue::texture, Cue::cells, Cue::contour})
    cues.emplace(name_of(cue), cue);
  return add_choice(command, "--cue", target, cues, help);
}

void add_shared_options(CLI::App& command, ContextOptions& context, std::uint64_t& seed,
                        bool& json) {
  command.add_option("--device", context.device, "auto, cpu, cuda or cuda:N (default: auto)");
  command.add_option("--threads", context.threads, "CPU threads (default: all cores)");
  command.add_option("--seed", seed, "The same seed gives the same result (default: 0)")
      ->check(finite_above(-1, "a whole number from 0"));
  command.add_flag("--json", json, "Report each result as a line of JSON");
}

void describe_group(CLI::App& command, GroupArguments& arguments) {
  GroupingOptions& options = arguments.options;
  auto* images = command.add_option("IMAGE", arguments.images,
                                    "JPEG, PNG, TIFF or WebP files, or folders of them");
  auto* matrix = command
                     .add_option("--matrix", arguments.matrix,
                                 "A symmetric interaction matrix: .npy, .mtx or .csv")
                     ->excludes(images);
  auto* features = command
                       .add_option("--features", arguments.features,
                                   "Feature vectors, one per row: .npy or .csv")
                       ->excludes(images, matrix);
  auto* edges =
      command
          .add_option("--edges", arguments.edges,
                      "Oriented elements, with the columns x, y and angle in radians: .csv or .npy")
          ->excludes(images, matrix, features);
  command
      .add_option("-o,--output", arguments.output,
                  "The labels: .png, .tif or .npy for an image, a folder for several, "
                  ".npy or .csv for other input")
      ->required();
  command
      .add_option("--overlay", arguments.overlay,
                  "Also draw the groups on the image: a file, or a folder for several")
      ->excludes(matrix, features, edges);
  add_cue(command, arguments.cue, "What groups an image's pixels (default: color)")
      ->excludes(matrix, features);
  auto* model =
      command.add_option("--model", arguments.model, "An interaction from `syncline learn`")
          ->excludes(matrix);
  add_choice(command, "--metric", arguments.metric,
             {{"cosine", Metric::cosine}, {"euclidean", Metric::euclidean}},
             "How feature vectors are compared (default: cosine)")
      ->needs(features)
      ->excludes(model);
  add_choice(command, "--method", options.method,
             {{"kuramoto", Method::kuramoto}, {"clm", Method::clm}},
             "The dynamics (default: kuramoto)");
  add_choice(command, "--effort", options.effort,
             {{"fast", Effort::fast}, {"normal", Effort::normal}, {"best", Effort::best}},
             "How hard to search (default: normal)");
  command.add_option("--start", arguments.start,
                     "Earlier labels to continue from. Groups that persist keep theirs");
  command
      .add_flag("--sequence", arguments.sequence,
                "Take the images as the frames of a video: each continues from the one before")
      ->needs(images);
  command
      .add_option("--separation", options.separation,
                  "More gives more groups. For images and edges try -3 to 3 (default: 0); for "
                  "features it is a cosine, or minus a squared distance (default: from the data)")
      ->check(finite_above(-infinity, "a finite number"));
  command
      .add_option("--ground", options.ground,
                  "Label -1 the features whose interactions with their group sum to less")
      ->check(finite_above(0, "a positive number"))
      ->excludes(images);
  add_choice(command, "--storage", options.storage,
             {{"auto", Storage::automatic},
              {"float32", Storage::float32},
              {"float16", Storage::float16},
              {"int8", Storage::int8}},
             "How a dense matrix is held (default: auto, the narrowest that is exact)")
      ->needs(matrix);
  auto* checkpoint =
      command
          .add_option("--checkpoint", arguments.checkpoint,
                      "Keep the state in this .npz file, and go on from it if it exists")
          ->excludes(images, edges, model);
  command
      .add_option("--checkpoint-seconds", arguments.checkpoint_seconds,
                  "The least time between two writes of it (default: 60)")
      ->check(CLI::NonNegativeNumber)
      ->needs(checkpoint);
  add_shared_options(command, arguments.context, options.seed, arguments.json);
}

void describe_learn(CLI::App& command, LearnArguments& arguments) {
  LearningOptions& options = arguments.options;
  auto* images = command.add_option("--images", arguments.images, "A folder of images");
  auto* features = command
                       .add_option("--features", arguments.features,
                                   "Feature vectors, one per row: .npy or .csv")
                       ->excludes(images);
  command
      .add_option("--labels", arguments.labels,
                  "A folder with NAME.png, or NAME_0.png, NAME_1.png, ... for each image; or a "
                  ".npy or .csv file with a number or a name for each vector, and -1 for no group")
      ->required();
  command.add_option("-o,--output", arguments.output, "The model: .npz")->required();
  add_cue(command, options.cue, "Whose elements and distances to learn on (default: color)")
      ->excludes(features);
  add_choice(command, "--learner", options.learner,
             {{"network", Learner::network}, {"prototypes", Learner::prototypes}},
             "A small network, or Weng's counts at prototypes (default: network)");
  command.add_option("--hidden-units", options.hidden_units, "Of the network (default: 32)");
  command.add_option("--prototypes", options.prototypes,
                     "Of the learner prototypes (default: 200)");
  add_shared_options(command, arguments.context, options.seed, arguments.json);
}

int run(int argc, char** argv, const Launch& launch) {
  const bool is_first = launch.ranks().is_first();
  GroupArguments arguments;
  LearnArguments lesson;
  if (const char* module = std::getenv("SYNCLINE_CUDA_MODULE")) {
    arguments.context.cuda_module = lesson.context.cuda_module = module;
  }

  CLI::App app("Perceptual grouping with Kuramoto oscillators and the Competitive Layer Model.",
               "syncline");
  app.set_version_flag("--version", fmt::format("syncline {}", version()));
  app.require_subcommand(1);
  CLI::App& group = *app.add_subcommand("group", "Group the pixels of images, or features");
  describe_group(group, arguments);
  CLI::App& learn =
      *app.add_subcommand("learn", "Learn an interaction from labelled images or features");
  describe_learn(learn, lesson);
  CLI::App& info =
      *app.add_subcommand("info", "Show the version, the devices and the vector instructions");
  info.add_flag("--json", arguments.json, "Report as a line of JSON");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream unheard;
    return (is_first ? app.exit(error) : app.exit(error, unheard, unheard)) == 0 ? success
                                                                                 : bad_usage;
  }
  if (group.parsed()) return run_group(arguments, launch);
  if (!is_first) return success;
  if (learn.parsed()) return run_learn(lesson);
  print_hardware(Context(arguments.context).hardware(), arguments.json);
  return success;
}

}  // namespace
}  // namespace syncline::cli

int main(int argc, char** argv) {
  using namespace syncline::cli;
  catch_interrupts();
  // It outlives the message, as the launcher ends all ranks when one has failed.
  std::optional<Launch> launch;
  const auto complain = [&](const std::exception& error) {
    if (!launch || launch->ranks().is_first()) print_error(error.what());
  };
  try {
    const Launch& all = launch.emplace(std::span(argv, argc));
    int code = success;
    all.ranks().together([&] { code = run(argc, argv, all); });
    return code;
  } catch (const UsageError& error) {
    complain(error);
    return bad_usage;
  } catch (const std::exception& error) {
    complain(error);
    return failure;
  }
}
