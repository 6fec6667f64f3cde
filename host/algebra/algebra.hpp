#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "host/algebra/owned_block.hpp"
#include "kernels/algebra/kernels.hpp"
#include "syncline/progress.hpp"

namespace syncline::detail {

/// Float64 linear algebra on a back end, for one call. Long operations report progress.
class Algebra {
 public:
  /// For a step within a call.
  explicit Algebra(Backend& backend) : backend_(&backend) {}
  /// For a whole call, which it ends on the back end: a model holds that for much longer.
  Algebra(Backend& backend, ProgressCallback progress)
      : backend_(&backend), progress_(std::move(progress)), is_call_(true) {}
  Algebra(const Algebra&) = delete;
  Algebra& operator=(const Algebra&) = delete;
  ~Algebra() {
    if (is_call_) backend_->end_job();
  }

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const ProgressCallback& progress() const { return progress_; }
  /// Reports this now, and again during long operations. The stage must outlive this.
  void report(std::string_view stage, Index step);
  /// Reports the same again.
  void pulse() const;
  /// How many rows to take at once, of a table this wide. Products with a square of that width need
  /// more.
  [[nodiscard]] Index batch_rows(Index width, bool meets_square) const;

  [[nodiscard]] OwnedBlock block(Index rows, Index columns) const {
    return {*backend_, rows, columns};
  }
  [[nodiscard]] OwnedBlock filled(Index rows, Index columns, double value) const;
  [[nodiscard]] OwnedBlock copy(const Block& source) const;
  /// The rows of both.
  [[nodiscard]] OwnedBlock stack(const Block& top, const Block& bottom) const;
  [[nodiscard]] OwnedBlock pick_rows(const Block& source,
                                     std::span<const std::int32_t> indices) const;
  [[nodiscard]] OwnedBlock upload(const Matrix& matrix) const;
  /// As one column.
  [[nodiscard]] OwnedBlock upload(std::span<const double> values) const;
  [[nodiscard]] Matrix download(const Block& source) const;
  /// Row by row.
  void download(const Block& source, double* host_target) const;

  void combine(const Combine& operation) const;
  void rescale(const Block& target, const Block& factors) const;
  /// Subtracts a number from each column, and then multiplies it by one if there are any.
  void standardize(const Block& target, std::span<const double> offsets,
                   std::span<const double> factors = {}) const;
  [[nodiscard]] std::vector<double> sums(const Block& stored) const {
    return sum_columns(stored, false);
  }
  [[nodiscard]] std::vector<double> squares(const Block& stored) const {
    return sum_columns(stored, true);
  }
  [[nodiscard]] double sum_of_squares(const Block& stored) const;
  [[nodiscard]] double trace(const Block& matrix) const;
  /// Fills the upper half from the lower.
  void mirror(const Block& matrix) const;

  void multiply(const Multiply& product) const;
  [[nodiscard]] OwnedBlock product(const Block& left, const Block& right) const;
  void multiply_self(const MultiplySelf& product) const;
  /// target = triangle^-1 * target, for a stored lower triangle or its transpose.
  void solve(const Block& triangle, const Block& target) const;
  /// target = (factor * factor')^-1 * target.
  void solve_both(const Block& factor, const Block& target) const;

  /// Replaces a symmetric matrix by its Cholesky factor, and returns the logarithm of its
  /// determinant. Returns nothing if it is not clearly positive definite. `before` is its diagonal;
  /// if it is what is left of a larger matrix, that one's, which has `order` rows.
  [[nodiscard]] std::optional<double> factorize(const Block& matrix, std::span<const double> before,
                                                Index order = 0) const;
  /// Replaces a Cholesky factor by the inverse of its matrix.
  void invert(const Block& factor) const;
  /// Replaces a lower triangle by its inverse.
  void invert_triangle(const Block& triangle) const;

 private:
  [[nodiscard]] std::vector<double> sum_columns(const Block& stored, bool squares) const;
  void pulse(const Block& result, Index depth) const;
  [[nodiscard]] Index leaf_size() const;
  void apply(const ApplyTriangle& operation) const;
  [[nodiscard]] bool factorize_halves(const Block& matrix) const;
  void square_triangle(const Block& triangle) const;

  Backend* backend_;
  ProgressCallback progress_;
  bool is_call_ = false;
  Progress position_{.stage = "algebra"};
};

}  // namespace syncline::detail
