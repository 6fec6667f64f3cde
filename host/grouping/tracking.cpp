#include "host/grouping/tracking.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "host/core/check.hpp"

namespace syncline::detail {
namespace {

// A group inherits a label if they share at least this much of the smaller of the two.
constexpr double least_overlap = 0.25;

/// Arbitrary labels, numbered from 0 in the order of their first features.
struct Numbered {
  std::vector<Label> numbers;  ///< One per feature, or `ground_label`.
  std::vector<Label> names;    ///< The label that each number stands for.
  std::vector<Index> sizes;
};

Numbered number(std::span<const Label> labels, Label ground) {
  Numbered result{.numbers = std::vector<Label>(labels.size()), .names = {}, .sizes = {}};
  std::unordered_map<Label, Label> known{{ground, ground_label}};
  for (std::size_t r = 0; r < labels.size(); ++r) {
    Label& number = result.numbers[r];
    number = r > 0 && labels[r] == labels[r - 1]
                 ? result.numbers[r - 1]
                 : known.try_emplace(labels[r], static_cast<Label>(known.size() - 1)).first->second;
    if (number == std::ssize(result.names)) {
      result.names.push_back(labels[r]);
      result.sizes.push_back(0);
    }
    if (number != ground_label) ++result.sizes[number];
  }
  return result;
}

struct Overlap {
  Index shared;
  Label group;
  Label earlier;
};

/// Every pair of a group and an earlier one that share features, those that share most first.
std::vector<Overlap> find_overlaps(std::span<const Label> labels, std::span<const Label> earlier,
                                   Label ground) {
  std::unordered_map<std::uint64_t, Overlap> pairs;
  for (std::size_t first = 0, end = 0; first < labels.size(); first = end) {
    const Overlap pair{.shared = 0, .group = labels[first], .earlier = earlier[first]};
    while (end < labels.size() && labels[end] == pair.group && earlier[end] == pair.earlier) ++end;
    if (pair.group == ground || pair.earlier == ground_label) continue;
    const auto key = (static_cast<std::uint64_t>(pair.group) << 32U) + pair.earlier;
    pairs.try_emplace(key, pair).first->second.shared += static_cast<Index>(end - first);
  }
  std::vector<Overlap> overlaps;
  overlaps.reserve(pairs.size());
  for (const auto& [key, overlap] : pairs) overlaps.push_back(overlap);
  std::ranges::sort(overlaps, {}, [](const Overlap& overlap) {
    return std::tuple(-overlap.shared, overlap.group, overlap.earlier);
  });
  return overlaps;
}

}  // namespace

void require_valid(const Start& start, Index size, Label ground) {
  require(std::ssize(start.labels) == size, "the start has {} labels, but needs {}",
          start.labels.size(), size);
  const auto lowest = std::ranges::min_element(start.labels);
  require(*lowest >= ground, "label {} of the start is {}; use {} for no group, and more for one",
          lowest - start.labels.begin(), *lowest, ground);
}

std::vector<Label> renumbered(std::span<const Label> labels) {
  return number(labels, ground_label).numbers;
}

std::optional<Partition> starting_partition(Backend& backend, const Start& start, Index size) {
  if (start.labels.empty()) return std::nullopt;
  require_valid(start, size, ground_label);
  const Numbered numbered = number(start.labels, ground_label);
  return Partition{.labels = Buffer<Label>(backend, numbered.numbers),
                   .label_count = static_cast<Label>(numbered.names.size())};
}

Label inherit_labels(std::span<Label> labels, const Start& earlier, Label ground) {
  const Numbered before = number(earlier.labels, ground);
  std::vector<Index> sizes(std::max(std::ranges::max(labels) + 1, 1));
  for (const Label label : labels) {
    if (label != ground) ++sizes[label];
  }

  std::vector<Label> renamed(sizes.size(), ground);
  std::vector<bool> taken(before.names.size());
  for (const auto& [shared, group, old] : find_overlaps(labels, before.numbers, ground)) {
    const auto smaller = static_cast<double>(std::min(sizes[group], before.sizes[old]));
    if (renamed[group] != ground || taken[old]) continue;
    if (static_cast<double>(shared) < least_overlap * smaller) continue;
    renamed[group] = before.names[old];
    taken[old] = true;
  }

  Index next = std::max<Index>(earlier.next_label, std::ranges::max(earlier.labels) + Index{1});
  for (std::size_t group = 0; group < sizes.size(); ++group) {
    if (sizes[group] > 0 && renamed[group] == ground) renamed[group] = static_cast<Label>(next++);
  }
  require(next <= std::numeric_limits<Label>::max(),
          "the start's labels are so large that no new one is left; number them from 0");
  for (Label& label : labels) {
    if (label != ground) label = renamed[label];
  }
  return static_cast<Label>(next);
}

}  // namespace syncline::detail
