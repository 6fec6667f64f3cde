#pragma once

// Learning a dictionary. It minimises
//
//     the tasks' misfits + ridge * (|a|^2 + log |1 + D'GD / ridge| for each task + tr D'PD),
//
// the negative log posterior of D where the ridge is the variance of the noise. The logarithm
// counts what a task leaves open of its a; without it, D would grow to fit the noise.

#include <optional>
#include <vector>

#include "host/objectives/tasks.hpp"

namespace syncline::detail {

/// The scales that the data set for the regularisation.
class Regularizer {
 public:
  Regularizer(const Algebra& algebra, const TaskSet& tasks, const Steps& steps,
              const FeaturePlan& features, std::optional<double> fixed_share);

  /// The diagonal of P, times the ridge.
  [[nodiscard]] std::vector<double> penalties(double ridge) const;
  /// tr D'PD.
  [[nodiscard]] double price(const Matrix& dictionary) const;
  /// The ridge that suits this misfit per equation.
  [[nodiscard]] double ridge_for(double misfit) const;
  [[nodiscard]] double motion() const { return motion_; }

 private:
  double motion_;
  std::optional<double> fixed_share_;
  std::vector<double> prices_;
};

struct FittedDictionary {
  Matrix weights;
  CoefficientPrior prior;
  /// The size that is expected of each coefficient.
  std::vector<double> scales = std::vector<double>(weights.columns, 1);
  ObjectiveTraining training{};
};

/// From a row of known coefficients for each task.
FittedDictionary fit_to_coefficients(Algebra& algebra, const TaskSet& tasks,
                                     const Regularizer& regularizer, const Matrix& coefficients);

/// Finds the coefficients too.
FittedDictionary alternate(Algebra& algebra, const ReducedTasks& tasks,
                           const Regularizer& regularizer, const DictionaryOptions& options);

}  // namespace syncline::detail
