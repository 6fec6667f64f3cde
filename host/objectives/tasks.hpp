#pragma once

// Tasks, each reduced once to its G and b, and the two least-squares problems on them. A dictionary
// is a matrix with a row for each feature and a column for each primitive.

#include <cstdint>
#include <span>
#include <vector>

#include "host/objectives/features.hpp"
#include "kernels/objectives/kernels.hpp"

namespace syncline::detail {

/// A view of some tasks on a back end.
struct TaskSet {
  BandedHalf layout;
  Block halves;
  Block pulls;
  double squares = 0;    ///< The misfit to costs of 0.
  double equations = 0;  ///< Steps, times axes.

  [[nodiscard]] Index count() const { return halves.columns; }
  /// The sums of the G, with each column of the weights.
  [[nodiscard]] OwnedBlock weigh(const Algebra& algebra, const Block& weights) const;
};

class ReducedTasks {
 public:
  /// The demonstrations show one task if `together`, and else one each.
  ReducedTasks(Algebra& algebra, const Steps& steps, const FeaturePlan& features, bool together);

  /// Every `stride`-th one.
  [[nodiscard]] TaskSet view(Index stride = 1) const;
  /// Marks those that stand still, or have fewer equations than this.
  [[nodiscard]] std::vector<std::uint8_t> underdetermined(Index unknowns) const;

 private:
  BandedHalf layout_;
  Index axes_;
  std::vector<Steps::Shown> tasks_;
  OwnedBlock halves_;
  OwnedBlock pulls_;
};

/// What coefficients are expected to be, before a task is seen.
struct CoefficientPrior {
  double ridge = 1;  ///< The variance of the noise, where theirs is 1.
  bool sparse = false;
  double sparsity = 0;
};

/// The coefficients for a dictionary, with a row for each task in each block.
struct TaskFits {
  TaskFits(const Algebra& algebra, Index tasks, Index primitives);

  void solve(const Algebra& algebra, const TaskSet& tasks, const Matrix& dictionary,
             const CoefficientPrior& prior, std::span<const std::uint8_t> least_norm = {}) const;

  // As in `SolveCoefficients`.
  OwnedBlock products;
  OwnedBlock pulls;
  OwnedBlock coefficients;
  OwnedBlock moments;
  OwnedBlock losses;
};

/// The equations of the dictionary, for coefficients that are held.
class DictionaryEquations {
 public:
  /// `moments` holds the lower triangle of each task's a a'.
  DictionaryEquations(const Algebra& algebra, const TaskSet& tasks, const Block& coefficients,
                      const Block& moments);

  /// Each feature's squared weights cost its penalty. What rounding leaves open stays as it is in
  /// `near`.
  [[nodiscard]] Matrix solve(std::span<const double> penalties, const Matrix& near) const;

  /// The sum of b a', in the shape of a dictionary.
  [[nodiscard]] const Matrix& pulls() const { return pulls_; }

 private:
  const Algebra* algebra_;
  BandedHalf layout_;
  OwnedBlock sums_;
  Matrix pulls_;
};

}  // namespace syncline::detail
