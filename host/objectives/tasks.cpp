#include "host/objectives/tasks.hpp"

#include <algorithm>

#include "host/core/check.hpp"

namespace syncline::detail {

OwnedBlock TaskSet::weigh(const Algebra& algebra, const Block& weights) const {
  OwnedBlock sums = algebra.block(halves.rows, weights.columns);
  algebra.backend().run(WeighTasks{.halves = halves, .weights = weights, .result = sums});
  return sums;
}

ReducedTasks::ReducedTasks(Algebra& algebra, const Steps& steps, const FeaturePlan& features,
                           bool together)
    : layout_{.order = features.count()}, axes_(steps.axes), tasks_(steps.shown) {
  if (together) {
    Steps::Shown all{.steps = {.begin = 0, .end = steps.count()}};
    for (const Steps::Shown& shown : tasks_) all.squares += shown.squares;
    tasks_ = {all};
  }
  Backend& backend = algebra.backend();
  const Index count = std::ssize(tasks_);
  halves_ = algebra.block(layout_.size(), count);
  pulls_ = algebra.block(layout_.padded(), count);

  const Index batch =
      std::clamp<Index>(steps.count(), 1, algebra.batch_rows(layout_.padded() * axes_, false));
  const OwnedBlock slopes = algebra.block(layout_.padded(), batch * axes_);
  Buffer<double> pushes(backend, slopes.columns);
  FeatureSlopes differentiator(backend, features);
  std::vector<TaskPiece> pieces;
  for (Index first = 0, task = 0; task < count; first += batch) {
    algebra.report("reduction", task);
    const Index end = std::min(first + batch, steps.count());
    for (pieces.clear(); task < count && tasks_[task].steps.begin <= end; ++task) {
      const Range own = tasks_[task].steps;
      pieces.push_back({.task = task,
                        .columns = {.begin = (std::max(own.begin, first) - first) * axes_,
                                    .end = (std::min(own.end, end) - first) * axes_},
                        .continues = own.begin < first});
      if (own.end > end) break;
    }
    const Index size = end - first;
    differentiator.find(std::span(steps.points).subspan(first * (axes_ + 1), size * (axes_ + 1)),
                        slopes);
    if (size > 0) pushes.upload(std::span(steps.pushes).subspan(first * axes_, size * axes_));
    const Buffer<TaskPiece> listed(backend, pieces);
    backend.run(ReduceTasks{.layout = layout_,
                            .slopes = slopes.some_columns({.begin = 0, .end = size * axes_}),
                            .pushes = {.data = pushes.data(), .rows = 1, .columns = size * axes_},
                            .pieces = listed.data(),
                            .piece_count = listed.size(),
                            .halves = halves_,
                            .pulls = pulls_});
  }
}

TaskSet ReducedTasks::view(Index stride) const {
  const auto thinned = [&](Block block) {
    block.columns = ceil_div(block.columns, stride);
    block.column_step *= stride;
    return block;
  };
  TaskSet set{.layout = layout_,
              .halves = thinned(halves_),
              .pulls = thinned(pulls_.some_rows({.begin = 0, .end = layout_.order}))};
  for (const Steps::Shown& task : tasks_ | std::views::stride(stride)) {
    set.squares += task.squares;
    set.equations += static_cast<double>(task.steps.size() * axes_);
  }
  return set;
}

std::vector<std::uint8_t> ReducedTasks::underdetermined(Index unknowns) const {
  const auto is_open = [&](const Steps::Shown& task) -> std::uint8_t {
    return task.squares == 0 || task.steps.size() * axes_ < unknowns ? 1 : 0;
  };
  return {std::from_range, tasks_ | std::views::transform(is_open)};
}

TaskFits::TaskFits(const Algebra& algebra, Index tasks, Index primitives)
    : products(algebra.block(tasks, pair_count(primitives))),
      pulls(algebra.block(tasks, primitives)),
      coefficients(algebra.block(tasks, primitives)),
      moments(algebra.block(tasks, pair_count(primitives))),
      losses(algebra.block(tasks, 1)) {}

void TaskFits::solve(const Algebra& algebra, const TaskSet& tasks, const Matrix& dictionary,
                     const CoefficientPrior& prior,
                     std::span<const std::uint8_t> least_norm) const {
  Backend& backend = algebra.backend();
  const OwnedBlock upright = algebra.upload(dictionary);
  const OwnedBlock padded =
      algebra.filled(round_up(dictionary.columns, BandedHalf::width), dictionary.rows, 0);
  const Block turned = padded.some_rows({.begin = 0, .end = dictionary.columns});
  algebra.combine({.target = turned, .source = upright.transposed()});
  backend.run(ProjectTasks{
      .layout = tasks.layout, .halves = tasks.halves, .dictionary = turned, .products = products});
  algebra.multiply({.left = tasks.pulls.transposed(), .right = upright, .result = pulls});
  const Buffer<std::uint8_t> marks =
      least_norm.empty() ? Buffer<std::uint8_t>() : Buffer<std::uint8_t>(backend, least_norm);
  backend.run(SolveCoefficients{.products = products,
                                .pulls = pulls,
                                .ridge = prior.ridge,
                                .sparse = prior.sparse,
                                .sparsity = prior.sparsity,
                                .least_norm = marks.data(),
                                .coefficients = coefficients,
                                .moments = moments,
                                .losses = losses});
}

DictionaryEquations::DictionaryEquations(const Algebra& algebra, const TaskSet& tasks,
                                         const Block& coefficients, const Block& moments)
    : algebra_(&algebra),
      layout_(tasks.layout),
      sums_(tasks.weigh(algebra, moments)),
      pulls_(algebra.download(algebra.product(tasks.pulls, coefficients))) {}

Matrix DictionaryEquations::solve(std::span<const double> penalties, const Matrix& near) const {
  constexpr double tether = 1e-10;
  const Algebra& algebra = *algebra_;
  const Index order = pulls_.rows * pulls_.columns;
  const OwnedBlock matrix = algebra.block(order, order);
  const OwnedBlock raised = algebra.upload(penalties);
  algebra.backend().run(
      SpreadKronecker{.layout = layout_, .sums = sums_, .penalties = raised, .matrix = matrix});
  const std::vector<double> diagonal = algebra.download(matrix.diagonal()).values;
  algebra.combine({.target = matrix.diagonal(), .kept = 1 + tether});
  require(algebra.factorize(matrix, diagonal).has_value(),
          "the features' slopes are too large or too small to compute with; scale them");

  Matrix sides{.rows = pulls_.columns, .columns = pulls_.rows};
  for (Index k = 0; k < sides.rows; ++k) {
    for (Index f = 0; f < sides.columns; ++f)
      sides(k, f) = pulls_(f, k) + (tether * diagonal[(k * sides.columns) + f] * near(f, k));
  }
  const OwnedBlock solution = algebra.upload(sides.values);
  algebra.solve_both(matrix, solution);
  return algebra.download({.data = solution.data, .rows = pulls_.rows, .columns = pulls_.columns});
}

}  // namespace syncline::detail
