#include "host/objectives/learned_costs.hpp"

#include <algorithm>
#include <numeric>

#include "host/core/backends.hpp"
#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/manifold/rows.hpp"
#include "host/motion/primitive.hpp"
#include "host/objectives/descent.hpp"
#include "host/objectives/mixing.hpp"

namespace syncline::detail {

InferredTask LearnedCosts::infer(const std::vector<Demonstration>& demonstrations,
                                 const ProgressCallback& progress) const {
  const Steps steps(demonstrations, features.axes());
  Algebra algebra(*backend, progress);
  const ReducedTasks task(algebra, steps, features, true);
  const Index primitives = fit.weights.columns;
  const std::vector<std::uint8_t> least_norm = task.underdetermined(primitives);
  const std::vector<double> scales =
      least_norm[0] != 0 ? std::vector<double>(primitives, 1) : fit.scales;
  Matrix scaled = fit.weights;
  for (Index f = 0; f < scaled.rows; ++f) {
    for (Index k = 0; k < primitives; ++k) scaled(f, k) *= scales[k];
  }
  const TaskFits fits(algebra, 1, primitives);
  fits.solve(algebra, task.view(), scaled, fit.prior, least_norm);
  InferredTask found{.coefficients = algebra.download(fits.coefficients).values,
                     .rank = rank_of(algebra.download(fits.products).values, primitives),
                     .stands_still = task.view().squares == 0};
  std::ranges::transform(found.coefficients, scales, found.coefficients.begin(), std::multiplies());
  return found;
}

Matrix LearnedCosts::imitate(std::span<const double> coefficients, std::span<const double> start,
                             std::span<const double> times,
                             const ProgressCallback& progress) const {
  require_point(coefficients, fit.weights.columns, "the vector of coefficients");
  require_point(start, features.axes(), "the start");
  std::vector<double> weights(features.count());
  for (Index f = 0; f < features.count(); ++f) {
    for (Index k = 0; k < fit.weights.columns; ++k)
      weights[f] += fit.weights(f, k) * coefficients[k];
  }
  const Algebra algebra(*cpu, progress);
  FeatureSlopes differentiator(*cpu, features);
  const OwnedBlock slopes = algebra.block(features.count(), features.axes());
  std::vector<double> point(start.size() + 1, 1);
  const auto gradient = [&](std::span<const double> position, std::span<double> slope) {
    std::ranges::copy(position, point.begin());
    differentiator.find(point, slopes);
    for (Index axis = 0; axis < slopes.columns; ++axis)
      slope[axis] = std::transform_reduce(weights.begin(), weights.end(), &slopes(0, axis), 0.0);
  };
  return follow_gradient(gradient, start, times, {}, progress);
}

Matrix LearnedCosts::costs(const MatrixView& points, const ProgressCallback& progress) const {
  Algebra algebra(*backend, progress);
  return features.weigh(algebra, backend,
                        read_matrix(algebra, points, "the points", features.axes()), fit.weights);
}

Matrix LearnedCosts::gradients(const MatrixView& points, const ProgressCallback& progress) const {
  Algebra algebra(*backend, progress);
  const Index axes = features.axes();
  const Matrix positions = read_matrix(algebra, points, "the points", axes);
  const OwnedBlock weights = algebra.upload(fit.weights);
  FeatureSlopes differentiator(*backend, features);
  Matrix result = make_matrix(positions.rows, weights.columns * axes);
  for_each_batch(algebra, "gradients", result.rows, features.count() * axes, [&](Range some) {
    std::vector<double> weighted(some.size() * (axes + 1), 1);
    for (Index r = 0; r < some.size(); ++r)
      std::copy_n(&positions.values[(some.begin + r) * axes], axes, &weighted[r * (axes + 1)]);
    const OwnedBlock slopes = algebra.block(features.count(), some.size() * axes);
    differentiator.find(weighted, slopes);
    const Matrix sums = algebra.download(algebra.product(slopes.transposed(), weights));
    for (Index i = 0; i < sums.rows; ++i) {
      for (Index k = 0; k < sums.columns; ++k)
        result(some.begin + (i / axes), (k * axes) + (i % axes)) = sums(i, k);
    }
  });
  return result;
}

void LearnedCosts::set_features(OwnFeatures own) {
  require(features.is_own(), "the model's features are built in, and need no functions");
  features.own = std::move(own);
}

std::string LearnedCosts::to_bytes(std::string_view kind) const {
  io::NpzWriter archive = start_model(kind);
  features.write(archive);
  archive.add("weights", fit.weights);
  archive.add("scales", fit.scales);
  archive.add_number("ridge", fit.prior.ridge);
  if (fit.prior.sparse) archive.add_number("sparsity", fit.prior.sparsity);
  const ObjectiveTraining& training = fit.training;
  archive.add("coefficients", training.coefficients);
  archive.add("converged", training.converged ? 1 : 0);
  if (!training.losses.empty()) archive.add("losses", training.losses);
  if (!training.underdetermined.empty())
    archive.add_indices<Index>("underdetermined", training.underdetermined);
  return archive.pack();
}

LearnedCosts LearnedCosts::from_bytes(Context& context, std::string_view bytes,
                                      std::string_view kind) {
  const io::NpzReader archive = open_model(bytes, kind);
  FeaturePlan plan = FeaturePlan::read(archive);
  FittedDictionary stored{
      .weights = archive.matrix("weights", plan.count()),
      .prior = {.ridge = archive.number("ridge"), .sparse = archive.has("sparsity")}};
  const Index primitives = stored.weights.columns;
  require(primitives <= max_primitives, "it has {} primitives; the limit is {}", primitives,
          max_primitives);
  require_positive(stored.prior.ridge, "its ridge");
  if (stored.prior.sparse) stored.prior.sparsity = archive.number("sparsity");
  stored.scales = archive.vector("scales", primitives);
  ObjectiveTraining& training = stored.training;
  training.coefficients = archive.matrix("coefficients", io::any_extent, primitives);
  training.converged = archive.count("converged") != 0;
  if (archive.has("losses")) training.losses = archive.vector("losses");
  if (archive.has("underdetermined")) {
    for (const double task : archive.vector("underdetermined")) {
      require(task >= 0 && task < static_cast<double>(training.coefficients.rows),
              "it names the demonstration {} of {}", task, training.coefficients.rows);
      training.underdetermined.push_back(static_cast<Index>(task));
    }
  }
  return {.backend = context.backends().choose({}),
          .cpu = context.backends().choose_cpu(),
          .features = std::move(plan),
          .fit = std::move(stored)};
}

}  // namespace syncline::detail
