// Fitting a Gaussian process, and its file.

#include "host/regression/process.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "host/core/check.hpp"
#include "host/regression/expander.hpp"
#include "host/regression/tuning.hpp"

namespace syncline::detail {
namespace {

void require_valid_noise(double noise, std::string_view name) {
  require(noise >= 0 && std::isfinite(noise),
          "{} is {}; a variance must be finite, and not negative", name, noise);
}

void require_valid(const GaussianProcessOptions& options, Index inputs) {
  require_valid_noise(options.noise.value_or(0), "noise");
  require(options.max_iterations >= 0, "max_iterations is {}; it must not be negative",
          options.max_iterations);
  require(options.inducing >= 0 && options.inducing <= max_features,
          "inducing is {}; use 1 to {}, or 0 for an exact process", options.inducing, max_features);
  if (options.inducing_points.rows > 0)
    require_filled(options.inducing_points, "inducing_points", inputs);
}

/// `points` is 0 for an exact process.
std::shared_ptr<Backend> choose_backend(Backends& backends, Index rows, Index points,
                                        double evaluations, int input_gpu) {
  const auto n = static_cast<double>(rows);
  const double side = points > 0 ? std::min(n, static_cast<double>(points)) : n;
  const double bytes = 8 * side * side * (points > 0 ? 6 : 1);
  std::shared_ptr<Backend> backend =
      backends.choose({.core_seconds = evaluations * n * side * (2e-8 + (3e-11 * side)),
                       .device_bytes = bytes,
                       .input_gpu = input_gpu});
  if (constexpr double always_there = 64e6; bytes > always_there && bytes > backend->free_bytes()) {
    throw OutOfMemory(fmt::format(
        "a Gaussian process of {} rows needs {:.1f} GB on {}, but only {:.1f} GB is free; {}", rows,
        bytes / 1e9, backend->name(), backend->free_bytes() / 1e9,
        points > 0 ? "use fewer inducing points"
                   : "approximate it with the option inducing, such as 500"));
  }
  return backend;
}

/// With the targets as they are.
Examples read_examples(const Table& x, const Table& y, const std::vector<double>& row_noise) {
  x.require_pairs_with(y);
  require(row_noise.empty() || std::ssize(row_noise) == x.rows(), "x has {} rows, but the noise {}",
          x.rows(), row_noise.size());
  for (std::size_t r = 0; r < row_noise.size(); ++r) {
    if (row_noise[r] < 0 || !std::isfinite(row_noise[r]))
      require_valid_noise(row_noise[r], fmt::format("the noise of row {}", r));
  }
  return {.x = x.read(), .y = y.read(), .row_noise = row_noise};
}

/// A problem as the kernel sees it.
struct Problem {
  Problem(Backends& backends, const MatrixView& x, const MatrixView& y,
          const GaussianProcessOptions& options)
      : backend(choose_backend(
            backends, x.rows, std::max(options.inducing, options.inducing_points.rows),
            options.optimize || tunes_noise(options) ? 15 : 0.3, std::max(x.gpu, y.gpu))),
        algebra(*backend, options.progress),
        examples(
            read_examples(Table(*backend, x, "x"), Table(*backend, y, "y"), options.row_noise)) {
    require_valid(options, x.columns);
    const Moments targets = moments_of(algebra, examples.y);
    const std::vector<double> means = targets.means();
    const std::vector<double> deviations = targets.deviations();
    std::vector<double> sizes(y.columns);
    for (Index k = 0; k < y.columns; ++k)
      sizes[k] = std::hypot(deviations[k], options.center ? 0 : means[k]);
    const std::vector<double> spreads = targets.spreads();
    const std::vector<double>& telling = std::ranges::max(sizes) > 0 ? sizes : spreads;
    const double variance =
        std::inner_product(telling.begin(), telling.end(), telling.begin(), 0.0) /
        static_cast<double>(y.columns - std::ranges::count(telling, 0.0));

    units = {.offsets = options.center ? means : std::vector<double>(y.columns),
             .scales = std::vector<double>(y.columns, 1)};
    // A kernel or a noise that the caller has fixed is in the targets' own units.
    const bool scales = y.columns > 1 && options.optimize && tunes_noise(options);
    for (Index k = 0; k < y.columns && scales; ++k)
      units.scales[k] =
          (telling[k] > 0 ? telling[k] : std::sqrt(least_noise) * spreads[k]) / std::sqrt(variance);
    algebra.standardize(examples.y, units.offsets, reciprocals(units.scales));
    tuning = tune(algebra, examples, variance, options);
  }

  [[nodiscard]] std::unique_ptr<Posterior> solve() {
    algebra.report("solving", 0);
    return make_posterior(algebra, tuning.settings, examples, tuning.inducing_points);
  }

  std::shared_ptr<Backend> backend;
  Algebra algebra;
  Examples examples;
  OutputUnits units;
  Tuning tuning{.settings = {.kernel = 1, .noise = 0}};
};

}  // namespace

void OutputUnits::write(io::NpzWriter& archive) const {
  archive.add("output_offsets", offsets);
  archive.add("output_scales", scales);
}

OutputUnits OutputUnits::read(const io::NpzReader& archive, Index outputs) {
  return {.offsets = archive.vector("output_offsets", outputs),
          .scales = archive.vector("output_scales", outputs)};
}

Process::Process(Backends& backends, const MatrixView& x, const MatrixView& y,
                 const GaussianProcessOptions& options)
    : has_row_noise(!options.row_noise.empty()) {
  Problem problem(backends, x, y, options);
  backend = problem.backend;
  units = problem.units;
  posterior = problem.solve();
  is_exact = problem.tuning.inducing_points.rows == 0;
  is_blind = problem.tuning.is_blind;
  fit.iterations = problem.tuning.evaluations;
  fit.converged = problem.tuning.converged;
  summarize();
}

Process::Process(Backends& backends, const io::NpzReader& archive)
    : is_exact(!archive.has("inducing_points")),
      has_row_noise(archive.count("has_row_noise") != 0) {
  const Index side = archive.matrix(is_exact ? "x" : "inducing_points").rows;
  backend = choose_backend(backends, side, is_exact ? 0 : side, 0.3, host_memory);
  const Algebra algebra(*backend);
  const Hyperparameters settings{.kernel = read_kernel(archive), .noise = archive.number("noise")};
  posterior =
      (is_exact ? read_exact_posterior : read_inducing_posterior)(algebra, settings, archive);
  units = OutputUnits::read(archive, posterior->weights().columns);
  is_blind = archive.count("is_blind") != 0;
  fit.iterations = static_cast<int>(archive.count("iterations"));
  fit.converged = archive.count("converged") != 0;
  summarize();
}

void Process::write(io::NpzWriter& archive) const {
  write_kernel(archive, fit.kernel);
  archive.add_number("noise", fit.noise);
  archive.add("has_row_noise", has_row_noise ? 1 : 0);
  archive.add("is_blind", is_blind ? 1 : 0);
  archive.add("iterations", fit.iterations);
  archive.add("converged", fit.converged ? 1 : 0);
  units.write(archive);
  posterior->write(Algebra(*backend), archive);
}

void Process::add(const MatrixView& x, const MatrixView& y, const std::vector<double>& row_noise,
                  const ProgressCallback& progress) {
  require(!has_row_noise || !row_noise.empty(),
          "the process has a noise for each row, so the new rows need theirs");
  Algebra algebra(*backend, progress);
  const Examples more = read_examples(Table(*backend, x, "x", fit.inputs),
                                      Table(*backend, y, "y", std::ssize(units.scales)), row_noise);
  algebra.standardize(more.y, units.offsets, reciprocals(units.scales));
  require(!is_blind || algebra.sum_of_squares(more.y) == 0,
          "the process was fitted to targets that never varied, so it has no kernel for these; fit "
          "it to all rows, or fix its kernel and noise");
  posterior->add(algebra, more);
  summarize();
}

void Process::summarize() {
  fit.kernel = posterior->kernel().kernel();
  fit.noise = posterior->noise();
  fit.jitter = posterior->jitter();
  fit.output_scales = units.scales;
  fit.rows = posterior->rows();
  fit.inputs = posterior->support().columns;
  fit.device = backend->name();
  fit.log_evidence = posterior->log_evidence();
  for (const double scale : units.scales)
    fit.log_evidence -= static_cast<double>(fit.rows) * std::log(scale);
}

Evidence find_evidence(Backends& backends, const MatrixView& x, const MatrixView& y,
                       const GaussianProcessOptions& options) {
  require(!tunes_noise(options), "the evidence needs a noise");
  GaussianProcessOptions as_given = options;
  as_given.optimize = false;
  Problem problem(backends, x, y, as_given);
  const std::unique_ptr<Posterior> posterior = problem.solve();
  return {.value = posterior->log_evidence(),
          .gradient = posterior->take_gradient(problem.algebra, problem.examples),
          .jitter = posterior->jitter()};
}

}  // namespace syncline::detail
