#pragma once

#include <memory>
#include <vector>

#include "host/ranks/ranks.hpp"
#include "kernels/buffer.hpp"
#include "kernels/portable.hpp"

namespace syncline::detail {

/// A rank's stretch, if all get as many items.
constexpr Range even_share(Index total, const Seat& seat) {
  return {.begin = total * seat.rank / seat.count, .end = total * (seat.rank + 1) / seat.count};
}

/// Items of which each rank has a stretch, in the ranks' order.
class Split {
 public:
  /// All are this process's.
  explicit Split(Index total) : ranks_(Ranks::alone()), starts_{0, total} {}
  Split(std::shared_ptr<const Ranks> ranks, Index own_count)
      : ranks_(std::move(ranks)), starts_(ranks_->line_up(own_count)) {}

  [[nodiscard]] const Ranks& ranks() const { return *ranks_; }
  [[nodiscard]] bool is_shared() const { return ranks_->count() > 1; }
  [[nodiscard]] Index total() const { return starts_.back(); }
  [[nodiscard]] Range of(int rank) const {
    return {.begin = starts_[rank], .end = starts_[rank + 1]};
  }
  [[nodiscard]] Range own() const { return of(ranks_->rank()); }

  /// Other items, among the same ranks.
  [[nodiscard]] Split of_others(Index own_count) const { return {ranks_, own_count}; }
  /// Some of these, counted from the first of them.
  [[nodiscard]] Split within(Range some) const;
  /// Throws if a rank has none.
  void require_some_for_each(std::string_view items) const;

  /// An array on a back end has room for all items, each of `width` elements. This fills in the
  /// other ranks'.
  template <class T>
  void share(Backend& backend, T* items, Index width = 1) const {
    if (is_shared()) share_bytes(backend, items, width * sizeof(T));
  }
  /// The same for each row of a table.
  template <class T>
  void share_columns(Backend& backend, T* table, Index rows, Index stride) const {
    if (is_shared()) share_table(backend, table, sizeof(T), rows, stride);
  }
  /// Combines the ranks' arrays on their back ends.
  template <class T>
  void reduce(Backend& backend, T* values, Index count, Reduction how) const {
    if (!is_shared()) return;
    std::vector<T> copy(backend.is_host() ? 0 : count);
    if (!copy.empty()) backend.download(copy.data(), values, count * sizeof(T));
    ranks_->reduce(std::span(copy.empty() ? values : copy.data(), count), how);
    if (!copy.empty()) backend.upload(values, copy.data(), count * sizeof(T));
  }

 private:
  void share_bytes(Backend& backend, void* items, std::size_t item_bytes) const;
  void share_table(Backend& backend, void* table, std::size_t item_bytes, std::size_t rows,
                   std::size_t stride) const;

  std::shared_ptr<const Ranks> ranks_;
  std::vector<Index> starts_;
};

}  // namespace syncline::detail
