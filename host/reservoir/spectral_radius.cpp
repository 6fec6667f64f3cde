// A matrix's eigenvalues are those of its strongly connected parts. Splitting it first takes care
// of chains and rings, on which iterations fail.

#include "host/reservoir/spectral_radius.hpp"

#include <Spectra/GenEigsSolver.h>

#include <cmath>
#include <optional>

#include "host/core/check.hpp"
#include "host/reservoir/sparse_rows.hpp"
#include "kernels/algebra/cpu/blas.hpp"
#include "kernels/cpu/host_memory.hpp"

namespace syncline::detail {
namespace {

constexpr Index always_direct = 64;
constexpr Index most_direct = 8000;

/// A power of the matrix. A random one's eigenvalues crowd at the rim of a disc, and Arnoldi's
/// method may settle on a wrong one; the power draws them apart.
class Power {
 public:
  using Scalar = double;
  static constexpr int exponent = 16;

  Power(const Threads& threads, const SparseMatrix& matrix, const ProgressCallback& progress)
      : threads_(&threads), matrix_(&matrix), progress_(&progress), between_(rows()) {
    // The growth of some vector keeps the powers near 1.
    Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(rows(), 1, 2).normalized();
    double logarithm = 0;
    for (int i = 0; i < exponent; ++i) {
      multiply(x.data(), between_.data());
      logarithm += std::log(between_.norm());
      x = between_.normalized();
    }
    if (std::isfinite(logarithm)) scale_ = std::exp(logarithm / exponent);
  }

  [[nodiscard]] Index rows() const { return rows_of(*matrix_); }
  [[nodiscard]] Index cols() const { return rows(); }
  [[nodiscard]] double radius_from(double magnitude) const {
    return scale_ * std::pow(magnitude, 1.0 / exponent);
  }

  void perform_op(const double* x, double* result) const {
    report(*progress_, "spectral radius", calls_++);
    for (int i = 0; i < exponent; i += 2) {
      multiply(i == 0 ? x : result, between_.data());
      multiply(between_.data(), result);
    }
  }

 private:
  void multiply(const double* x, double* result) const {
    constexpr Index least_entries = 30'000;
    const Index grain = ceil_div(least_entries * rows(), std::ssize(matrix_->values));
    const Index pieces = std::clamp<Index>(rows() / grain, 1, threads_->count());
    threads_->for_ranges(rows(), ceil_div(rows(), pieces), [&](Range some) {
      for (Index r = some.begin; r < some.end; ++r) {
        const Range row = row_of(*matrix_, r);
        const float* values = &matrix_->values[row.begin];
        const std::int32_t* columns = &matrix_->columns[row.begin];
        const double sum =
            row.size() == rows()
                ? sum_terms<double>(SoloTeam{}, rows(), [&](Index k) { return values[k] * x[k]; })
                : sum_terms<double>(SoloTeam{}, row.size(),
                                    [&](Index k) { return values[k] * x[columns[k]]; });
        result[r] = sum / scale_;
      }
    });
  }

  const Threads* threads_;
  const SparseMatrix* matrix_;
  const ProgressCallback* progress_;
  double scale_ = 1;
  mutable Eigen::VectorXd between_;
  mutable int calls_ = 0;
};

std::optional<double> iterate(const Threads& threads, const SparseMatrix& matrix,
                              const ProgressCallback& progress) {
  constexpr Index wanted = 3;
  constexpr Index basis = 24;
  constexpr double tolerance = 1e-8;
  Power power(threads, matrix, progress);
  Spectra::GenEigsSolver<Power> solver(power, wanted, basis);
  try {
    solver.init();
    solver.compute(Spectra::SortRule::LargestMagn, power.rows() > most_direct ? 1000 : 50,
                   tolerance);
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error&) {  // Its own small decomposition has failed.
    return std::nullopt;
  }
  if (solver.info() != Spectra::CompInfo::Successful) return std::nullopt;
  return power.radius_from(std::abs(solver.eigenvalues()[0]));
}

double radius_of_part(const Threads& threads, const SparseMatrix& part,
                      const ProgressCallback& progress) {
  const Index size = rows_of(part);
  if (part.values.empty()) return 0;
  if (std::ssize(part.values) == size) {  // A ring.
    double logarithm = 0;
    for (const double value : part.values) logarithm += std::log(std::fabs(value));
    return std::exp(logarithm / static_cast<double>(size));
  }
  if (const auto radius = size > always_direct ? iterate(threads, part, progress) : std::nullopt)
    return *radius;
  require(size <= most_direct,
          "too many eigenvalues of these {} units are nearly the largest to find the spectral "
          "radius; scale the weights yourself",
          size);
  require_host_memory(8.0 * static_cast<double>(size * size), "the spectral radius");
  Matrix dense{.rows = size, .columns = size};
  for (Index r = 0; r < size; ++r) {
    for (Index e = part.offsets[r]; e < part.offsets[r + 1]; ++e)
      dense(r, part.columns[e]) = part.values[e];
  }
  return largest_eigenvalue_magnitude(std::move(dense));
}

}  // namespace

double find_spectral_radius(const Threads& threads, const SparseMatrix& matrix,
                            const ProgressCallback& progress) {
  double radius = 0;
  for_each_strong_part(matrix, [&](const SparseMatrix& part) {
    radius = std::max(radius, radius_of_part(threads, part, progress));
  });
  return radius;
}

}  // namespace syncline::detail
