#pragma once

// Many steps of a network, for many stretches of input at once.

#include <cmath>

#include "kernels/reservoir/cells.hpp"
#include "kernels/reservoir/connections.hpp"

namespace syncline::detail {

/// Inputs, weights and fed-back outputs stay below this, so that no sum overflows.
inline constexpr float largest_signal = 1e15F;

/// How the lanes of one launch may differ. The gains multiply the weights. With a readout they must
/// be 1.
struct Setting {
  float leak = 1;
  float recurrent_gain = 1;
  float input_gain = 1;
  float feedback_gain = 1;
  float bias_gain = 1;
};

/// One stretch of steps.
struct Lane {
  Index steps = 0;
  Index input_row = 0;
  Index record_row = input_row;
  Index from = 0;   ///< The state that it starts with.
  Index to = from;  ///< Where it leaves the last one. No other lane may start there.
  Setting setting{};
};

/// The way from a channel's standardised values to the caller's.
struct ChannelUnit {
  double offset = 0;
  double scale = 1;

  [[nodiscard]] constexpr double raw(double standard) const { return offset + (scale * standard); }
  [[nodiscard]] constexpr float standard(double value) const {
    return static_cast<float>(
        std::clamp<double>((value - offset) / scale, -largest_signal, largest_signal));
  }
};

/// A state has each variable for all units in turn, and then the last outputs.
struct StateShape {
  Index variables = 0;
  Index units = 0;
  Index features = 0;  ///< The first units, which are seen from outside.
  Index inputs = 0;
  Index outputs = 0;
  bool feeds_back = false;  ///< Whether the outputs are channels, after the inputs.

  [[nodiscard]] constexpr Index first_output() const { return variables * units; }
  [[nodiscard]] constexpr Index size() const { return first_output() + outputs; }
  [[nodiscard]] constexpr Index channels() const { return inputs + (feeds_back ? outputs : 0); }
};

/// What drives the lanes, and what they record. The tables are row-major, and may be null.
struct Course {
  const float* inputs = nullptr;
  bool holds_input = false;  ///< Whether each lane keeps to its first row.
  /// If set, an input that is missing or NaN takes the output of the same number, in this unit.
  const ChannelUnit* loop = nullptr;
  const float* teacher = nullptr;  ///< Takes the place of the outputs in the state.

  /// For each output, the weights of the features, of `direct` inputs, and of a 1.
  const double* readout = nullptr;
  Index direct = 0;
  const ChannelUnit* output_units = nullptr;
  double* outputs = nullptr;

  float* features = nullptr;
  Index recorded_units = 0;
  int recorded_variable = 0;
};

struct DriveArguments {
  Connections weights{};
  StateShape shape{};
  Course course{};
  float* states = nullptr;
  const Lane* lanes = nullptr;  ///< The longest first.
  Index lane_count = 0;
  Range steps{};  ///< Of each lane, as far as it goes. After step 0 it continues from `to`.

  [[nodiscard]] constexpr Index first_channel() const {
    return weights.signals - shape.channels() - 1;
  }
  [[nodiscard]] SYNCLINE_HD const float* start_of(const Lane& lane) const {
    return states + ((steps.begin == 0 ? lane.from : lane.to) * shape.size());
  }
  [[nodiscard]] SYNCLINE_HD float* end_of(const Lane& lane) const {
    return states + (lane.to * shape.size());
  }
  [[nodiscard]] SYNCLINE_HD const double* readout_of(Index output) const {
    return course.readout + (output * (shape.features + course.direct + 1));
  }
  [[nodiscard]] SYNCLINE_HD float* record_of(const Lane& lane, Index step) const {
    return course.features + ((lane.record_row + step) * course.recorded_units);
  }

  /// The signal of a channel, or after the last one the bias's.
  [[nodiscard]] SYNCLINE_HD float channel(const Lane& lane, Index step, int c,
                                          Variables outputs) const {
    if (c == shape.channels()) return lane.setting.bias_gain;
    if (c >= shape.inputs)
      return lane.setting.feedback_gain * outputs[c - static_cast<int>(shape.inputs)];
    if (course.inputs != nullptr) {
      const Index row = lane.input_row + (course.holds_input ? 0 : step);
      const float given = course.inputs[(row * shape.inputs) + c];
      if (!std::isnan(given)) return lane.setting.input_gain * given;
    }
    return course.loop[c].standard(outputs[c]);
  }

  /// Records what the readout gave, if there is one, and updates the state's output.
  SYNCLINE_HD void deliver(const Lane& lane, Index step, Index k, double found, float& kept) const {
    if (course.outputs != nullptr)
      course.outputs[((lane.record_row + step) * shape.outputs) + k] =
          course.output_units[k].raw(found);
    if (course.teacher != nullptr) {
      kept = course.teacher[((lane.input_row + step) * shape.outputs) + k];
    } else if (course.readout != nullptr) {
      kept = ChannelUnit{}.standard(found);
    }
  }
};

template <class Cell>
struct Drive : DriveArguments {
  Cell cell;
};

}  // namespace syncline::detail
