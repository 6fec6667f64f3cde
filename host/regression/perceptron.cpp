// The examples come one at a time, as the rule demands, but the kernel is computed for blocks of
// them. Mostly the same ones are mistaken in each epoch, so their columns of it are kept.

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/regression/kernel_machine.hpp"
#include "kernels/random.hpp"
#include "syncline/kernel_machines.hpp"

namespace syncline {
namespace {

using namespace detail;

constexpr std::string_view kernel_perceptron_kind = "kernel_perceptron";
constexpr Index block_rows = 128;
constexpr Index most_cached_entries = Index{1} << 25U;
constexpr Label max_classes = 100'000;

/// The other class with the highest score in a row.
Index find_rival(const Matrix& scores, Index row, Label own) {
  Index rival = own == 0 ? 1 : 0;
  for (Index c = 0; c < scores.columns; ++c)
    rival = c != own && scores(row, c) > scores(row, rival) ? c : rival;
  return rival;
}

class Training {
 public:
  Training(Algebra& algebra, const KernelFunction& kernel, const Block& x,
           std::vector<Label> classes, Index class_count)
      : algebra_(&algebra),
        kernel_(&kernel),
        x_(x),
        classes_(std::move(classes)),
        scores_(algebra.filled(x.rows, class_count, 0)),
        last_(make_matrix(x.rows, class_count)),
        summed_(last_),
        cached_(x.rows) {}

  /// Returns whether there was no mistake. `steps_left` counts the examples to come, from its
  /// first.
  bool run_epoch(double steps_left) {
    bool flawless = true;
    for (Index first = 0; first < x_.rows; first += block_rows) {
      algebra_->pulse();
      flawless &=
          run_block({.begin = first, .end = std::min(first + block_rows, x_.rows)}, steps_left);
    }
    return flawless;
  }

  [[nodiscard]] const Matrix& last_weights() const { return last_; }
  /// The sum of the weights over all steps.
  [[nodiscard]] const Matrix& summed_weights() const { return summed_; }

 private:
  bool run_block(Range rows, double steps_left) {
    Matrix scores = algebra_->download(scores_.some_rows(rows));
    Matrix within;
    Matrix changes{.rows = 0, .columns = scores.columns};
    std::vector<std::int32_t> mistakes;
    bool flawless = true;
    for (Index i = 0; i < rows.size(); ++i) {
      const Index r = rows.begin + i;
      const Label own = classes_[r];
      const Index rival = find_rival(scores, i, own);
      if (scores(i, own) > scores(i, rival)) continue;

      flawless = false;
      const Block column = cached_[r];
      if (column.rows == 0) {
        if (mistakes.empty())
          within = algebra_->download(kernel_->between(x_.some_rows(rows), x_.some_rows(rows)));
        mistakes.push_back(static_cast<std::int32_t>(r));
        changes.values.resize(++changes.rows * changes.columns);
      }
      const Matrix known = algebra_->download(column.rows > 0 ? column.some_rows(rows) : Block{});
      const double* likeness = column.rows > 0 ? known.values.data() : &within(i, 0);
      for (const auto& [c, sign] : {std::pair{Index{own}, 1.0}, {rival, -1.0}}) {
        last_(r, c) += sign;
        summed_(r, c) += sign * (steps_left - static_cast<double>(r));
        for (Index later = i + 1; later < rows.size(); ++later)
          scores(later, c) += sign * likeness[later];
        if (column.rows == 0) {
          changes(changes.rows - 1, c) = sign;
        } else {
          algebra_->combine({.target = scores_.some_columns({.begin = c, .end = c + 1}),
                             .kept = 1,
                             .source = column,
                             .factor = sign});
        }
      }
    }
    if (!mistakes.empty()) apply_new(mistakes, changes);
    return flawless;
  }

  /// For the mistakes whose columns are not cached.
  void apply_new(const std::vector<std::int32_t>& mistakes, const Matrix& changes) {
    OwnedBlock columns = kernel_->between(x_, algebra_->pick_rows(x_, mistakes));
    algebra_->multiply(
        {.left = columns, .right = algebra_->upload(changes), .result = scores_, .kept = 1});
    room_ -= columns.rows * columns.columns;
    if (room_ < 0) return;
    for (Index k = 0; k < columns.columns; ++k)
      cached_[mistakes[k]] = columns.some_columns({.begin = k, .end = k + 1});
    cache_.push_back(std::move(columns));
  }

  Algebra* algebra_;
  const KernelFunction* kernel_;
  Block x_;
  std::vector<Label> classes_;
  OwnedBlock scores_;
  Matrix last_;
  Matrix summed_;
  std::vector<Block> cached_;  ///< For each row its column in the cache, or an empty block.
  std::vector<OwnedBlock> cache_;
  // On a GPU, a launch for each mistake would cost more than it saves.
  Index room_ = algebra_->backend().is_host() ? most_cached_entries : 0;
};

std::vector<std::int32_t> shuffled_order(Index size, std::uint64_t seed) {
  std::vector<std::int32_t> order(size);
  std::ranges::iota(order, 0);
  for (Index i = 1; i < size; ++i)
    std::swap(order[i], order[RandomStream{.seed = seed}.at(i).below(i + 1)]);
  return order;
}

}  // namespace

KernelPerceptron::KernelPerceptron(Context& context, const MatrixView& x,
                                   std::span<const Label> classes,
                                   const KernelPerceptronOptions& options) {
  require(options.max_epochs > 0, "max_epochs is {}; it must be positive", options.max_epochs);
  const auto size = static_cast<double>(x.rows);
  const std::shared_ptr<Backend> backend = context.backends().choose(
      {.core_seconds = 2e-10 * size * size * static_cast<double>(x.columns),
       .device_bytes = 8 * size * static_cast<double>((2 * x.columns) + block_rows),
       .input_gpu = x.gpu});
  const Table table(*backend, x, "x");
  table.require_rows();
  require(std::ssize(classes) == x.rows, "x has {} rows, but there are {} classes for them", x.rows,
          classes.size());
  const auto [lowest, highest] = std::ranges::minmax(classes);
  require(lowest >= 0 && highest < max_classes, "a class is {}; use 0 to {}",
          lowest < 0 ? lowest : highest, max_classes - 1);
  require(lowest < highest, "there is nothing to learn from: all rows are of one class");

  Algebra algebra(*backend, options.progress);
  const std::vector<std::int32_t> order = shuffled_order(x.rows, options.seed);
  const OwnedBlock rows = algebra.pick_rows(table.read(), order);
  std::vector<Label> ordered(x.rows);
  std::ranges::transform(order, ordered.begin(), [&](std::int32_t r) { return classes[r]; });
  const KernelFunction kernel(
      *backend, with_lengths(options.kernel, moments_of(algebra, rows), 0.5) + 1, x.columns);
  Training training(algebra, kernel, rows, std::move(ordered), highest + 1);
  for (; epochs_ < options.max_epochs && !converged_; ++epochs_) {
    algebra.report("epochs", epochs_);
    converged_ = training.run_epoch(size * (options.max_epochs - epochs_));
  }

  const Matrix& weights = converged_ ? training.last_weights() : training.summed_weights();
  std::vector<std::int32_t> kept;
  for (Index r = 0; r < weights.rows; ++r) {
    const auto own = std::span(weights.values).subspan(r * weights.columns, weights.columns);
    if (std::ranges::max(own) > 0) kept.push_back(static_cast<std::int32_t>(r));
  }
  const double scale = converged_ ? 1 : 1 / (size * options.max_epochs);
  machine_ = hide<KernelMachine>(backend, kernel.kernel(), algebra.pick_rows(rows, kept),
                                 algebra.pick_rows(algebra.upload(weights), kept),
                                 OutputUnits{.offsets = std::vector<double>(weights.columns),
                                             .scales = std::vector(weights.columns, scale)});
}

Matrix KernelPerceptron::scores(const MatrixView& x, const ProgressCallback& progress) const {
  return machine_->predict(x, progress);
}

std::vector<Label> KernelPerceptron::predict(const MatrixView& x,
                                             const ProgressCallback& progress) const {
  const Matrix all = scores(x, progress);
  std::vector<Label> classes(all.rows);
  for (Index r = 0; r < all.rows; ++r) {
    const auto own = std::span(all.values).subspan(r * all.columns, all.columns);
    classes[r] = static_cast<Label>(std::ranges::max_element(own) - own.begin());
  }
  return classes;
}

std::string KernelPerceptron::device() const { return machine_->backend->name(); }
Index KernelPerceptron::inputs() const { return machine_->support.columns; }
Index KernelPerceptron::class_count() const { return machine_->weights.columns; }
Index KernelPerceptron::support_size() const { return machine_->support.rows; }

std::string KernelPerceptron::to_bytes() const {
  io::NpzWriter archive = start_model(kernel_perceptron_kind);
  machine_->write(archive);
  archive.add("epochs", epochs_);
  archive.add("converged", converged_ ? 1 : 0);
  return archive.pack();
}

KernelPerceptron KernelPerceptron::from_bytes(Context& context, std::string_view bytes) {
  const io::NpzReader archive = open_model(bytes, kernel_perceptron_kind);
  KernelPerceptron model;
  model.machine_ = KernelMachine::read(context.backends(), archive);
  model.epochs_ = static_cast<int>(archive.count("epochs"));
  model.converged_ = archive.count("converged") != 0;
  return model;
}

}  // namespace syncline
