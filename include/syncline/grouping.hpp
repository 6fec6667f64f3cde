#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "syncline/array.hpp"
#include "syncline/context.hpp"
#include "syncline/export.hpp"
#include "syncline/progress.hpp"

namespace syncline {

/// A feature's group.
using Label = std::int32_t;

/// The label of features that belong to no group.
inline constexpr Label ground_label = -1;

/// How features interact: through a dense matrix, a sparse one, or the similarity of vectors.
using InteractionView = std::variant<MatrixView, SparseView, FeatureView>;

/// The dynamics that form the groups.
enum class Method : std::uint8_t {
  kuramoto,  ///< Coupled oscillators. One pass over the matrix per step.
  clm,       ///< The annealed Competitive Layer Model. Slower, and better on very noisy input.
};

/// How hard to search.
enum class Effort : std::uint8_t {
  fast,    ///< Stops when little more is gained.
  normal,  ///< Goes on to a local optimum.
  best,    ///< Adds thermal noise and restarts. Takes seconds even for a small input.
};

/// How a dense matrix is held while it is grouped. Narrower is faster.
enum class Storage : std::uint8_t {
  automatic,  ///< The narrowest of the three that loses nothing.
  float32,
  float16,  ///< Rounds the entries to 11 significant bits.
  int8,     ///< Rounds the entries to 1/127 of the largest, unless they are small integers.
};

/// What divides the torque on an oscillator.
enum class Normalization : std::uint8_t {
  row_strength,   ///< The sum of its row's magnitudes, so that the scale of f does not matter.
  feature_count,  ///< N, as published.
};

/// The constants of the oscillator network.
struct KuramotoOptions {
  double coupling = 1;        ///< K.
  double time_step = 1;       ///< dt.
  double base_frequency = 1;  ///< Label a oscillates at a times this.
  Normalization normalization = Normalization::row_strength;
  /// The share of the labels that a run updates in a step. Updating all at once can cycle.
  double update_share = 0.7;
};

/// The constants of the Competitive Layer Model.
struct ClmOptions {
  /// The bias h: one positive number per feature. If empty, all are 1.
  std::vector<float> significance{};
  /// The vertical inhibition J. It must exceed the largest sum of a row's positive entries.
  /// If unset, single steps take twice that sum and a run takes the limit of large J.
  std::optional<double> inhibition{};
  /// The factor that lowers the temperature in each step of a run.
  double cooling = 0.9;
};

/// An earlier grouping to continue from. Groups that persist keep their labels.
struct Start {
  /// One per feature, or none. A feature that is new, or was in no group, has `ground_label`.
  std::vector<Label> labels{};
  /// New groups count from here, or from above the largest of `labels` if that is more.
  Label next_label = 0;
};

/// How to group. The defaults suit any scale of f and any number of groups.
struct GroupingOptions {
  Method method = Method::kuramoto;
  Effort effort = Effort::normal;
  /// The labels or layers to start with. More are added when the data needs them.
  int labels = 100;
  /// Subtracted from the interaction of every pair, also of those that a sparse matrix leaves out.
  /// More gives more and smaller groups. If unset it is 0, but for vectors it comes from the data.
  std::optional<double> separation{};
  /// If set, a feature whose interactions with its group sum to less than this is ground.
  std::optional<double> ground{};
  Storage storage = Storage::automatic;
  /// Whether to move features, and merge and split groups, after the dynamics.
  bool finish = true;
  /// The most steps that the dynamics take.
  int max_steps = 500;
  /// The same seed gives the same labels on a device, with any number of threads.
  std::uint64_t seed = 0;
  Start start = Start();
  KuramotoOptions kuramoto{};
  ClmOptions clm = ClmOptions();
  ProgressCallback progress{};
};

/// What every grouping reports beside its labels.
struct GroupingSummary {
  int groups = 0;          ///< Not counting the ground.
  double support = 0;      ///< The sum of f, less the separation, over the pairs within groups.
  double separation = 0;   ///< The one that was used.
  int steps = 0;           ///< Steps that the dynamics took.
  bool converged = false;  ///< False if `max_steps` cut the dynamics short.
  std::string device;      ///< "cpu" or "cuda:N".
  Label next_label = 0;    ///< Above every label of this grouping and of those that it continues.
  int ranks = 1;           ///< The processes that shared the work.
};

/// A grouping of features.
struct Grouping : GroupingSummary {
  /// One per feature: from 0, larger groups first, or `ground_label`. After a `start`, groups keep
  /// their labels instead.
  std::vector<Label> labels;

  /// This grouping as the start of the next.
  [[nodiscard]] Start as_start() const { return {.labels = labels, .next_label = next_label}; }
};

/// Groups N features by their symmetric interaction `f`: positive entries attract and negative
/// ones repel. The diagonal plays no part.
///
///     syncline::Context context;
///     auto dense = syncline::group(context, syncline::matrix_view(f.data(), n, n));
///     auto sparse = syncline::group(context, syncline::sparse_view(offsets, columns, values));
///     auto tokens = syncline::group(context, syncline::feature_view(x.data(), n, d));
///
/// If the context has a communicator, each rank passes its own stretch of the vectors or of a dense
/// matrix's columns, or else the whole matrix. The start and the result have all labels.
SYNCLINE_API Grouping group(Context& context, const InteractionView& f,
                            const GroupingOptions& options = {});

/// Where a long grouping keeps its state.
struct CheckpointOptions {
  std::filesystem::path path;  ///< If this file exists, the grouping goes on from it.
  double seconds = 60;         ///< The least time between two writes during the dynamics.
};

/// The same with a checkpoint, which any number of ranks can resume to the same result.
SYNCLINE_API Grouping group(Context& context, const InteractionView& f,
                            const GroupingOptions& options, const CheckpointOptions& checkpoint);

}  // namespace syncline
