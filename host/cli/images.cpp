#include "host/cli/images.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <memory>
#include <ranges>
#include <thread>

#include "host/cli/report.hpp"
#include "host/core/check.hpp"
#include "host/io/image_file.hpp"
#include "kernels/cpu/host_memory.hpp"

namespace syncline::cli {
namespace {

// One frame is grouped at a time, while the next is read and the last is written.
constexpr int workers_on_a_sequence = 3;
// Each holds a stream and library handles of its own.
constexpr int most_workers_on_a_gpu = 8;

using Earlier = std::shared_ptr<const ImageGrouping>;

struct Outcome {
  GroupingSummary summary;
  double seconds = 0;
};

/// A job's place in a sequence. It hands on its own grouping, or if it fails the one that it got.
class Turn {
 public:
  Turn(std::future<Earlier> before, std::promise<Earlier> after)
      : before_(std::move(before)), after_(std::move(after)) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (!handed_on_) hand_on(wait());
  }

  const Earlier& wait() {
    if (before_.valid()) earlier_ = before_.get();
    return earlier_;
  }

  void hand_on(Earlier grouping) {
    after_.set_value(std::move(grouping));
    handed_on_ = true;
  }

 private:
  std::future<Earlier> before_;
  std::promise<Earlier> after_;
  Earlier earlier_;
  bool handed_on_ = false;
};

class Batch {
 public:
  Batch(std::span<const Job> jobs, const GroupArguments& arguments,
        const std::optional<InteractionModel>& model)
      : jobs_(jobs),
        sequence_(arguments.sequence),
        options_{.cue = arguments.cue,
                 .model = model,
                 .method = arguments.options.method,
                 .effort = arguments.options.effort,
                 .separation = arguments.options.separation.value_or(0),
                 .seed = arguments.options.seed},
        outcomes_(jobs.size()),
        handovers_(jobs.size() + 1) {
    if (const io::Path start = arguments.start; !start.empty()) {
      start_ = std::make_shared<const ImageGrouping>(
          concerning(start, [&] { return io::read_label_image(start); }));
    }
    for (auto& handover : handovers_) takeovers_.push_back(handover.get_future());
    for (auto& outcome : outcomes_) reports_.push_back(outcome.get_future());
    if (sequence_) handovers_[0].set_value(start_);
  }

  /// Takes jobs until there are none, or until `abandon`.
  void work(Context& context) {
    for (std::size_t i = next_++; i < jobs_.size(); i = next_++) {
      try {
        outcomes_[i].set_value(run(context, i));
      } catch (...) {
        outcomes_[i].set_exception(std::current_exception());
      }
    }
  }

  void abandon() { next_ = jobs_.size(); }

  /// Waits for the job, and throws its error if it has one.
  Outcome outcome_of(std::size_t job) { return reports_[job].get(); }

 private:
  Outcome run(Context& context, std::size_t i) {
    const Job& job = jobs_[i];
    std::optional<Turn> turn;
    if (sequence_) turn.emplace(std::move(takeovers_[i]), std::move(handovers_[i + 1]));
    const io::Array image = concerning(job.input, [&] { return io::read_image(job.input); });
    const ImageView view = image.as_image();
    const Earlier earlier = turn ? turn->wait() : start_;
    const Stopwatch watch;
    const auto result = std::make_shared<const ImageGrouping>(
        concerning(job.input, [&] { return group(context, view, earlier.get()); }));
    const double seconds = watch.seconds();
    if (turn) turn->hand_on(result);

    write_output(job.labels, [&] { io::write_label_image(job.labels, *result); });
    if (!job.overlay.empty()) {
      const std::vector<std::uint8_t> rgb =
          concerning(job.overlay, [&] { return draw_overlay(context, view, *result); });
      write_output(job.overlay, [&] {
        io::write_picture(job.overlay, image_view(rgb.data(), view.height, view.width, 3));
      });
    }
    return {.summary = static_cast<const GroupingSummary&>(*result), .seconds = seconds};
  }

  ImageGrouping group(Context& context, const ImageView& view, const ImageGrouping* earlier) const {
    ImageOptions options = options_;
    if (earlier != nullptr) {
      detail::require(earlier->height == view.height && earlier->width == view.width,
                      "it has {} x {} pixels, but the labels that it continues have {} x {}",
                      view.width, view.height, earlier->width, earlier->height);
      options.start = earlier->as_start();
    }
    // With several images, their reports are the progress.
    ProgressLine progress;
    if (jobs_.size() == 1) options.progress = progress.callback();
    return group_image(context, view, options);
  }

  std::span<const Job> jobs_;
  bool sequence_;
  ImageOptions options_;
  Earlier start_;
  std::vector<std::promise<Outcome>> outcomes_;
  std::vector<std::future<Outcome>> reports_;
  std::vector<std::promise<Earlier>> handovers_;
  std::vector<std::future<Earlier>> takeovers_;
  std::atomic<std::size_t> next_ = 0;
};

/// What a worker may need for a large image.
double bytes_per_worker(const GroupArguments& arguments,
                        const std::optional<InteractionModel>& model) {
  if (model) return model->cue() == Cue::cells ? 6e9 : 1e9;
  return arguments.cue == Cue::cells ? 2.5e9 : 1e9;
}

/// A context for each worker. Whole images divide among cores better than their parts do.
std::vector<Context> open_workers(int threads, Index jobs, double bytes_each,
                                  const detail::Seat& seat, const GroupArguments& arguments) {
  const bool on_gpu = arguments.context.device.starts_with("cuda");
  // One more than there are cores, since some wait for the disk.
  Index wanted = arguments.sequence ? workers_on_a_sequence : threads + (threads > 1 ? 1 : 0);
  if (on_gpu) wanted = std::min<Index>(wanted, most_workers_on_a_gpu);
  const auto affordable = static_cast<Index>(
      std::clamp(detail::free_host_bytes() / seat.local_count / bytes_each, 1.0, 1e6));
  const Index count = std::min({wanted, affordable, jobs});
  if (count == 0) return {};
  ContextOptions options = arguments.context;
  options.preferred_gpu = seat.local_rank;
  options.threads =
      arguments.sequence ? threads : static_cast<int>(std::max<Index>(1, threads / count));
  std::vector<Context> contexts;
  while (std::ssize(contexts) < count) contexts.emplace_back(options);
  return contexts;
}

/// What is said of a job.
struct Line {
  std::string text;
  bool is_error = false;
};

Line wait_for(Batch& batch, const Job& job, std::size_t number, int ranks, bool json) {
  try {
    Outcome outcome = batch.outcome_of(number);
    outcome.summary.ranks = ranks;
    return {.text = describe_result(job.input.string(), job.labels.string(), outcome.summary,
                                    outcome.seconds, json)};
  } catch (const Error& error) {
    return {.text = error.what(), .is_error = true};
  }
}

/// The first rank prints each one's line, if it has one. Returns whether any was an error.
bool print_in_turn(const detail::Ranks& ranks, const Line& own) {
  std::vector<char> sent;
  if (!own.text.empty()) sent.assign_range((own.is_error ? '!' : '.') + own.text + '\0');
  const std::vector<char> all = ranks.join(std::move(sent));
  bool has_error = false;
  for (const auto marked : std::views::split(all, '\0')) {
    if (marked.empty() || !ranks.is_first()) continue;
    const std::string text(marked.begin() + 1, marked.end());
    has_error = has_error || marked[0] == '!';
    marked[0] == '!' ? print_error(text) : print_line(text);
  }
  return has_error;
}

}  // namespace

ExitCode run_images(const Context& context, const detail::Ranks& ranks,
                    std::span<const Job> all_jobs, const GroupArguments& arguments,
                    const std::optional<InteractionModel>& model) {
  std::string names;
  for (const Job& job : all_jobs) names += job.input.string();
  detail::require(ranks.agree_on(names),
                  "the ranks see different images; they must share the folder");
  const std::vector<Job> jobs(std::from_range, all_jobs | std::views::drop(ranks.rank()) |
                                                   std::views::stride(ranks.count()));
  Batch batch(jobs, arguments, model);
  std::vector<Context> contexts =
      open_workers(context.threads(), std::ssize(jobs), bytes_per_worker(arguments, model),
                   ranks.seat(), arguments);
  std::vector<std::jthread> workers;
  // Leaving early, as when standard output is closed, must not wait for all the jobs.
  const std::unique_ptr<Batch, void (*)(Batch*)> guard(&batch,
                                                       [](Batch* left) { left->abandon(); });
  workers.reserve(contexts.size());
  for (Context& own : contexts) workers.emplace_back([&] { batch.work(own); });

  ExitCode code = success;
  for (std::size_t i = 0; i * ranks.count() < all_jobs.size(); ++i) {
    const Line line =
        i < jobs.size() ? wait_for(batch, jobs[i], i, ranks.count(), arguments.json) : Line{};
    if (print_in_turn(ranks, line)) code = failure;
  }
  return code;
}

}  // namespace syncline::cli
