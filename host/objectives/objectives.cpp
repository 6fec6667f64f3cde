#include "syncline/objectives.hpp"

#include <array>
#include <cmath>

#include "host/core/backends.hpp"
#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/motion/primitive.hpp"
#include "host/objectives/learned_costs.hpp"

namespace syncline {

using namespace detail;

namespace {

constexpr std::string_view dictionary_kind = "objective_dictionary";
constexpr std::string_view flat_kind = "objective";
constexpr Index max_weights = 20'000;

struct Job {
  Index primitives;
  int iterations = 1;
  bool is_one_task = false;
};

/// Reduces the demonstrations, for `solve(algebra, tasks, regularizer)`.
template <class Options, class Solve>
Hidden<LearnedCosts> learn(Context& context, const std::vector<Demonstration>& demonstrations,
                           const Options& options, const Job& job, const Solve& solve) {
  require(job.primitives >= 1 && job.primitives <= max_primitives,
          "there are {} primitives; use 1 to {}", job.primitives, max_primitives);
  if (options.ridge) require_positive(*options.ridge, "the ridge");
  const Steps steps(demonstrations);
  const std::shared_ptr<Backend> cpu = context.backends().choose_cpu();
  FeaturePlan features = [&] {
    Algebra on_cpu(*cpu, options.progress);
    return FeaturePlan::choose(on_cpu, steps, options.features);
  }();
  require(features.count() * job.primitives <= max_weights,
          "{} features for each of {} primitives make too many weights; the limit is {}",
          features.count(), job.primitives, max_weights);

  const auto half = static_cast<double>(BandedHalf{.order = features.count()}.size());
  const auto entries = half * static_cast<double>(job.is_one_task ? 1 : steps.shown.size());
  const auto order = static_cast<double>(features.count() * job.primitives);
  const double products =
      (half * static_cast<double>(steps.count() * steps.axes)) +
      (job.iterations * ((entries * static_cast<double>(pair_count(job.primitives + 1))) +
                         (std::pow(order, 3) / 6)));
  const std::shared_ptr<Backend> backend = context.backends().choose(
      {.core_seconds = 6e-11 * products, .device_bytes = 8 * (entries + (order * order))});

  Algebra algebra(*backend, options.progress);
  const ReducedTasks tasks(algebra, steps, features, job.is_one_task);
  FittedDictionary fit =
      solve(algebra, tasks, Regularizer(algebra, tasks.view(), steps, features, options.ridge));
  for (const auto [task, is_open] : std::views::enumerate(tasks.underdetermined(job.primitives))) {
    if (is_open != 0) fit.training.underdetermined.push_back(task);
  }
  return hide<LearnedCosts>(backend, cpu, std::move(features), std::move(fit));
}

Hidden<LearnedCosts> learn_from(Context& context, const std::vector<Demonstration>& demonstrations,
                                const Matrix& coefficients, const ObjectiveOptions& options,
                                bool is_one_task) {
  return learn(context, demonstrations, options,
               {.primitives = coefficients.columns, .is_one_task = is_one_task},
               [&](Algebra& algebra, const ReducedTasks& tasks, const Regularizer& regularizer) {
                 return fit_to_coefficients(algebra, tasks.view(), regularizer, coefficients);
               });
}

}  // namespace

ObjectiveDictionary::ObjectiveDictionary(Context& context,
                                         const std::vector<Demonstration>& demonstrations,
                                         const DictionaryOptions& options)
    : costs_(nullptr, nullptr) {
  require(options.restarts >= 1 && options.max_iterations >= 1,
          "restarts is {} and max_iterations {}; use at least 1", options.restarts,
          options.max_iterations);
  require(options.tolerance >= 0, "the tolerance is {}; it must not be negative",
          options.tolerance);
  require(options.sparsity >= 0 && std::isfinite(options.sparsity),
          "the sparsity is {}; it must be finite and not negative", options.sparsity);
  costs_ = learn(context, demonstrations, options,
                 {.primitives = options.primitives, .iterations = options.max_iterations / 2},
                 [&](Algebra& algebra, const ReducedTasks& tasks, const Regularizer& regularizer) {
                   return alternate(algebra, tasks, regularizer, options);
                 });
}

ObjectiveDictionary ObjectiveDictionary::from_coefficients(
    Context& context, const std::vector<Demonstration>& demonstrations, const Matrix& coefficients,
    const ObjectiveOptions& options) {
  require(coefficients.rows == std::ssize(demonstrations),
          "there are {} demonstrations, but {} rows of coefficients", demonstrations.size(),
          coefficients.rows);
  if (coefficients.rows > 0) require_filled(coefficients, "the table of coefficients");
  ObjectiveDictionary dictionary(learn_from(context, demonstrations, coefficients, options, false));
  dictionary.costs_->fit.training.underdetermined.clear();
  return dictionary;
}

InferredTask ObjectiveDictionary::infer(const std::vector<Demonstration>& demonstrations,
                                        const ProgressCallback& progress) const {
  return costs_->infer(demonstrations, progress);
}

Matrix ObjectiveDictionary::imitate(std::span<const double> coefficients,
                                    std::span<const double> start, std::span<const double> times,
                                    const ProgressCallback& progress) const {
  return costs_->imitate(coefficients, start, times, progress);
}

Matrix ObjectiveDictionary::costs(const MatrixView& points,
                                  const ProgressCallback& progress) const {
  return costs_->costs(points, progress);
}

Matrix ObjectiveDictionary::gradients(const MatrixView& points,
                                      const ProgressCallback& progress) const {
  return costs_->gradients(points, progress);
}

Index ObjectiveDictionary::inputs() const { return costs_->features.axes(); }
Index ObjectiveDictionary::primitives() const { return weights().columns; }
std::string ObjectiveDictionary::device() const { return costs_->backend->name(); }
const Matrix& ObjectiveDictionary::weights() const { return costs_->fit.weights; }
const ObjectiveTraining& ObjectiveDictionary::training() const { return costs_->fit.training; }

void ObjectiveDictionary::set_features(OwnFeatures features) {
  costs_->set_features(std::move(features));
}

std::string ObjectiveDictionary::to_bytes() const { return costs_->to_bytes(dictionary_kind); }

ObjectiveDictionary ObjectiveDictionary::from_bytes(Context& context, std::string_view bytes) {
  return ObjectiveDictionary(
      hide<LearnedCosts>(LearnedCosts::from_bytes(context, bytes, dictionary_kind)));
}

Objective::Objective(Context& context, const std::vector<Demonstration>& demonstrations,
                     const ObjectiveOptions& options)
    : cost_(learn_from(context, demonstrations, {.rows = 1, .columns = 1, .values = {1}}, options,
                       true)) {}

Matrix Objective::imitate(std::span<const double> start, std::span<const double> times,
                          const ProgressCallback& progress) const {
  return cost_->imitate(std::array{1.0}, start, times, progress);
}

Matrix Objective::costs(const MatrixView& points, const ProgressCallback& progress) const {
  return cost_->costs(points, progress);
}

Matrix Objective::gradients(const MatrixView& points, const ProgressCallback& progress) const {
  return cost_->gradients(points, progress);
}

Index Objective::inputs() const { return cost_->features.axes(); }
std::string Objective::device() const { return cost_->backend->name(); }
const Matrix& Objective::weights() const { return cost_->fit.weights; }
bool Objective::stands_still() const { return !cost_->fit.training.underdetermined.empty(); }
void Objective::set_features(OwnFeatures features) { cost_->set_features(std::move(features)); }
std::string Objective::to_bytes() const { return cost_->to_bytes(flat_kind); }

Objective Objective::from_bytes(Context& context, std::string_view bytes) {
  return Objective(hide<LearnedCosts>(LearnedCosts::from_bytes(context, bytes, flat_kind)));
}

}  // namespace syncline
