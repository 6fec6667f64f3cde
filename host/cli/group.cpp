#include "host/cli/group.hpp"

#include "host/cli/images.hpp"
#include "host/cli/jobs.hpp"
#include "host/cli/report.hpp"
#include "host/io/matrix_file.hpp"
#include "syncline/contours.hpp"

namespace syncline::cli {
namespace {

using detail::Ranks;

io::Matrix read_input(const GroupArguments& arguments, const detail::Seat& seat) {
  if (!arguments.features.empty()) return io::read_rows(arguments.features, seat);
  if (!arguments.edges.empty()) return io::read_edges(arguments.edges);
  return io::read_matrix(arguments.matrix, seat);
}

Grouping group_input(Context& context, const InteractionView& f, const GroupArguments& arguments,
                     const std::optional<InteractionModel>& model, const GroupingOptions& options) {
  const CheckpointOptions checkpoint{.path = arguments.checkpoint,
                                     .seconds = arguments.checkpoint_seconds};
  if (!arguments.matrix.empty()) return group(context, f, options, checkpoint);
  const MatrixView rows = std::get<MatrixView>(f);
  if (!arguments.edges.empty()) {
    return model ? group(context, EdgeView{rows}, *model, options)
                 : group(context, EdgeView{rows}, options);
  }
  const FeatureView features{.vectors = rows, .metric = arguments.metric};
  return model ? group(context, features, *model, options)
               : group(context, features, options, checkpoint);
}

void run_features(Context& context, const Ranks& ranks, const Job& job,
                  const GroupArguments& arguments, const std::optional<InteractionModel>& model) {
  GroupingOptions options = arguments.options;
  if (const io::Path start = arguments.start; !start.empty()) {
    options.start.labels = concerning(start, [&] { return io::read_label_vector(start); });
  }
  const io::Matrix input =
      concerning(job.input, [&] { return read_input(arguments, ranks.seat()); });
  const InteractionView f = concerning(job.input, [&] { return io::view_of(input); });
  ranks.meet();
  const Stopwatch watch;
  const Grouping result = concerning(job.input, [&] {
    ProgressLine progress;
    if (ranks.is_first()) options.progress = progress.callback();
    return group_input(context, f, arguments, model, options);
  });
  const double seconds = watch.seconds();
  if (!ranks.is_first()) return;
  write_output(job.labels, [&] { io::write_label_vector(job.labels, result.labels); });
  print_line(
      describe_result(job.input.string(), job.labels.string(), result, seconds, arguments.json));
}

/// A model for another input would fail on each one, so it is refused once.
std::optional<InteractionModel> load_model(const GroupArguments& arguments) {
  if (arguments.model.empty()) return std::nullopt;
  InteractionModel model = InteractionModel::load(arguments.model);
  const std::optional<Cue> own = model.cue();
  std::optional<Cue> wanted;
  if (!arguments.edges.empty()) wanted = Cue::contour;
  if (!arguments.images.empty()) wanted = arguments.cue.value_or(own.value_or(Cue::color));
  if (own != wanted) {
    throw Error(fmt::format(
        "{}: the model was learned for {}, and does not suit this input", arguments.model,
        own ? fmt::format("images with --cue {}", name_of(*own)) : "--features"));
  }
  return model;
}

}  // namespace

ExitCode run_group(const GroupArguments& arguments, const Launch& launch) {
  if (!arguments.edges.empty() && arguments.cue.value_or(Cue::contour) != Cue::contour)
    throw UsageError("--edges are grouped by the cue contour");
  const bool is_shared = arguments.images.empty()
                             ? arguments.edges.empty() && arguments.model.empty()
                             : !arguments.sequence;
  if (!is_shared && !launch.ranks().is_first()) return success;
  const Ranks& ranks = is_shared ? launch.ranks() : *Ranks::alone();
  ContextOptions devices = arguments.context;
  if (is_shared) devices.communicator = launch.communicator();
  ranks.meet();
  Context context = open_context(devices);
  const std::optional<InteractionModel> model = load_model(arguments);
  const std::vector<Job> jobs = plan_jobs(arguments);
  if (!arguments.images.empty()) return run_images(context, ranks, jobs, arguments, model);
  run_features(context, ranks, jobs[0], arguments, model);
  return success;
}

}  // namespace syncline::cli
