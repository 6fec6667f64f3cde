#pragma once

// Fitting a readout by ridge regression, with the ridge that predicts the last rows best.

#include <functional>
#include <optional>
#include <vector>

#include "host/regression/ridge.hpp"
#include "host/reservoir/runner.hpp"

namespace syncline::detail {

/// Takes a batch of what a readout sees, and of its targets. It may overwrite both.
using UseRows = std::function<void(const Block& features, const Block& targets)>;

/// Goes through these rows of a round in batches. The features have `spare` unset columns at the
/// end.
void for_readout_rows(const Algebra& algebra, const StateShape& shape, Index direct,
                      const Round& round, std::span<const std::int32_t> rows, const UseRows& use,
                      Index spare = 0);

/// The rows of a round whose step in their sequence `is_used`.
template <class IsUsed>
std::vector<std::int32_t> rows_where(const Round& round, const IsUsed& is_used) {
  std::vector<std::int32_t> rows;
  for (const Piece& piece : round.pieces) {
    for (Index t = piece.steps.begin; t < piece.steps.end; ++t) {
      if (is_used(t)) rows.push_back(static_cast<std::int32_t>(piece.row + t - piece.steps.begin));
    }
  }
  return rows;
}

/// The steps that come after the washout of their sequence.
Index count_after(const Series& series, Index washout);

/// For each output, the weights and then the intercept.
Matrix readout_weights(const Algebra& algebra, const Ridge& sums, const Block& weights);
inline Matrix solve_readout(const Algebra& algebra, const Ridge& sums, double ridge) {
  return readout_weights(algebra, sums, sums.solve(algebra, ridge).weights);
}

/// A mean square, as a share of the outputs' variance, that is not worth any risk to avoid.
inline constexpr double negligible_error = 1e-5;

class ReadoutFit {
 public:
  static constexpr Index segments = 9;

  /// Of one ridge, on the rows that are held out: the mean square, in all and in each segment.
  struct Trial {
    double ridge = 0;
    double error = 0;
    std::array<double, segments> segment_errors{};
  };

  enum class Purpose : std::uint8_t {
    fit,      ///< Unless the ridge is given, the last quarter is held out.
    start,    ///< The same, but it must cope with states unlike any that it has seen.
    compare,  ///< Each of the last three quarters is predicted from the rows before it.
  };

  /// It must get exactly this many rows.
  ReadoutFit(const Algebra& algebra, Index width, Index outputs, Index rows,
             std::optional<double> ridge, Purpose purpose = Purpose::fit);

  void add(const Algebra& algebra, const Block& features, const Block& targets);

  /// The largest ridge first. Empty if there were too few rows.
  [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }
  [[nodiscard]] const Trial& best_trial() const;
  [[nodiscard]] double best_ridge(const Algebra& algebra) const;
  [[nodiscard]] const Ridge& sums() const { return sums_; }

 private:
  [[nodiscard]] double scale(const Algebra& algebra) const;
  void prepare_trials(const Algebra& algebra);
  void score(const Algebra& algebra, const Block& features, const Block& targets);

  Ridge sums_;
  std::optional<double> ridge_;
  double least_exponent_ = -12.5;  ///< Of the ridges. This is the rounding of float32 states.
  Range held_out_;
  Index stage_rows_;  ///< The trials are fitted anew after so many.
  std::vector<Trial> trials_;
  OwnedBlock trial_weights_;  ///< Side by side, with the intercepts as a last row.
};

}  // namespace syncline::detail
