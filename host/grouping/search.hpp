#pragma once

#include <utility>

#include "host/core/check.hpp"
#include "kernels/random.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// Whether `value` exceeds `other` by more than the rounding of float64 sums.
constexpr bool exceeds(double value, double other) {
  return value > other + (1e-13 * (other < 0 ? -other : other));
}

/// What the stages of one grouping share: its options, random numbers and progress.
class Search {
 public:
  explicit Search(GroupingOptions options) : options_(std::move(options)) {}

  [[nodiscard]] const GroupingOptions& options() const { return options_; }
  [[nodiscard]] Effort effort() const { return options_.effort; }
  RandomStream random() { return {.seed = options_.seed, .stream = streams_++}; }
  /// How many have been handed out, for a checkpoint.
  [[nodiscard]] std::uint32_t& streams() { return streams_; }

  /// Counts a round of work outside the dynamics. Throws if the caller cancels.
  void report_round(std::string_view stage = "finishing") {
    report(options_.progress, stage, rounds_++);
  }

  /// The options for grouping a sample or a coarser form, whose features are not the caller's.
  GroupingOptions reduced_options() {
    return {.method = options_.method,
            .effort = options_.effort,
            .labels = options_.labels,
            .finish = options_.finish,
            .max_steps = options_.max_steps,
            .seed = random().at(0).bits(),
            .kuramoto = options_.kuramoto,
            .clm = {.cooling = options_.clm.cooling},
            .progress = options_.progress};
  }

 private:
  GroupingOptions options_;
  std::uint32_t streams_ = 0;
  int rounds_ = 0;
};

}  // namespace syncline::detail
