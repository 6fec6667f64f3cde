#pragma once

#include <span>
#include <string>

#include "syncline/reservoir.hpp"

namespace syncline {

namespace detail {
struct DecorrelationModel;
}

struct BpdcOptions {
  /// Without feedback. Its input scaling is 1 unless it is set.
  ReservoirOptions reservoir = ReservoirOptions();
  double learning_rate = 0.5;    ///< Under 2. Smaller averages more noise, and follows later.
  double time_step = 1;          ///< The leak of the output neurons.
  double regularization = 0.01;  ///< Added to the activities' squared norm.
  ProgressCallback progress{};
};

/// A reservoir whose output neurons learn online by backpropagation-decorrelation, in O(N) a step.
/// It has a present state, from which `learn` and `step` go on.
class SYNCLINE_API BPDC : public Stored<BPDC> {
 public:
  /// It has learned nothing yet. The data only give the channels' means and deviations, if there
  /// are 20 steps or more.
  BPDC(Context& context, const MatrixView& u, const MatrixView& y, const BpdcOptions& options = {});

  /// Returns the predictions made before each update. Changes nothing if it throws.
  Matrix learn(const MatrixView& u, const MatrixView& y, const ProgressCallback& progress = {});
  /// Takes one step on the calling thread, and allocates nothing. With a target, it then learns.
  void step(std::span<const double> input, std::span<double> output,
            std::span<const double> target = {});
  /// A row for every step, from rest and without learning.
  [[nodiscard]] Matrix predict(const MatrixView& u, const ProgressCallback& progress = {}) const;
  /// Brings the present state to rest.
  void reset();

  /// For each output, the weights of the units, the inputs, a 1 and the outputs' tanh. Inputs and
  /// outputs are standardised.
  [[nodiscard]] const Matrix& weights() const;
  [[nodiscard]] Reservoir reservoir() const;
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] Index outputs() const;
  [[nodiscard]] std::string device() const;

  [[nodiscard]] std::string to_bytes() const;
  static BPDC from_bytes(Context& context, std::string_view bytes);

 private:
  explicit BPDC(detail::Hidden<detail::DecorrelationModel> model) : model_(std::move(model)) {}

  detail::Hidden<detail::DecorrelationModel> model_;
};

}  // namespace syncline
