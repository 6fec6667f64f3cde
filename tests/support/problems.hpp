#pragma once

// Matrices with known answers, and the score of an answer. The benchmarks use them too.

#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "syncline/grouping.hpp"

namespace syncline::test {

template <class T = float>
struct Square {
  explicit Square(Index side) : size(side), entries(side * side) {}

  T& operator()(Index row, Index column) { return entries[(row * size) + column]; }
  T operator()(Index row, Index column) const { return entries[(row * size) + column]; }
  [[nodiscard]] MatrixView view() const { return matrix_view(entries.data(), size, size); }

  void set_pair(Index a, Index b, T value) { (*this)(a, b) = (*this)(b, a) = value; }

  template <class Convert>
  [[nodiscard]] auto map(Convert convert) const {
    Square<decltype(convert(T{}))> result(size);
    std::ranges::transform(entries, result.entries.begin(), convert);
    return result;
  }

  Index size;
  std::vector<T> entries;
};

/// Takes `entry(a, b)` for each a < b, mirrors it, and leaves the diagonal at 0.
template <class Entry>
Square<> symmetric(Index size, Entry entry) {
  Square<> f(size);
  for (Index a = 0; a < size; ++a) {
    for (Index b = a + 1; b < size; ++b) f.set_pair(a, b, static_cast<float>(entry(a, b)));
  }
  return f;
}

inline Square<> gaussian_matrix(Index size, unsigned seed, float mean = 0) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal(mean);
  return symmetric(size, [&](Index, Index) { return normal(random); });
}

/// Equal groups in shuffled order.
inline std::vector<Label> shuffled_groups(int groups, int members, unsigned seed) {
  std::vector<Label> truth(Index{groups} * members);
  for (Index r = 0; r < std::ssize(truth); ++r) truth[r] = static_cast<Label>(r % groups);
  std::ranges::shuffle(truth, std::mt19937(seed));
  return truth;
}

/// 1 within groups and -1 between them, with a share of the signs inverted.
inline Square<> planted_matrix(std::span<const Label> truth, double inverted, unsigned seed) {
  std::mt19937 random(seed);
  const double limit = inverted * std::mt19937::max();
  return symmetric(std::ssize(truth), [&](Index a, Index b) {
    return (truth[a] == truth[b]) != (static_cast<double>(random()) < limit) ? 1 : -1;
  });
}

inline double adjusted_rand_index(std::span<const Label> first, std::span<const Label> second) {
  std::map<Label, double> in_first;
  std::map<Label, double> in_second;
  std::map<std::pair<Label, Label>, double> in_both;
  double pairs_first = 0;
  double pairs_second = 0;
  double pairs_both = 0;
  for (std::size_t r = 0; r < first.size(); ++r) {
    pairs_first += in_first[first[r]]++;
    pairs_second += in_second[second[r]]++;
    pairs_both += in_both[{first[r], second[r]}]++;
  }
  const auto size = static_cast<double>(first.size());
  const double by_chance = pairs_first * pairs_second / (size * (size - 1) / 2);
  return (pairs_both - by_chance) / (((pairs_first + pairs_second) / 2) - by_chance);
}

}  // namespace syncline::test
