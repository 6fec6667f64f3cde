#pragma once

// The kernels that merge and split whole groups.

#include <cstdint>

#include "kernels/grouping/matrix.hpp"
#include "kernels/grouping/members.hpp"
#include "kernels/grouping/moves.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {

/// Writes the interaction of the labels: the sum of f between the members of each two.
struct ContractGroups {
  Members members;
  SupportTable table;
  Range features;  ///< Those of the table.
  float* contracted;
  Index stride;

  [[nodiscard]] SYNCLINE_HD Index count() const { return members.label_count * stride; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index entry) const {
    const Index a = entry / stride;
    const Index b = entry % stride;
    double sum = 0;
    if (b < members.label_count && a != b && !members.of(a).empty() && !members.of(b).empty()) {
      const Range positions = members.of(b, features);
      for (Index p = positions.begin + team.lane; p < positions.end; p += Team::size) {
        sum += table.at(a, members.order[p]);
      }
      sum = team_sum(team, sum);
    }
    if (team.lane == 0) contracted[entry] = static_cast<float>(sum);
  }
};

/// Replaces each label by its entry in `renamed`.
struct RenameLabels {
  Index size;
  const Label* renamed;
  Label* labels;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    if (labels[r] != ground_label) labels[r] = renamed[labels[r]];
  }
};

/// Sets `used` to 1 for each label that has members.
struct MarkUsedLabels {
  Index size;
  const Label* labels;
  std::int32_t* used;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    const Label label = labels[r];
    if (label != ground_label && atomic_read(used[label]) == 0) atomic_write(used[label], 1);
  }
};

/// Takes the features that nothing attracts out of their groups. They are best off alone, and
/// as ground they need no row of the table.
struct SetLonersAside {
  Index size;
  const RowSummary* rows;
  Label* labels;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    if (rows[r].attraction == 0) labels[r] = ground_label;
  }
};

/// One round of finding the parts of groups that attraction connects: each part hooks onto a part
/// with a lower root that attracts one of its features.
struct HookParts {
  DenseMatrix matrix;
  Members members;
  const Label* labels;
  const std::int32_t* roots;
  std::int32_t* parents;
  double* hooked;  ///< 1 if the feature has found such a part.
  double* apart;   ///< 1 if it is not in the part of its group's first member.

  [[nodiscard]] SYNCLINE_HD Index count() const { return matrix.size; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index r) const {
    const Range positions = labels[r] == ground_label ? Range{} : members.of(labels[r]);
    const std::int32_t root = roots[r];
    std::int32_t lowest = root;
    const bool is_apart = !positions.empty() && root != members.order[positions.begin];
    if (is_apart) {
      matrix.visit([&](const auto* entries) {
        lowest = find_lower_root(team, entries + (r * matrix.stride),
                                 members.of(labels[r], matrix.columns), root);
      });
    }
    if (team.lane != 0) return;
    if (lowest < root) atomic_lower(parents[root], lowest);
    hooked[r] = lowest < root ? 1 : 0;
    apart[r] = is_apart ? 1 : 0;
  }

  /// A root below `root` among the members that attract the row's feature, or else `root`.
  template <class Team, class T>
  SYNCLINE_HD std::int32_t find_lower_root(const Team& team, const T* row, Range positions,
                                           std::int32_t root) const {
    for (Index first = positions.begin; first < positions.end; first += Team::size) {
      std::int32_t found = root;
      if (const Index p = first + team.lane; p < positions.end) {
        const Index s = members.order[p];
        if (to_float(row[s]) > 0) found = roots[s];
      }
      found = team_min(team, found);
      if (found < root) return found;
    }
    return root;
  }
};

/// Follows the hooks to each feature's new root, and marks the roots of the parts.
struct FindRoots {
  Index size;
  const Label* labels;
  const std::int32_t* parents;
  std::int32_t* roots;
  std::int32_t* is_root;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    std::int32_t root = roots[r];
    while (parents[root] != root) root = parents[root];
    roots[r] = root;
    is_root[r] = root == r && labels[r] != ground_label ? 1 : 0;
  }
};

/// Labels each feature with the number of its part.
struct NumberParts {
  Index size;
  const std::int32_t* roots;
  const std::int32_t* roots_so_far;
  Label* labels;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    if (labels[r] != ground_label) labels[r] = roots_so_far[roots[r]] - 1;
  }
};

/// Cuts each group a in two: label 2a for a random member and those it attracts, 2a + 1 for the
/// rest.
struct CutGroups {
  DenseMatrix matrix;
  Members members;
  RandomStream random;
  Label* labels;
  double* cut_off;  ///< For each of the matrix's columns, 1 if it is among the rest.

  [[nodiscard]] SYNCLINE_HD Index count() const { return matrix.columns.size(); }

  SYNCLINE_HD void operator()(Index i) const {
    const Index r = matrix.columns.begin + i;
    const Label label = labels[r];
    cut_off[i] = 0;
    if (label == ground_label) return;
    const Index pivot = members.pick_member(label, random);
    const bool stays = pivot == r || matrix.at(pivot, r) > 0;
    labels[r] = (2 * label) + (stays ? 0 : 1);
    cut_off[i] = stays ? 0 : 1;
  }
};

}  // namespace syncline::detail
