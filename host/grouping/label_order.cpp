#include "host/grouping/label_order.hpp"

#include <algorithm>
#include <numeric>

namespace syncline::detail {

std::vector<Label> rank_by_size(std::span<const Index> sizes) {
  std::vector<Label> largest_first(sizes.size());
  std::ranges::iota(largest_first, 0);
  std::ranges::stable_sort(largest_first, [&](Label a, Label b) { return sizes[a] > sizes[b]; });
  std::vector<Label> ranks(sizes.size());
  for (Label rank = 0; rank < std::ssize(sizes); ++rank) ranks[largest_first[rank]] = rank;
  return ranks;
}

int order_by_size(std::span<Label> labels, Label label_count) {
  std::vector<Label> by_appearance(label_count, ground_label);
  std::vector<Index> sizes;
  for (Label& label : labels) {
    if (label == ground_label) continue;
    if (by_appearance[label] == ground_label) {
      by_appearance[label] = static_cast<Label>(sizes.size());
      sizes.push_back(0);
    }
    label = by_appearance[label];
    ++sizes[label];
  }
  const std::vector<Label> ranks = rank_by_size(sizes);
  for (Label& label : labels) {
    if (label != ground_label) label = ranks[label];
  }
  return static_cast<int>(sizes.size());
}

}  // namespace syncline::detail
