#pragma once

// The sparse interaction, and the kernels that check and measure it.

#include <cstdint>

#include "kernels/grouping/matrix.hpp"
#include "kernels/portable.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// A symmetric matrix by rows, without a diagonal or repeated columns. There may be gaps between
/// the rows. A feature stands for `mass` of the caller's, and any two interact by their weight, if
/// they have one, less the repulsion times both masses.
struct Graph {
  Index size = 0;
  const Index* starts = nullptr;
  const Index* ends = nullptr;
  const std::int32_t* columns = nullptr;
  const float* weights = nullptr;
  const std::int32_t* masses = nullptr;  ///< If null, all are 1.
  double repulsion = 0;
  Index longest_row = 0;  ///< Or more.

  [[nodiscard]] SYNCLINE_HD Range row(Index r) const {
    return {.begin = starts[r], .end = ends[r]};
  }
  [[nodiscard]] SYNCLINE_HD std::int32_t mass(Index r) const {
    return masses != nullptr ? masses[r] : 1;
  }
  /// What a unit of mass anywhere costs feature r.
  [[nodiscard]] SYNCLINE_HD double toll(Index r) const { return repulsion * mass(r); }
  /// The whole interaction at position p of row r.
  [[nodiscard]] SYNCLINE_HD double net(Index r, Index p) const {
    return repulsion == 0 ? weights[p] : weights[p] - (toll(r) * mass(columns[p]));
  }

  SYNCLINE_HD void prefetch_row(Index r) const {
    constexpr Index line = 16;
    const Range entries = row(r);
    for (Index p = entries.begin; p < std::min(entries.end + line - 1, entries.begin + (4 * line));
         p += line) {
      prefetch(columns + std::min(p, entries.end));
      prefetch(weights + std::min(p, entries.end));
    }
  }

  /// The weight between two features, for rows whose columns rise.
  [[nodiscard]] SYNCLINE_HD float find(Index r, Index column) const {
    Range span = row(r);
    if (span.empty()) return 0;
    for (Index length = span.size(); length > 1; length -= length / 2) {
      span.begin += columns[span.begin + (length / 2)] <= column ? length / 2 : 0;
    }
    return columns[span.begin] == column ? weights[span.begin] : 0;
  }
};

/// Counts the weights above the diagonal less those below, leaving out zeros, and notes the first
/// row with one that differs from its mirror image. Checks only those above unless `thorough`.
struct FindSparseAsymmetry {
  Graph graph;
  float tolerance;
  bool thorough;
  std::int32_t* first_row;
  double* surplus;

  [[nodiscard]] SYNCLINE_HD Index count() const { return graph.size; }

  SYNCLINE_HD void operator()(Index r) const {
    const Range entries = graph.row(r);
    int unmatched = 0;
    for (Index p = entries.begin; p < entries.end; ++p) {
      const Index s = graph.columns[p];
      if (s < r && !thorough) {
        unmatched += graph.weights[p] != 0 ? 1 : 0;
        continue;
      }
      const float mirrored = graph.find(s, r);
      unmatched -= mirrored != 0 ? 1 : 0;
      if (mirrored != graph.weights[p] && differs(r, graph.weights[p], mirrored)) {
        atomic_lower(*first_row, static_cast<std::int32_t>(r));
        break;
      }
    }
    surplus[r] = unmatched;
  }

  /// Entries near zero come from cancellation, so they may err as much as the row's attractions.
  [[nodiscard]] SYNCLINE_HD bool differs(Index r, float weight, float mirrored) const {
    const float difference = std::fabs(weight - mirrored);
    if (difference <= tolerance * std::max(std::fabs(weight), std::fabs(mirrored))) return false;
    const Range entries = graph.row(r);
    for (Index p = entries.begin; p < entries.end; ++p) {
      if (difference <= tolerance * graph.weights[p]) return false;
    }
    return true;
  }
};

struct SummarizeGraph {
  Graph graph;
  Index total_mass;
  RowSummary* rows;

  [[nodiscard]] SYNCLINE_HD Index count() const { return graph.size; }

  SYNCLINE_HD void operator()(Index r) const {
    const Range entries = graph.row(r);
    Index strangers = total_mass - graph.mass(r);
    RowSummary summary;
    for (Index p = entries.begin; p < entries.end; ++p) {
      const auto value = static_cast<float>(graph.net(r, p));
      strangers -= graph.mass(graph.columns[p]);
      summary.strength += std::fabs(value);
      summary.attraction += std::max(value, 0.0F);
      summary.peak = std::max(summary.peak, value);
    }
    summary.strength += static_cast<float>(graph.toll(r) * static_cast<double>(strangers));
    rows[r] = summary;
  }
};

/// Adds each feature's mass to its label's.
struct WeighLabels {
  static constexpr Index run_length = 32;

  Graph graph;
  const Label* labels;
  std::int32_t* label_masses;

  [[nodiscard]] SYNCLINE_HD Index count() const { return ceil_div(graph.size, run_length); }

  /// Neighbours mostly share a label, and then they share an atomic addition too.
  SYNCLINE_HD void operator()(Index run) const {
    const Index end = std::min(graph.size, (run + 1) * run_length);
    std::int32_t mass = 0;
    for (Index r = run * run_length; r < end; ++r) {
      mass += graph.mass(r);
      if (r + 1 < end && labels[r + 1] == labels[r]) continue;
      if (labels[r] != ground_label) atomic_add(label_masses[labels[r]], mass);
      mass = 0;
    }
  }
};

/// A partition of a graph's features.
struct GraphGroups {
  Label* labels;
  std::int32_t* label_masses;  ///< Null where there is no repulsion.

  /// What the uniform repulsion takes from the support of feature r in a label.
  [[nodiscard]] SYNCLINE_HD double toll(const Graph& graph, Index r, Label label) const {
    if (label_masses == nullptr) return 0;
    return graph.toll(r) * (label_masses[label] - (label == labels[r] ? graph.mass(r) : 0));
  }
};

/// Half of each feature's sum of f over its group.
struct MeasureGraphSupport {
  Graph graph;
  GraphGroups groups;
  double* half_support;
  double* grounded;  ///< 1 if the feature is in the ground.

  [[nodiscard]] SYNCLINE_HD Index count() const { return graph.size; }

  SYNCLINE_HD void operator()(Index r) const {
    const Label own = groups.labels[r];
    const Range entries = graph.row(r);
    double sum = 0;
    for (Index p = entries.begin; p < entries.end; ++p) {
      sum += blend(groups.labels[graph.columns[p]] == own, graph.weights[p], 0);
    }
    half_support[r] = own == ground_label ? 0 : 0.5 * (sum - groups.toll(graph, r, own));
    grounded[r] = own == ground_label ? 1 : 0;
  }
};

}  // namespace syncline::detail
