#pragma once

// Sparse matrices with known answers. The benchmarks use them too.

#include <array>
#include <cstdint>
#include <vector>

#include "tests/support/noise.hpp"
#include "tests/support/problems.hpp"

namespace syncline::test {

struct Rows {
  std::vector<Index> offsets{0};
  std::vector<std::int32_t> columns{};
  std::vector<float> values{};

  void add(Index column, float value) {
    columns.push_back(static_cast<std::int32_t>(column));
    values.push_back(value);
  }
  void end_row() { offsets.push_back(std::ssize(columns)); }

  [[nodiscard]] SparseView view() const { return sparse_view(offsets, columns, values); }
};

inline Rows compress(const Square<>& f) {
  Rows rows;
  for (Index r = 0; r < f.size; ++r) {
    for (Index s = 0; s < f.size; ++s) {
      if (f(r, s) != 0) rows.add(s, f(r, s));
    }
    rows.end_row();
  }
  return rows;
}

/// About `degree` random weights in a row, and one in every column of the first `hubs` rows.
inline Square<> random_graph(Index size, double degree, Index hubs, unsigned seed) {
  std::mt19937 random(seed);
  return symmetric(size, [&](Index a, Index /*b*/) {
    const bool linked = a < hubs || std::bernoulli_distribution(
                                        std::min(0.1, degree / static_cast<double>(size)))(random);
    return linked ? std::normal_distribution(0.2F)(random) : 0;
  });
}

/// Pixels in bricks of `brick` x 2 `brick`.
inline std::vector<Label> brick_wall(Index side, Index brick) {
  std::vector<Label> truth;
  truth.reserve(side * side);
  for (Index y = 0; y < side; ++y) {
    for (Index x = 0; x < side; ++x) {
      const Index course = y / brick;
      truth.push_back(
          static_cast<Label>((course * side) + ((x + (course % 2 * brick)) / (2 * brick))));
    }
  }
  return truth;
}

/// Links each pixel to its four neighbours and to twelve further off: by 1 within a region and -1
/// across, plus noise of this deviation.
inline Rows planted_grid(std::span<const Label> truth, Index side, float noise, unsigned seed = 0) {
  constexpr std::array<std::array<int, 2>, 8> reaches{
      {{0, 1}, {0, 3}, {0, 9}, {1, 0}, {3, 0}, {6, -6}, {6, 6}, {9, 0}}};
  Rows rows;
  rows.offsets.reserve(truth.size() + 1);
  rows.columns.reserve(2 * reaches.size() * truth.size());
  rows.values.reserve(rows.columns.capacity());
  for (Index r = 0; r < side * side; ++r) {
    for (int k = -8; k < 8; ++k) {
      const auto [dy, dx] = reaches[k < 0 ? -1 - k : k];
      const Index y = (r / side) + (k < 0 ? -dy : dy);
      const Index x = (r % side) + (k < 0 ? -dx : dx);
      if (y < 0 || y >= side || x < 0 || x >= side) continue;
      const Index s = (y * side) + x;
      const float error = noise * bell_noise(seed, (std::min(r, s) * side * side) + std::max(r, s));
      rows.add(s, (truth[r] == truth[s] ? 1.0F : -1.0F) + error);
    }
    rows.end_row();
  }
  return rows;
}

inline double support_of(const Rows& f, std::span<const Label> labels) {
  double support = 0;
  for (Index r = 0; r < std::ssize(labels); ++r) {
    for (Index p = f.offsets[r]; p < f.offsets[r + 1]; ++p) {
      if (f.columns[p] > r && labels[f.columns[p]] == labels[r]) support += f.values[p];
    }
  }
  return support;
}

}  // namespace syncline::test
