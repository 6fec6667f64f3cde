#pragma once

// Inverse feedback learning (Mangin and Oudeyer 2012): finding the cost f that a demonstrator
// descends, as dq/dt = -grad f(q).

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "syncline/dmp.hpp"
#include "syncline/expansion.hpp"

namespace syncline {

namespace detail {
struct LearnedCosts;
}

/// Writes a cost's gradient at a position.
using CostGradient = std::function<void(std::span<const double> position, std::span<double> slope)>;

struct DescentOptions {
  double rate = 1;   ///< The velocity for a gradient of 1.
  double noise = 0;  ///< The deviation of the random drift along each axis, after a time of 1.
  std::uint64_t seed = 0;
};

/// A demonstrator: the positions of a descent from `start`, where it is at the first of the times.
SYNCLINE_API Matrix descend(const CostGradient& gradient, std::span<const double> start,
                            std::span<const double> times, const DescentOptions& options = {});

/// Features of your own. Both functions get a row for each point, and return one.
struct OwnFeatures {
  /// The first feature's derivatives along each axis, then the second's, and so on.
  std::function<Matrix(const Matrix& points)> jacobians;
  std::function<Matrix(const Matrix& points)> values{};  ///< Only for asking for costs.
};

/// A cost is a weighted sum of these. Radial bases are placed along the demonstrated paths.
using CostFeatures = std::variant<RadialBases, PolynomialTerms, OwnFeatures>;

struct ObjectiveOptions {
  CostFeatures features = RadialBases{};
  /// The noise that the regularisation assumes, as a share of a demonstration's squared motion. If
  /// unset, it follows the residual, up to 0.001.
  std::optional<double> ridge{};
  ProgressCallback progress{};
};

struct DictionaryOptions {
  int primitives = 6;  ///< From 1 to 64.
  CostFeatures features = RadialBases{};
  std::optional<double> ridge{};  ///< As for an `Objective`.
  bool sparse = false;            ///< Makes the coefficients non-negative, and many of them 0.
  double sparsity = 3;            ///< The weight on their sum, if they are sparse.
  int restarts = 3;               ///< Random starts. The best after 40 iterations goes on.
  int max_iterations = 200;
  double tolerance = 1e-4;  ///< It stops when the loss falls by less, in ridges per demonstration.
  std::uint64_t seed = 0;
  ProgressCallback progress{};
};

/// How a fit went.
struct ObjectiveTraining {
  Matrix coefficients = Matrix();  ///< A row for each demonstration.
  /// The demonstrations that stand still, or have too few steps to fix their coefficients. They get
  /// those of the least norm.
  std::vector<Index> underdetermined{};
  std::vector<double> losses{};  ///< After each iteration, per demonstration. They never rise.
  bool converged = true;
};

struct InferredTask {
  std::vector<double> coefficients;
  int rank = 0;  ///< How many combinations of them the demonstrations fix.
  bool stands_still = false;

  /// If so, the coefficients are those of the least norm.
  [[nodiscard]] bool is_underdetermined() const {
    return stands_still || rank < std::ssize(coefficients);
  }
};

/// A few primitive costs, of which each task is a weighted sum.
///
///     const syncline::ObjectiveDictionary dictionary(context, demonstrations, {.primitives = 6});
///     auto path = dictionary.imitate(dictionary.infer(shown).coefficients, start, times);
class SYNCLINE_API ObjectiveDictionary : public Stored<ObjectiveDictionary> {
 public:
  /// Learns the primitives and the coefficients. Each demonstration is a task of its own.
  ObjectiveDictionary(Context& context, const std::vector<Demonstration>& demonstrations,
                      const DictionaryOptions& options = {});
  /// Learns the primitives from known coefficients: a row for each demonstration.
  static ObjectiveDictionary from_coefficients(Context& context,
                                               const std::vector<Demonstration>& demonstrations,
                                               const Matrix& coefficients,
                                               const ObjectiveOptions& options = {});

  /// The coefficients of one task, which is shown once or more.
  [[nodiscard]] InferredTask infer(const std::vector<Demonstration>& demonstrations,
                                   const ProgressCallback& progress = {}) const;
  /// The positions of a descent from `start`, where it is at the first of the times.
  [[nodiscard]] Matrix imitate(std::span<const double> coefficients, std::span<const double> start,
                               std::span<const double> times,
                               const ProgressCallback& progress = {}) const;

  /// A column for each primitive. Each is known only up to a constant.
  [[nodiscard]] Matrix costs(const MatrixView& points, const ProgressCallback& progress = {}) const;
  /// In each row, the first primitive's gradient, then the second's, and so on.
  [[nodiscard]] Matrix gradients(const MatrixView& points,
                                 const ProgressCallback& progress = {}) const;

  [[nodiscard]] Index inputs() const;
  [[nodiscard]] Index primitives() const;
  [[nodiscard]] std::string device() const;
  /// A row for each feature, and a column for each primitive.
  [[nodiscard]] const Matrix& weights() const;
  [[nodiscard]] const ObjectiveTraining& training() const;

  /// A file cannot hold functions, so a model with your own features needs them after loading.
  void set_features(OwnFeatures features);
  [[nodiscard]] std::string to_bytes() const;
  static ObjectiveDictionary from_bytes(Context& context, std::string_view bytes);

 private:
  explicit ObjectiveDictionary(detail::Hidden<detail::LearnedCosts> costs)
      : costs_(std::move(costs)) {}

  detail::Hidden<detail::LearnedCosts> costs_;
};

/// The flat learner (Brillinger 2007): the cost of one task, from its own demonstrations alone.
class SYNCLINE_API Objective : public Stored<Objective> {
 public:
  Objective(Context& context, const std::vector<Demonstration>& demonstrations,
            const ObjectiveOptions& options = {});

  // These are as a dictionary's, with one primitive.

  [[nodiscard]] Matrix imitate(std::span<const double> start, std::span<const double> times,
                               const ProgressCallback& progress = {}) const;
  [[nodiscard]] Matrix costs(const MatrixView& points, const ProgressCallback& progress = {}) const;
  [[nodiscard]] Matrix gradients(const MatrixView& points,
                                 const ProgressCallback& progress = {}) const;

  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;
  [[nodiscard]] const Matrix& weights() const;
  /// Whether no demonstration moved. Then the cost is 0.
  [[nodiscard]] bool stands_still() const;

  void set_features(OwnFeatures features);
  [[nodiscard]] std::string to_bytes() const;
  static Objective from_bytes(Context& context, std::string_view bytes);

 private:
  explicit Objective(detail::Hidden<detail::LearnedCosts> cost) : cost_(std::move(cost)) {}

  detail::Hidden<detail::LearnedCosts> cost_;
};

}  // namespace syncline
