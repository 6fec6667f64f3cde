#pragma once

#include <functional>

#include "kernels/portable.hpp"

namespace syncline::detail {

/// A context's CPU threads.
class Threads {
 public:
  /// 0 takes OpenMP's default.
  explicit Threads(int count);

  [[nodiscard]] int count() const { return count_; }

  /// Cuts [0, total) into pieces of `grain` and hands each to some thread. Rethrows what `work`
  /// throws.
  void for_ranges(Index total, Index grain, const std::function<void(Range)>& work) const;

 private:
  int count_;
  // On a busy machine, each loop would wait a time slice for a thread that has no core. So after a
  // loop that took longer than on one thread, the caller works alone for a while.
  mutable double alone_until_ = 0;
  mutable double pause_ = 0;
};

}  // namespace syncline::detail
