#pragma once

// Labels on a back end, and the helpers that every grouping driver uses on them.

#include <array>
#include <cstddef>
#include <cstdint>

#include "host/ranks/split.hpp"
#include "kernels/buffer.hpp"
#include "kernels/grouping/members.hpp"

namespace syncline::detail {

/// A label below `label_count`, or `ground_label`, for each feature.
struct Partition {
  Buffer<Label> labels;
  Label label_count = 0;

  [[nodiscard]] Partition clone() const {
    return {.labels = labels.clone(), .label_count = label_count};
  }
};

/// Each of `size` features in a group of its own.
Partition singletons(Backend& backend, Index size);

/// Merges the labels of `partition` as `merged` groups them.
void regroup(Backend& backend, Partition& partition, const Partition& merged);

/// Labels each feature outside the ground with the number of its root among the marked ones.
void number_parts(Backend& backend, const std::int32_t* roots, const Buffer<std::int32_t>& is_root,
                  Partition& partition);

/// Numbers the labels that have members without gaps, in their order. Other ranks may have some.
void close_gaps(Backend& backend, Partition& partition, const Split& features = Split(0));

/// This rank's stretch of the labels.
Partition own_part(Backend& backend, std::span<const Label> labels, Label label_count,
                   const Split& features);

/// The stride of a table with a row for each label. It has room for whole vectors, and is never
/// the power of two that would map all of a column to one cache set.
constexpr Index table_stride(Index features) { return round_up(features, 32) + 16; }

/// Sorts features by label.
class LabelSorter {
 public:
  LabelSorter(Backend& backend, Index features)
      : backend_(&backend),
        sorted_(backend, features),
        order_(backend, features),
        empty_labels_(backend, 1) {}

  /// The result lasts until the next call.
  Members sort(const Label* labels, Label label_count);
  Members sort(const Partition& partition) {
    return sort(partition.labels.data(), partition.label_count);
  }

 private:
  Backend* backend_;
  Buffer<Label> sorted_;
  Buffer<std::int32_t> order_;
  Buffer<std::int32_t> starts_;
  Buffer<std::int32_t> empty_labels_;
};

/// `Count` numbers per feature that a kernel writes and the host wants the sums of.
template <std::size_t Count>
class Census {
 public:
  Census(Backend& backend, Index features)
      : backend_(&backend), features_(features), values_(backend, features * Index{Count}) {}

  [[nodiscard]] double* column(Index i) const { return values_.data() + (i * features_); }

  [[nodiscard]] std::array<double, Count> totals() const {
    std::array<double, Count> sums{};
    backend_->sum(values_.data(), features_, sums);
    return sums;
  }
  /// Where each rank has a part of the sums.
  [[nodiscard]] std::array<double, Count> totals(const Ranks& ranks) const {
    std::array<double, Count> sums = totals();
    ranks.reduce(std::span<double>(sums), Reduction::sum);
    return sums;
  }

 private:
  Backend* backend_;
  Index features_;
  Buffer<double> values_;
};

}  // namespace syncline::detail
