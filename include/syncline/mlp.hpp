#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "syncline/model.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
struct Regressor;
}

struct MlpOptions {
  std::vector<int> hidden{64, 64};  ///< The rectified units of each hidden layer.
  /// Of Adam, each on a random batch. If unset, 200 passes' worth, from 3,000 to 50,000.
  std::optional<int> steps{};
  int batch_size = 64;          ///< A multiple of 64.
  double learning_rate = 0.01;  ///< At its peak. It falls to 0.
  /// If unset, trials on four fifths of the rows choose it by the rest.
  std::optional<double> weight_decay{};
  std::uint64_t seed = 0;
  ProgressCallback progress{};
};

/// A multilayer perceptron for regression, trained by backpropagation on the squared error. It
/// standardises inputs and targets, and then computes in float32.
class SYNCLINE_API MLP : public Stored<MLP> {
 public:
  MLP(Context& context, const MatrixView& x, const MatrixView& y, const MlpOptions& options = {});

  [[nodiscard]] Matrix predict(const MatrixView& x, const ProgressCallback& progress = {}) const;
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;

  [[nodiscard]] std::string to_bytes() const;
  static MLP from_bytes(Context& context, std::string_view bytes);

 private:
  explicit MLP(detail::Hidden<detail::Regressor> network) : network_(std::move(network)) {}

  detail::Hidden<detail::Regressor> network_;
};

}  // namespace syncline
