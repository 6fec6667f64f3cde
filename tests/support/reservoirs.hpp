#pragma once

// A reservoir's equation as a float64 loop, and tasks for it.

#include "syncline/reservoir.hpp"
#include "tests/support/tables.hpp"

namespace syncline::test {

inline Matrix matrix_of(const ReservoirStates& states) {
  return table_of(states.rows, states.columns, states);
}

/// From rest. `fed_back` has the output that each step hears.
inline Matrix plain_states(const ReservoirWeights& weights, double leak, const Matrix& u,
                           const Matrix& fed_back = Matrix()) {
  const auto& [offsets, columns, values] = weights.recurrent;
  Matrix x{.rows = u.rows + 1, .columns = std::ssize(weights.bias)};
  for (Index t = 0; t < u.rows; ++t) {
    for (Index i = 0; i < x.columns; ++i) {
      double sum = weights.bias[i];
      for (Index e = offsets[i]; e < offsets[i + 1]; ++e) sum += values[e] * x(t, columns[e]);
      for (Index c = 0; c < u.columns; ++c) sum += weights.input(i, c) * u(t, c);
      for (Index c = 0; c < fed_back.columns; ++c) sum += weights.feedback(i, c) * fed_back(t, c);
      x(t + 1, i) = ((1 - leak) * x(t, i)) + (leak * std::tanh(sum));
    }
  }
  return rows_between(x, 1, x.rows);
}

inline Matrix plain_states(const Reservoir& reservoir, const Matrix& u) {
  return plain_states(reservoir.weights(), reservoir.leak(), u);
}

/// The states, the inputs and a 1.
inline Matrix readout_features(const Reservoir& reservoir, const Matrix& u) {
  const ReservoirStates x = reservoir.run(u);
  return table_of(u.rows, x.columns + u.columns + 1, [&](Index t, Index j) -> double {
    if (j < x.columns) return x(t, j);
    return j < x.columns + u.columns ? u(t, j - x.columns) : 1;
  });
}

/// Needs two steps of memory, and a nonlinearity.
inline Matrix remembered(const Matrix& u, Index outputs = 1) {
  return table_of(u.rows, outputs, [&](Index t, Index k) {
    return std::sin(u(t, 0) + static_cast<double>(k)) +
           (t >= 2 ? 0.5 * u(t - 2, u.columns - 1) : 0);
  });
}

}  // namespace syncline::test
