#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/algebra/algebra.hpp"
#include "host/reservoir/wiring.hpp"
#include "kernels/reservoir/kernels.hpp"

namespace syncline::detail {

/// However small the network, so many take a GPU a while.
inline constexpr Index most_launch_ticks = 50'000;

/// A wiring's weights on a back end, which it keeps alive.
class Network {
 public:
  Network(std::shared_ptr<Backend> backend, Wiring wiring);

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const Wiring& wiring() const { return wiring_; }
  [[nodiscard]] const StateShape& shape() const { return wiring_.shape; }
  [[nodiscard]] Setting setting() const { return {.leak = static_cast<float>(wiring_.leak)}; }
  [[nodiscard]] const ChannelUnit* input_units() const { return input_units_.data(); }
  [[nodiscard]] const ChannelUnit* output_units() const { return output_units_.data(); }

  /// Throws unless the state is rest or one of this network's. Rest comes back as zeros.
  [[nodiscard]] ReservoirState checked(const ReservoirState& state) const;
  /// Room for this many, each a copy of the one on the host.
  [[nodiscard]] Buffer<float> make_states(Index count, std::span<const float> host_state) const;

  /// Fills in the weights, the shape and the cell.
  [[nodiscard]] ReservoirKernel kernel(DriveArguments arguments) const;
  /// Runs the lanes, in as many launches as keep the call responsive.
  void drive(const Algebra& algebra, const Course& course, float* states,
             std::vector<Lane> lanes) const;
  /// As `CompareStates` gives them, of the units alone: the outputs follow from those.
  [[nodiscard]] std::vector<float> distances(const float* states, std::span<const StatePair> pairs,
                                             float least_scale) const;

 private:
  void upload_sparse();
  void upload_dense();

  std::shared_ptr<Backend> backend_;
  Wiring wiring_;
  Connections weights_;
  Buffer<Index> first_slots_;
  Buffer<std::int32_t> sources_;
  Buffer<float> sparse_;
  Buffer<float> dense_;
  Buffer<ChannelUnit> input_units_;
  Buffer<ChannelUnit> output_units_;
};

/// Takes single steps on the calling thread, without allocating.
class Stepper {
 public:
  explicit Stepper(std::shared_ptr<const Network> network);

  /// The state must be checked. With a readout it writes the outputs, in the caller's units.
  void step(std::span<const double> input, ReservoirState& state, const double* readout = nullptr,
            double* outputs = nullptr);
  /// The last step's, standardised.
  [[nodiscard]] const float* input() const { return input_.data(); }

 private:
  std::shared_ptr<const Network> network_;  ///< On the CPU.
  std::vector<float> input_;
  std::vector<float> scratch_;
};

/// Throws unless there is a finite value for each unit.
void standardize_step(std::span<const double> values, std::span<const ChannelUnit> units,
                      std::string_view name, std::span<float> target);

}  // namespace syncline::detail
