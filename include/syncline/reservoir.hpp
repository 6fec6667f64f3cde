#pragma once

// Reservoirs: recurrent networks with fixed random weights. They compute in float32.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "syncline/model.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
class Network;
}

/// One sequence, or several after one another, with a row for each step.
struct Sequences {
  /// No input, for a network that its own output drives.
  Sequences() = default;
  Sequences(const MatrixView& steps) : rows(steps) {}
  Sequences(const Matrix& steps) : rows(steps) {}
  Sequences(const MatrixView& steps, std::vector<Index> own_lengths)
      : rows(steps), lengths(std::move(own_lengths)) {}

  MatrixView rows{};
  std::vector<Index> lengths{};  ///< If empty, it is one sequence.
};

/// Where a network stands between two steps. The default is rest.
struct ReservoirState {
  std::vector<float> values{};  ///< They start with the units' activities.
  Index age = 0;                ///< Steps since rest.
};

/// Of x <- (1 - leak) x + leak tanh(recurrent x + input u + feedback y + bias), where y is the
/// output of the step before.
struct ReservoirWeights {
  SparseMatrix recurrent = SparseMatrix();
  Matrix input = Matrix();
  Matrix feedback = Matrix();
  std::vector<double> bias{};
};

/// The entries of a square matrix that are not 0.
SYNCLINE_API SparseMatrix to_sparse(const Matrix& matrix);

/// The largest magnitude of an eigenvalue, to a relative 1e-6.
SYNCLINE_API double spectral_radius(Context& context, const SparseMatrix& matrix,
                                    const ProgressCallback& progress = {});

/// What shapes a reservoir's response.
struct ReservoirSetting {
  double spectral_radius = 0.8;
  double leak = 1;  ///< Smaller is slower.
  /// Input weights reach this, over the root of the number of inputs. Most are much smaller.
  double input_scaling = 0.5;
  double bias_scaling = 0.3;  ///< Biases are uniform up to this.
};

/// Leaky tanh units, as in an echo state network.
struct ReservoirOptions {
  Index units = 300;
  /// The share of the units that each one hears, but at least one. If unset, it hears ten.
  std::optional<double> density{};
  /// Each that is unset is that of `ReservoirSetting`, unless a model tunes it.
  std::optional<double> spectral_radius{};
  std::optional<double> leak{};
  std::optional<double> input_scaling{};
  std::optional<double> bias_scaling{};
  /// As for the inputs. If unset, there is feedback only where there is no input.
  std::optional<double> feedback_scaling{};
  /// To use in place of drawn ones. They stay as they are unless their radius or scaling is set.
  /// With recurrent or input weights, there is no bias unless one is asked for.
  ReservoirWeights weights = ReservoirWeights();
  /// Whether each channel is brought to the mean 0 and the deviation 1. If unset, it is unless
  /// input or feedback weights are given.
  std::optional<bool> standardize{};
  /// If set, intrinsic plasticity fits each unit's gain and bias to the training input, so that its
  /// tanh has the mean 0 and this deviation.
  std::optional<double> plasticity{};
  /// Whether a long sequence may be cut into chunks that run at once.
  bool parallel_in_time = true;
  std::uint64_t seed = 0;
};

/// Leaky integrate-and-fire neurons on a lattice, as in a liquid state machine.
struct LiquidOptions {
  Index units = 400;
  int ticks = 10;  ///< Milliseconds of the neurons' time in each step.
  /// The neurons that turn each standardised input into spikes. With 0, the inputs are spike
  /// counts.
  int encoders = 8;
  double inhibitory_share = 0.2;
  double reach = 2;  ///< In lattice steps. At this distance, links are e times less likely.
  double recurrent_scaling = 1;
  double input_scaling = 1;
  double trace_ticks = 30;  ///< The time constant with which the readout's traces of spikes fade.
  bool dynamic_synapses = true;  ///< Whether synapses tire and facilitate.
  std::uint64_t seed = 0;
};

using ReservoirChoice = std::variant<ReservoirOptions, LiquidOptions>;

/// A row for each step and a column for each unit, in host memory.
struct ReservoirStates {
  Index rows = 0;
  Index columns = 0;
  std::shared_ptr<float> values{};
  Index chunks = 0;  ///< How many stretches ran side by side.
  Index redone = 0;  ///< How often one ran again, since it did not meet the one before.

  float operator()(Index row, Index column) const { return values.get()[(row * columns) + column]; }
  operator MatrixView() const { return matrix_view(values.get(), rows, columns); }
};

struct RunOptions {
  /// Each sequence starts from this, and then it is where the last one ended. If null, rest.
  ReservoirState* state = nullptr;
  /// The true outputs, which are fed back in place of the network's own.
  std::optional<MatrixView> teacher{};
  ProgressCallback progress{};
};

struct EchoStateTest {
  bool forgets = false;  ///< Whether all starts came together.
  Index steps = 0;       ///< How many that took at most, or else the input's length.
  double distance = 0;   ///< The largest difference in a unit then.
};

/// A reservoir without a readout.
///
///     const syncline::Reservoir reservoir(context, u, syncline::ReservoirOptions{.units = 500});
///     const syncline::ReservoirStates x = reservoir.run(u);
class SYNCLINE_API Reservoir : public Stored<Reservoir> {
 public:
  /// The input gives the number of channels, and their means and deviations.
  Reservoir(Context& context, const Sequences& u, const ReservoirChoice& options = {},
            const ProgressCallback& progress = {});
  /// For Syncline's own use.
  explicit Reservoir(std::shared_ptr<const detail::Network> network)
      : network_(std::move(network)) {}

  /// The state after each step. Of a liquid, the traces of its spikes.
  [[nodiscard]] ReservoirStates run(const Sequences& u, const RunOptions& options = {}) const;
  /// How often each neuron of a liquid fires in each step. The encoders come last.
  [[nodiscard]] ReservoirStates spikes(const Sequences& u, const RunOptions& options = {}) const;
  /// Drives rest and 15 other states with one input, to see whether they come within 1e-5.
  [[nodiscard]] EchoStateTest test_echo_state(const MatrixView& u,
                                              const ProgressCallback& progress = {}) const;

  /// For inputs and outputs in the caller's units. A liquid has none of this form.
  [[nodiscard]] ReservoirWeights weights() const;
  [[nodiscard]] bool is_liquid() const;
  [[nodiscard]] double leak() const;
  [[nodiscard]] Index units() const;
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;

  [[nodiscard]] std::string to_bytes() const;
  static Reservoir from_bytes(Context& context, std::string_view bytes);

 private:
  std::shared_ptr<const detail::Network> network_;
};

}  // namespace syncline
