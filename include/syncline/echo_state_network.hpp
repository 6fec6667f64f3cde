#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "syncline/reservoir.hpp"

namespace syncline {

namespace detail {
struct EchoModel;
}

struct EchoStateOptions {
  /// Where its leak or input scaling is unset, trials on a small reservoir choose them, unless it
  /// has feedback or given weights.
  ReservoirChoice reservoir{};
  /// The steps at the start of each sequence that the readout does not learn from. If unset, those
  /// that the reservoir takes to forget, but at most a quarter of the mean length.
  std::optional<Index> washout{};
  /// The penalty on the readout's weights. If unset, the last rows choose it.
  std::optional<double> ridge{};
  ProgressCallback progress{};
};

/// What a fit has used.
struct EchoStateFit {
  Index washout = 0;
  double ridge = 0;
  ReservoirSetting setting{};  ///< It means nothing for a liquid, or where weights were given.
};

/// A reservoir with a linear readout of its state and input.
///
///     syncline::EchoStateNetwork network(context, u, y);
///     const syncline::Matrix found = network.predict(later_u);
///
/// It has a present state, where its training ended. `step`, `learn` and `generate` go on from
/// there.
class SYNCLINE_API EchoStateNetwork : public Stored<EchoStateNetwork> {
 public:
  /// Fits by ridge regression. It keeps only sums, so its memory does not grow with the length.
  EchoStateNetwork(Context& context, const Sequences& u, const MatrixView& y,
                   const EchoStateOptions& options = {});
  /// At rest and with a readout of zeros, for `learn` to train. The data only give the channels'
  /// means and deviations, if there are 20 steps or more. The ridge is 0.001 if unset.
  static EchoStateNetwork untrained(Context& context, const Sequences& u, const MatrixView& y,
                                    const EchoStateOptions& options = {});

  /// A row for every step.
  [[nodiscard]] Matrix predict(const Sequences& u, const RunOptions& options = {}) const;
  /// Runs freely. If it has inputs, each output becomes the next input. It starts from the
  /// options' state, or else from the present one, which stays. Throws if the run diverges.
  [[nodiscard]] Matrix generate(Index steps, const RunOptions& options = {}) const;
  /// Takes one step on the calling thread, and allocates nothing.
  void step(std::span<const double> input, std::span<double> output);
  /// Goes on through one sequence, and after each step updates the readout by recursive least
  /// squares. Each step multiplies the weight of the earlier ones by `forgetting`. Returns the
  /// predictions made before each update. Changes nothing if it throws.
  Matrix learn(const Sequences& u, const MatrixView& y, double forgetting = 1,
               const ProgressCallback& progress = {});

  [[nodiscard]] const ReservoirState& state() const;
  void reset(const ReservoirState& state = {});

  /// For each output, the weights of the units, of the inputs and of a 1, in the caller's units. A
  /// liquid's inputs have none.
  [[nodiscard]] Matrix readout() const;
  [[nodiscard]] const EchoStateFit& fit() const;
  [[nodiscard]] Reservoir reservoir() const;
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] Index outputs() const;
  [[nodiscard]] std::string device() const;

  [[nodiscard]] std::string to_bytes() const;
  static EchoStateNetwork from_bytes(Context& context, std::string_view bytes);

 private:
  explicit EchoStateNetwork(detail::Hidden<detail::EchoModel> model) : model_(std::move(model)) {}

  detail::Hidden<detail::EchoModel> model_;
};

struct LiquidStateOptions {
  LiquidOptions liquid{};
  std::optional<Index> washout{};
  std::optional<double> ridge{};
  ProgressCallback progress{};
};

/// The same readout on a liquid. `load` gives it back as an `EchoStateNetwork`.
class LiquidStateMachine : public EchoStateNetwork {
 public:
  LiquidStateMachine(Context& context, const Sequences& u, const MatrixView& y,
                     const LiquidStateOptions& options = {})
      : EchoStateNetwork(context, u, y,
                         {.reservoir = options.liquid,
                          .washout = options.washout,
                          .ridge = options.ridge,
                          .progress = options.progress}) {}
};

/// Runs one reservoir with all these settings as a batch. Returns the error of each one's readout:
/// the mean square over the outputs' variance, on each of the last three quarters of the steps
/// after a fit to those before.
SYNCLINE_API std::vector<double> evaluate_settings(Context& context, const Sequences& u,
                                                   const MatrixView& y,
                                                   std::span<const ReservoirSetting> settings,
                                                   const EchoStateOptions& options = {});

}  // namespace syncline
