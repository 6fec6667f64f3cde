#pragma once

#include <array>
#include <span>
#include <vector>

#include "host/pairs/pair_source.hpp"
#include "kernels/network/training.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// Labelled pairs to learn from.
struct LabelledPairs {
  int width = 0;
  std::vector<float> distances{};       ///< A row for each pair.
  std::vector<ClassWeights> classes{};  ///< Each of the two sums to half the number of pairs.
  double odds = 1;  ///< Of a pair within a group, before the classes were evened out.

  [[nodiscard]] Index size() const { return std::ssize(classes); }
};

/// Keeps a sample of bounded size of the pairs that it is shown. A pair's chance follows its
/// weight, and pairs within and across groups have half of the room each.
class Lessons {
 public:
  explicit Lessons(std::uint64_t seed) : random_(seed) {}

  /// `labellings` has one or more, each with a label per element. The ground belongs with nothing.
  void add(const PairSource& source, std::span<const std::vector<Label>> labellings);
  /// `together` is the share of the labellings in which the pair lies within a group.
  void add(std::span<const float> distances, float weight, float together);

  /// Throws unless both kinds of pair have been shown.
  [[nodiscard]] LabelledPairs examples() const;

 private:
  struct Entry {
    float priority;
    float weight;
    float together;
    Index row;
  };

  /// Priority sampling (Duffield, Lund and Thorup 2007), as a heap with the lowest on top.
  struct Sample {
    std::vector<Entry> entries;
    std::vector<float> distances;
    float threshold = 0;  ///< The highest priority that was turned away.
  };

  RandomSource random_;
  Draws draws_ = random_.next().at(0);
  std::array<Sample, 2> samples_;
  int width_ = 0;
};

}  // namespace syncline::detail
