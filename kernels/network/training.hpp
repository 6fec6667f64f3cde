#pragma once

// Backpropagation through fully connected layers, on batches of rows.

#include <cstdint>

#include "kernels/algebra/block.hpp"
#include "kernels/network/layers.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {

/// Copies standardised rows to float32 ones without gaps.
struct NarrowRows {
  /// A network's sums of these stay finite.
  static constexpr double largest = 1e20;

  Block source;
  float* target;

  [[nodiscard]] SYNCLINE_HD Index count() const { return source.rows; }

  SYNCLINE_HD void operator()(Index r) const {
    for (Index c = 0; c < source.columns; ++c)
      target[(r * source.columns) + c] =
          static_cast<float>(std::clamp(source(r, c), -largest, +largest));
  }
};

/// Copies random rows into a batch.
struct DrawBatch {
  Maps all;
  Maps batch;
  RandomStream random;
  std::int32_t* drawn;

  [[nodiscard]] SYNCLINE_HD Index count() const { return batch.extent.area(); }

  SYNCLINE_HD void operator()(Index i) const {
    drawn[i] = random.at(i).below(all.extent.area());
    const float* row = all.at(drawn[i]);
    for (int c = 0; c < all.channels; ++c) batch.at(i)[c] = row[c];
  }
};

/// How much a row counts as an example of each of two classes.
struct ClassWeights {
  float yes = 0;
  float no = 0;
};

/// Replaces outputs, of which the first is the log-odds, by the cross-entropy's derivatives.
struct LogisticErrors {
  Maps outputs;
  const std::int32_t* drawn;
  const ClassWeights* classes;

  [[nodiscard]] SYNCLINE_HD Index count() const { return outputs.extent.area(); }

  SYNCLINE_HD void operator()(Index i) const {
    float* row = outputs.at(i);
    const auto [yes, no] = classes[drawn[i]];
    const float error = ((yes + no) / (1 + std::exp(std::min(-row[0], 40.0F)))) - yes;
    for (int c = 0; c < outputs.channels; ++c) row[c] = c == 0 ? error : 0;
  }
};

/// Replaces outputs by the derivatives of half their squared errors.
struct SquaredErrors {
  Maps outputs;
  const std::int32_t* drawn;
  Maps targets;
  bool holds_out;  ///< Whether a fifth of the rows has no say.

  [[nodiscard]] static constexpr bool is_held_out(Index row) {
    return quick_bits(static_cast<std::uint64_t>(row)) % 5 == 0;
  }

  [[nodiscard]] SYNCLINE_HD Index count() const { return outputs.extent.area(); }

  SYNCLINE_HD void operator()(Index i) const {
    float* row = outputs.at(i);
    const float* wanted = targets.at(drawn[i]);
    const int used = holds_out && is_held_out(drawn[i]) ? 0 : targets.channels;
    for (int c = 0; c < outputs.channels; ++c) row[c] = c < used ? row[c] - wanted[c] : 0;
  }
};

/// Sums the gradient of a layer's weights, and in a last row of its biases, over each part of a
/// batch.
struct SumGradients {
  static constexpr int part_rows = 64;

  Maps inputs;
  Maps errors;
  Slab* gradients;  ///< parts x (inputs + 1) x outputs.

  [[nodiscard]] SYNCLINE_HD Extent extent() const {
    return {.height = inputs.extent.width / part_rows,
            .width = (inputs.channels + 1) * (errors.channels / slab_size)};
  }

  SYNCLINE_HD void operator()(int part, int i) const {
    const int slabs = errors.channels / slab_size;
    const int input = i / slabs;
    Slab sum;
    for (int row = part * part_rows; row < (part + 1) * part_rows; ++row) {
      const float value = input < inputs.channels ? inputs.at(row)[input] : 1;
      sum = sum + (reinterpret_cast<const Slab*>(errors.at(row))[i % slabs] * value);
    }
    gradients[(Index{part} * extent().width) + i] = sum;
  }
};

/// Writes a layer's weights as those of one that leads from its outputs back to its inputs.
struct TransposeWeights {
  const float* weights;
  int inputs;
  int outputs;
  float* transposed;

  [[nodiscard]] SYNCLINE_HD Index count() const { return outputs; }

  SYNCLINE_HD void operator()(Index output) const {
    for (Index input = 0; input < inputs; ++input)
      transposed[(output * inputs) + input] = weights[(input * outputs) + output];
  }
};

/// Replaces rectified values by their errors, which are 0 where the value is.
struct GateErrors {
  Maps values;
  const float* errors;
  int units;  ///< The channels from here on only fill a slab, and must not learn.

  [[nodiscard]] SYNCLINE_HD Extent extent() const {
    return {.height = values.extent.width, .width = values.channels};
  }

  SYNCLINE_HD void operator()(int row, int unit) const {
    const Index i = (Index{row} * values.channels) + unit;
    const float gated = blend(values.data[i] > 0, errors[i], 0);
    values.data[i] = blend(unit < units, gated, 0);
  }
};

/// A step of Adam (Kingma and Ba 2015), with decay of the weights.
struct AdamStep {
  static constexpr float memory = 0.9F;
  static constexpr float memory_of_squares = 0.99F;

  Index size;
  const float* gradients;
  int parts;
  float rate;
  float shrinkage;
  float* means;
  float* squares;
  float* parameters;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size / slab_size; }

  SYNCLINE_HD void operator()(Index slab) const {
    const auto at = [&](auto* values) { return values + (slab * slab_size); };
    Slab sums;
    for (int part = 0; part < parts; ++part)
      sums = sums + *reinterpret_cast<const Slab*>(at(gradients + (part * size)));
    float* __restrict mean = at(means);
    float* __restrict square = at(squares);
    float* __restrict parameter = at(parameters);
    SYNCLINE_LANES
    for (int i = 0; i < slab_size; ++i) {
      // Not zero, or the means of an idle unit would decay into slow subnormal numbers.
      const float gradient = sums[i] + 1e-15F;
      mean[i] = (memory * mean[i]) + ((1 - memory) * gradient);
      square[i] = (memory_of_squares * square[i]) + ((1 - memory_of_squares) * gradient * gradient);
      parameter[i] -=
          rate * ((mean[i] / (std::sqrt(square[i]) + 1e-6F)) + (shrinkage * parameter[i]));
    }
  }
};

}  // namespace syncline::detail
