#pragma once

// Features sorted by label.

#include <cstdint>

#include "kernels/portable.hpp"
#include "kernels/random.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// The members of each label, in rising order. Features without a label are in no list.
struct Members {
  const std::int32_t* order = nullptr;
  const std::int32_t* starts = nullptr;        ///< One more than there are labels.
  const std::int32_t* empty_labels = nullptr;  ///< How many have no members.
  Label label_count = 0;

  /// The positions in `order` that hold a label's members.
  [[nodiscard]] SYNCLINE_HD Range of(Index label) const {
    return {.begin = starts[label], .end = starts[label + 1]};
  }

  /// Those that hold its members among some features. There may be no label.
  [[nodiscard]] SYNCLINE_HD Range of(Index label, Range features) const {
    if (label == ground_label) return {};
    return {.begin = first_from(of(label), features.begin),
            .end = first_from(of(label), features.end)};
  }

  [[nodiscard]] SYNCLINE_HD Index first_from(Range positions, Index feature) const {
    if (positions.empty() || order[positions.begin] >= feature) return positions.begin;
    if (order[positions.end - 1] < feature) return positions.end;
    while (!positions.empty()) {
      const Index middle = positions.begin + (positions.size() / 2);
      if (order[middle] < feature) {
        positions.begin = middle + 1;
      } else {
        positions.end = middle;
      }
    }
    return positions.begin;
  }

  /// A random member of a label that has some; the same for all who ask.
  [[nodiscard]] SYNCLINE_HD Index pick_member(Label label, const RandomStream& random) const {
    return order[starts[label] + random.at(label).below(of(label).size())];
  }

  /// A random label without members, or `ground_label` if there is none. Features that all took
  /// the first such label would form a group of strangers.
  [[nodiscard]] SYNCLINE_HD Label pick_empty(Draws& draws) const {
    if (*empty_labels == 0) return ground_label;
    constexpr int blind_tries = 8;
    Label label = draws.below(label_count);
    for (int attempt = 1; !of(label).empty(); ++attempt) {
      label = attempt < blind_tries ? draws.below(label_count) : label + 1;
      if (label == label_count) label = 0;
    }
    return label;
  }
};

/// Finds where each label starts among sorted labels.
struct FindStarts {
  const Label* sorted_labels;
  Index size;
  Label label_count;
  std::int32_t* starts;
  std::int32_t* empty_labels;  ///< Counted up from zero.

  /// Each label of a run is looked for just after the one before.
  static constexpr Index run_length = 16;

  [[nodiscard]] SYNCLINE_HD Index count() const {
    return ceil_div(label_count + Index{1}, run_length);
  }

  SYNCLINE_HD void operator()(Index run) const {
    const Index end = std::min((run + 1) * run_length, label_count + Index{1});
    Index start = bisect({.begin = 0, .end = size}, run * run_length);
    std::int32_t empty = 0;
    for (Index label = run * run_length; label < end; ++label) {
      Index step = 1;
      for (; start + step <= size && precedes(start + step - 1, label); step *= 2) start += step;
      start = bisect({.begin = start, .end = std::min(start + step - 1, size)}, label);
      starts[label] = static_cast<std::int32_t>(start);
      const bool present = start < size && sorted_labels[start] == label;
      empty += !present && label < label_count ? 1 : 0;
    }
    if (empty > 0) atomic_add(*empty_labels, empty);
  }

  [[nodiscard]] SYNCLINE_HD bool precedes(Index position, Index label) const {
    return sorted_labels[position] >= 0 && sorted_labels[position] < label;
  }

  [[nodiscard]] SYNCLINE_HD Index bisect(Range unknown, Index label) const {
    while (!unknown.empty()) {
      const Index middle = unknown.begin + (unknown.size() / 2);
      if (precedes(middle, label)) {
        unknown.begin = middle + 1;
      } else {
        unknown.end = middle;
      }
    }
    return unknown.begin;
  }
};

}  // namespace syncline::detail
