#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "host/ranks/transport.hpp"

namespace syncline::detail {

/// The processes that do a job together. All make the same calls in the same order, within
/// `together`. For a process that is alone, they cost nothing.
///
/// Each exchange begins by asking whether a rank has failed, and one that has goes straight there.
/// So all throw, and none waits for ever.
class Ranks {
 public:
  Ranks() = default;
  /// From the Fortran handle of an MPI communicator.
  explicit Ranks(int communicator);
  static const std::shared_ptr<const Ranks>& alone();

  [[nodiscard]] const Seat& seat() const { return seat_; }
  [[nodiscard]] int rank() const { return seat_.rank; }
  [[nodiscard]] int count() const { return seat_.count; }
  [[nodiscard]] bool is_first() const { return rank() == 0; }

  /// If `work` throws on any rank, this does on all. It must not be nested.
  void together(const std::function<void()>& work) const;
  /// Waits for the others.
  void meet() const { check_in(0); }

  template <Element T>
  void reduce(std::span<T> values, Reduction how) const {
    if (check_in(1 + (4 * std::ssize(values))))
      transport_->reduce(values.data(), std::ssize(values), dtype_of<T>(), how);
  }
  template <Element T>
  [[nodiscard]] T reduced(T value, Reduction how = Reduction::sum) const {
    reduce(std::span(&value, 1), how);
    return value;
  }

  // These two are as a `Transport`'s.
  void gather(void* items, std::size_t item_bytes, std::span<const Index> starts) const;
  void pass(std::span<const std::byte> sent, int to, std::span<std::byte> received, int from) const;

  /// Where each rank's items begin if all are lined up, and where the last end.
  [[nodiscard]] std::vector<Index> line_up(Index own_count) const;

  /// The items of all ranks, in their order.
  template <class T>
  [[nodiscard]] std::vector<T> join(std::vector<T> own) const {
    if (count() == 1) return own;
    const std::vector<Index> starts = line_up(std::ssize(own));
    std::vector<T> all(starts.back());
    std::ranges::copy(own, all.begin() + starts[rank()]);
    gather(all.data(), sizeof(T), starts);
    return all;
  }

  /// Whether all have the same bytes, by their hash.
  [[nodiscard]] bool agree_on(std::string_view bytes) const;
  /// This rank's part of the cores that it and others on its machine may use.
  [[nodiscard]] int own_cores() const;

 private:
  struct Failure;

  /// Returns whether there are others. Theirs must have the same signature.
  bool check_in(Index signature) const;  // NOLINT(modernize-use-nodiscard)
  /// Returns the lowest rank that has failed, if any, and leaves its failure.
  int exchange(Index signature, bool has_failed, Failure& failure) const;

  std::unique_ptr<Transport> transport_;
  Seat seat_;
  mutable bool all_know_ = false;  ///< Of the exception that is under way.
};

}  // namespace syncline::detail
