#include "host/grouping/checkpoint.hpp"

#include <cmath>
#include <limits>

#include "host/core/model_file.hpp"
#include "host/grouping/options.hpp"

namespace syncline::detail {
namespace {

constexpr std::string_view file_kind = "checkpoint";

/// The size, the scale, and the supports of two fixed partitions. Unlike a hash of the input, those
/// do not depend on how it is split.
std::vector<double> take_fingerprint(const Interaction& f) {
  const Split features = f.labelled();
  std::vector<double> marks{static_cast<double>(features.total()), f.scale()};
  std::vector<Label> labels(features.total());
  for (const Label count : {1, 2}) {
    for (Index r = 0; r < features.total(); ++r) labels[r] = RandomStream{}.at(r).below(count);
    marks.push_back(f.measure_support(own_part(f.backend(), labels, count, features)));
  }
  return marks;
}

int read_int(const io::NpzReader& archive, const std::string& name) {
  const Index value = archive.count(name);
  require(value <= std::numeric_limits<int>::max() / 2, "the checkpoint's {} is {}", name, value);
  return static_cast<int>(value);
}

}  // namespace

Checkpoint::Checkpoint(const CheckpointOptions& options, Search& search, const Interaction& f)
    : options_(options), search_(&search), f_(&f) {
  if (options.path.empty()) return;
  require(options.seconds >= 0, "the checkpoint's seconds are {}; they must not be negative",
          options.seconds);
  fingerprint_ = take_fingerprint(f);
  std::vector<char> bytes;
  if (f.ranks().is_first() && exists(options.path)) {
    load_file(options.path, [&](std::string_view file) {
      open(file);
      bytes.assign_range(file);
    });
  } else if (f.ranks().is_first()) {
    // So a path that cannot be written fails now, and not after hours.
    save("begun", [](io::NpzWriter&) {});
  }
  bytes = f.ranks().join(std::move(bytes));
  if (!stored_ && !bytes.empty()) open({bytes.data(), bytes.size()});
}

void Checkpoint::open(std::string_view bytes) {
  const io::NpzReader& archive = stored_.emplace(open_model(bytes, file_kind));
  const auto is_near = [](double a, double b) { return std::fabs(a - b) <= 1e-6 * std::fabs(a); };
  const std::vector<double> marks = archive.vector("fingerprint");
  const bool is_same = std::ranges::equal(marks, fingerprint_, is_near);
  require(is_same && archive.text("options") == describe(search_->options()),
          "it is the checkpoint of a grouping with {}; delete it, or name another file",
          is_same ? "other options" : "another input");
}

const io::NpzReader* Checkpoint::resume(std::string_view stage) {
  if (!stored_ || stored_->text("stage") != stage) return nullptr;
  search_->streams() = read_int(*stored_, "streams");
  return &*stored_;
}

bool Checkpoint::is_due() const {
  return !options_.path.empty() && f_->ranks().is_first() &&
         std::chrono::duration<double>(std::chrono::steady_clock::now() - saved_).count() >=
             options_.seconds;
}

void Checkpoint::save(std::string_view stage, const std::function<void(io::NpzWriter&)>& write) {
  if (options_.path.empty()) return;
  io::NpzWriter archive = start_model(file_kind);
  archive.add("stage", stage);
  archive.add("options", describe(search_->options()));
  archive.add("fingerprint", fingerprint_);
  archive.add_number("streams", search_->streams());
  write(archive);
  if (f_->ranks().is_first()) save_file(options_.path, archive.pack());
  saved_ = std::chrono::steady_clock::now();
}

void Checkpoint::write_partition(io::NpzWriter& archive, const std::string& name,
                                 const Partition& partition) const {
  archive.add_indices<Label>(name, f_->labelled().ranks().join(partition.labels.download()));
  archive.add(name + "_count", partition.label_count);
}

Partition Checkpoint::read_partition(const io::NpzReader& archive, const std::string& name,
                                     Label lowest) const {
  const Split features = f_->labelled();
  const Label count = read_int(archive, name + "_count");
  std::vector<Label> labels;
  labels.reserve(features.total());
  for (const double label : archive.vector(name, features.total())) {
    require(label >= lowest && label < count, "the checkpoint has the label {} of {}", label,
            count);
    labels.push_back(static_cast<Label>(label));
  }
  return own_part(f_->backend(), labels, count, features);
}

void Checkpoint::write_outcome(io::NpzWriter& archive, const Outcome& outcome) const {
  write_partition(archive, "labels", outcome.partition);
  archive.add("steps", outcome.steps);
  archive.add("converged", outcome.converged ? 1 : 0);
}

Outcome Checkpoint::read_outcome(const io::NpzReader& archive) const {
  return {.partition = read_partition(archive, "labels"),
          .steps = std::min(read_int(archive, "steps"), search_->options().max_steps),
          .converged = archive.count("converged") != 0};
}

}  // namespace syncline::detail
