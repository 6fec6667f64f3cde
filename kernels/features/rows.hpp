#pragma once

// Feature vectors, and the kernels that measure and add them.

#include <cstdint>

#include "kernels/dtype.hpp"
#include "kernels/portable.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// Features that interact by f[r][s] = v[r] . v[s] + bias[r] + bias[s], where v is the unit vector
/// less a common centre. That is their cosine less the separation, but in numbers that stay small
/// however much the vectors share. The v are never stored: each use scales the caller's rows anew.
/// In general f[r][s] = f[r][r] - |v[r] - v[s]|^2 / 2, which serves the Euclidean metric too.
///
/// Kernels see a feature as its terms: v, the bias, 1, and its f with itself. The terms of a group
/// are the sum of its members'. A feature with a mass stands for a group, and has their mean.
struct FeatureRows {
  const void* data = nullptr;
  DType dtype = DType::float32;
  Index size = 0;
  Index dimensions = 0;
  Index stride = 0;
  const float* centre = nullptr;
  float* scales = nullptr;
  float* biases = nullptr;
  float* selves = nullptr;               ///< Mass times f[r][r].
  const std::int32_t* masses = nullptr;  ///< If null, all are 1.

  [[nodiscard]] SYNCLINE_HD Index terms() const { return dimensions + 3; }
  [[nodiscard]] SYNCLINE_HD std::int32_t mass(Index r) const {
    return masses != nullptr ? masses[r] : 1;
  }

  /// Calls `use` with the caller's row, as a pointer to its real type.
  template <class Visitor>
  // NOLINTNEXTLINE(modernize-use-nodiscard): the visitor may return nothing.
  SYNCLINE_HD auto visit(Index r, const Visitor& use) const {
    return visit_elements(dtype, data, [&](const auto* all) { return use(all + (r * stride)); });
  }

  template <class T>
  [[nodiscard]] SYNCLINE_HD static float centred(T element, float scale, float middle) {
    return (to_float(element) * scale) - middle;
  }

  /// One of the three terms after v.
  [[nodiscard]] SYNCLINE_HD float extra(Index r, Index k) const {
    if (k == 0) return biases[r];
    return k == 1 ? 1 : selves[r];
  }

  template <class Team>
  SYNCLINE_HD void load(const Team& team, Index r, float* __restrict target) const {
    const float scale = scales[r];
    visit(r, [&](const auto* row) {
      for (Index k = team.lane; k < dimensions; k += Team::size) {
        target[k] = centred(row[k], scale, centre[k]);
      }
    });
    for (Index k = team.lane; k < 3; k += Team::size) target[dimensions + k] = extra(r, k);
  }
};

/// Some features: those that `indices` lists, or if it is null those from `first` on.
struct FeatureList {
  const std::int32_t* indices = nullptr;
  Index first = 0;
  Index size = 0;

  SYNCLINE_HD Index operator[](Index i) const {
    return indices != nullptr ? indices[first + i] : first + i;
  }
};

/// Writes each feature's scale, bias and f with itself. A vector of zeros has the cosine 0 with
/// all.
struct MeasureFeatures {
  /// The range of lengths that float32 can scale.
  static constexpr double shortest = 1e-30;
  static constexpr double longest = 1e30;
  /// And whose squares it can sum, if they are not scaled.
  static constexpr double farthest = 1e12;
  /// Far from the centre, rounding would else make equal vectors repel each other.
  static constexpr double lenience = 2e-6;

  FeatureRows rows;
  Metric metric;
  double separation;
  std::int32_t* first_fault;  ///< Lowered to the first row with another length, or none at all.

  [[nodiscard]] SYNCLINE_HD Index count() const { return rows.size; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index r) const {
    rows.visit(r, [&](const auto* row) { measure(team, r, row); });
  }

  template <class Team, class T>
  SYNCLINE_HD void measure(const Team& team, Index r, const T* row) const {
    const Index count = rows.dimensions;
    const double length = std::sqrt(sum_terms<double>(
        team, count, [&](Index k) { return to_double(row[k]) * to_double(row[k]); }));
    const bool by_angle = metric == Metric::cosine;
    const bool regular = by_angle ? length >= shortest && length <= longest : length <= farthest;
    if (!regular && sum_terms<double>(team, count,
                                      [&](Index k) { return std::fabs(to_double(row[k])); }) != 0) {
      atomic_lower(*first_fault, static_cast<std::int32_t>(r));
      return;
    }
    const double divisor = by_angle ? length : 1;
    const float scale = regular ? static_cast<float>(1 / divisor) : 0;
    const auto spread = sum_terms<float>(team, count, [&](Index k) {
      const float v = FeatureRows::centred(row[k], scale, rows.centre[k]);
      return v * v;
    });
    if (team.lane != 0) return;
    const double self = (regular ? 1 : 0) - separation;
    rows.scales[r] = scale;
    rows.biases[r] = static_cast<float>((self - (spread * (by_angle ? 1 : 1 - lenience))) / 2);
    rows.selves[r] = static_cast<float>(self);
  }
};

/// Each feature's share of its group's support, in float64 from its distance to the group's mean.
/// The rows must be centred and scaled already.
struct ShareSupport {
  FeatureRows rows;
  const Label* labels;
  const double* sums;  ///< A row of terms for each label.
  double self;
  double* shares;

  [[nodiscard]] SYNCLINE_HD Index count() const { return rows.size; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index r) const {
    double share = 0;
    if (labels[r] != ground_label) {
      const double* group = sums + (labels[r] * rows.terms());
      const double members = group[rows.dimensions + 1];
      const float* row = static_cast<const float*>(rows.data) + (r * rows.stride);
      const auto scatter = sum_terms<double>(team, rows.dimensions, [&](Index k) {
        const double offset = (members * row[k]) - group[k];
        return offset * offset;
      });
      share = (((members - 1) * self) - (scatter / members)) / 2;
    }
    if (team.lane == 0) shares[r] = share;
  }
};

/// Positions whose features are added up, and where their weights start.
struct Segment {
  Range positions;
  Index first_weight = 0;
};

/// Adds up the weighted terms of each segment's features, in order.
struct SumFeatures {
  FeatureRows rows;
  FeatureList features;
  const std::int32_t* order;  ///< Of positions in the list. If null, they come as they are.
  const Segment* segments;
  Index segment_count;
  const float* weights;  ///< If null, the masses.
  Index weight_stride;
  double* sums;  ///< A row of terms for each segment.

  [[nodiscard]] SYNCLINE_HD Index count() const { return segment_count * rows.terms(); }

  [[nodiscard]] SYNCLINE_HD Index feature(Index position) const {
    return features[order != nullptr ? order[position] : position];
  }
  [[nodiscard]] SYNCLINE_HD double weight(const Segment& segment, Index r) const {
    if (weights == nullptr) return rows.mass(r);
    return weights[segment.first_weight + (r * weight_stride)];
  }

  SYNCLINE_HD void operator()(Index i) const {
    const Segment segment = segments[i / rows.terms()];
    const Index k = i % rows.terms();
    sums[i] = rows.visit(0, [&](const auto* all) {
      double sum = 0;
      for (Index p = segment.positions.begin; p < segment.positions.end; ++p) {
        const Index r = feature(p);
        sum += weight(segment, r) * (k < rows.dimensions
                                         ? FeatureRows::centred(all[(r * rows.stride) + k],
                                                                rows.scales[r], rows.centre[k])
                                         : rows.extra(r, k - rows.dimensions));
      }
      return sum;
    });
  }
};

}  // namespace syncline::detail
