#include "kernels/cpu/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <exception>

namespace syncline::detail {
namespace {

// In seconds. Waking a thread takes less than this, and a scheduler's time slice more.
constexpr double least_stall = 1e-3;
constexpr double calm_that_forgives = 0.03;
constexpr double longest_pause = 0.3;

}  // namespace

Threads::Threads(int count) : count_(count > 0 ? count : omp_get_max_threads()) {
  // After a fork, GNU OpenMP would wait for ever for the threads that the child has not inherited.
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

void Threads::for_ranges(Index total, Index grain, const std::function<void(Range)>& work) const {
  const Index pieces = ceil_div(total, grain);
  const auto do_piece = [&](Index piece) {
    work({.begin = piece * grain, .end = std::min(total, (piece + 1) * grain)});
  };
  Index first = 0;
  while (first < pieces && (first + 1 == pieces || count_ == 1 || omp_get_wtime() < alone_until_))
    do_piece(first++);
  if (first == pieces) return;

  std::exception_ptr failure;
  const double start = omp_get_wtime();
  double busy = 0;
#pragma omp parallel num_threads(count_) reduction(+ : busy)
  {
    const double arrival = omp_get_wtime();
#pragma omp for schedule(dynamic) nowait
    for (Index piece = first; piece < pieces; ++piece) {
      try {
        do_piece(piece);
      } catch (...) {
#pragma omp critical(syncline_failure)
        failure = std::current_exception();
      }
    }
    busy += omp_get_wtime() - arrival;
  }
  if (failure) std::rethrow_exception(failure);
  const double end = omp_get_wtime();
  if (const double stall = end - start - busy; stall > least_stall) {
    pause_ = std::min(longest_pause,
                      stall + (start < alone_until_ + calm_that_forgives ? 3 * pause_ : 0));
    alone_until_ = end + pause_;
  }
}

}  // namespace syncline::detail
