#include "host/image/regions.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "host/grouping/label_order.hpp"

namespace syncline::detail {
namespace {

/// Pixels of one label side by side. There are far fewer of these than pixels.
struct Run {
  int y;
  int begin;
  int end;
  Label label;
};

std::vector<Run> find_runs(const Plane<Label>& labels) {
  std::vector<Run> runs;
  for (int y = 0; y < labels.extent.height; ++y) {
    const Label* row = &labels.at(y, 0);
    for (int begin = 0, end = 0; begin < labels.extent.width; begin = end) {
      while (end < labels.extent.width && row[end] == row[begin]) ++end;
      runs.push_back({.y = y, .begin = begin, .end = end, .label = row[begin]});
    }
  }
  return runs;
}

/// Calls `use(a, b, length)` for every two runs that touch and are not ground.
template <class Use>
void for_each_contact(const std::vector<Run>& runs, const Use& use) {
  const auto touch = [&](int a, int b, int length) {
    if (runs[a].label != ground_label && runs[b].label != ground_label) use(a, b, length);
  };
  int above = 0;
  for (int i = 0; i < std::ssize(runs); ++i) {
    const Run& run = runs[i];
    if (run.begin > 0) touch(i - 1, i, 1);
    // The runs of a row cover it, so `above` keeps pace one row up.
    while (runs[above].y == run.y - 1 && runs[above].begin < run.end) {
      touch(above, i, std::min(runs[above].end, run.end) - std::max(runs[above].begin, run.begin));
      if (runs[above].end > run.end) break;
      ++above;
    }
  }
}

/// Disjoint sets of runs, each named by its first run.
class Regions {
 public:
  explicit Regions(const std::vector<Run>& runs) {
    for (const Run& run : runs) {
      parents_.push_back(static_cast<int>(parents_.size()));
      areas_.push_back(run.end - run.begin);
    }
  }

  int of(int run) {
    while (parents_[run] != run) run = parents_[run] = parents_[parents_[run]];
    return run;
  }

  Index area(int run) { return areas_[of(run)]; }

  void join(int a, int b) {
    const auto [first, second] = std::minmax({of(a), of(b)});
    if (first == second) return;
    parents_[second] = first;
    areas_[first] += areas_[second];
  }

 private:
  std::vector<int> parents_;
  std::vector<Index> areas_;
};

/// Joins each small region to its best neighbour. Returns whether there was any.
bool absorb_small(const std::vector<Run>& runs, Regions& regions, Index least_area) {
  std::map<int, std::map<int, Index>> borders;
  for_each_contact(runs, [&](int a, int b, int length) {
    a = regions.of(a);
    b = regions.of(b);
    if (a != b && regions.area(a) < least_area) borders[a][b] += length;
    if (a != b && regions.area(b) < least_area) borders[b][a] += length;
  });
  for (const auto& [small, neighbors] : borders) {
    // It may have grown meanwhile, and must then not tie two large regions together.
    if (regions.area(small) >= least_area) continue;
    regions.join(
        small,
        std::ranges::max_element(neighbors, {}, &std::pair<const int, Index>::second)->first);
  }
  return !borders.empty();
}

}  // namespace

int label_regions(const Plane<Label>& labels, Index least_area) {
  const std::vector<Run> runs = find_runs(labels);
  Regions regions(runs);
  for_each_contact(runs, [&](int a, int b, int /*length*/) {
    if (runs[a].label == runs[b].label) regions.join(a, b);
  });
  while (absorb_small(runs, regions, least_area)) {
  }

  std::vector<Label> numbers(runs.size());
  std::vector<Index> areas;
  for (int i = 0; i < std::ssize(runs); ++i) {
    if (regions.of(i) != i || runs[i].label == ground_label) continue;
    numbers[i] = static_cast<Label>(areas.size());
    areas.push_back(regions.area(i));
  }
  const std::vector<Label> ranks = rank_by_size(areas);
  for (int i = 0; i < std::ssize(runs); ++i) {
    const Run& run = runs[i];
    const Label label = run.label == ground_label ? 0 : 1 + ranks[numbers[regions.of(i)]];
    std::fill_n(&labels.at(run.y, run.begin), run.end - run.begin, label);
  }
  return static_cast<int>(areas.size());
}

int label_groups(const Plane<Label>& labels) {
  const std::span all(labels.data, labels.extent.area());
  const int groups = order_by_size(all, std::ranges::max(all) + 1);
  for (Label& label : all) ++label;
  return groups;
}

}  // namespace syncline::detail
