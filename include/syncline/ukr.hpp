#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "syncline/model.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
struct UkrModel;
}

/// Of a latent distance d, at the bandwidth 1.
enum class UkrKernel : std::uint8_t {
  gaussian,  ///< exp(-d^2 / 2).
  quartic,   ///< (1 - d^2)^2 up to 1. Where no point is that near, the nearest stands in.
};

/// A plain axis is measured in bandwidths. The others have the caller's units, and learn their
/// bandwidth.
struct LatentAxis {
  std::optional<double> period{};
  std::vector<double> values{};  ///< If there are any, each row's known coordinate.
};

struct UkrOptions {
  std::vector<LatentAxis> axes = std::vector<LatentAxis>(2);
  /// If there are any, the rows are demonstrations of these lengths. Each gets one place on the
  /// axes without values, three bandwidths from the next.
  std::vector<Index> lengths{};
  UkrKernel kernel = UkrKernel::gaussian;
  bool starts_from_pca = true;
  bool starts_from_spectral = true;  ///< Isomaps, and for a curve also a short path.
  std::vector<Matrix> starts{};      ///< The caller's, with a column for each axis.
  int steps = 500;                   ///< Of RPROP. With 0, the best start is only scaled.
  /// Whether each start is also tried small, under a penalty on its spread that fades.
  bool homotopy = true;
  bool standardize = false;    ///< Whether each column counts in its own deviation.
  bool drops_outliers = true;  ///< Whether a few rows far from all others stay out of the manifold.
  ProgressCallback progress{};
};

struct UkrFit {
  Matrix embedding;  ///< A row for each row of the data. An outlier has its projection.
  std::vector<Index> outliers{};
  std::vector<double> bandwidths{};
  double error = 0;     ///< The mean squared leave-one-out error, without outliers and repeats.
  std::string start{};  ///< "pca", "spectral", "given" or "fixed".
  int steps = 0;
  bool converged = true;  ///< Whether the error had stopped falling.
};

/// A row for each query.
struct UkrProjection {
  Matrix latent;
  Matrix values;  ///< The manifold there, in the known components too.
};

/// Unsupervised kernel regression: a manifold f(x) = sum_i y_i K(x - x_i) / sum_i K(x - x_i), whose
/// latent points x_i minimise the leave-one-out error. It computes in float32.
class SYNCLINE_API UKR : public Stored<UKR> {
 public:
  UKR(Context& context, const MatrixView& y, const UkrOptions& options = {});

  [[nodiscard]] const UkrFit& fit() const;
  /// The latent points whose images are nearest, among those where the latent density is high.
  [[nodiscard]] Matrix transform(const MatrixView& y, const ProgressCallback& progress = {}) const;
  /// The same by the components that are not NaN.
  [[nodiscard]] UkrProjection complete(const Matrix& partial,
                                       const ProgressCallback& progress = {}) const;
  [[nodiscard]] Matrix inverse_transform(const MatrixView& x,
                                         const ProgressCallback& progress = {}) const;
  /// For each point, a row with each component's derivatives along all axes.
  [[nodiscard]] Matrix jacobian(const MatrixView& x, const ProgressCallback& progress = {}) const;
  /// The mean of K(x - x_i), as one column.
  [[nodiscard]] Matrix density(const MatrixView& x, const ProgressCallback& progress = {}) const;

  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;

  [[nodiscard]] std::string to_bytes() const;
  static UKR from_bytes(Context& context, std::string_view bytes);

 private:
  explicit UKR(detail::Hidden<detail::UkrModel> model) : model_(std::move(model)) {}

  detail::Hidden<detail::UkrModel> model_;
};

struct UkrError {
  double error;
  Matrix gradient;
};

/// The mean squared leave-one-out error of these latent points, and its gradient by them. Its
/// memory is linear in their number.
SYNCLINE_API UkrError ukr_error(Context& context, const MatrixView& x, const MatrixView& y,
                                UkrKernel kernel = UkrKernel::gaussian,
                                const ProgressCallback& progress = {});

}  // namespace syncline
