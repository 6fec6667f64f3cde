#pragma once

// All that the command prints.

#include <chrono>
#include <string>
#include <string_view>

#include "syncline/context.hpp"
#include "syncline/grouping.hpp"
#include "syncline/learning.hpp"
#include "syncline/progress.hpp"

namespace syncline::cli {

void print_error(std::string_view message) noexcept;

void print_line(const std::string& line);

/// As one line.
std::string describe_result(const std::string& input, const std::string& output,
                            const GroupingSummary& result, double seconds, bool json);

void print_learned(const std::string& output, const InteractionModel& model, Index examples,
                   double seconds, bool json);

void print_hardware(const HardwareInfo& hardware, bool json);

/// Shows a long call's progress on standard error if that is a terminal, and wipes it at the end.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// Must not outlive this.
  [[nodiscard]] ProgressCallback callback();

 private:
  std::chrono::steady_clock::time_point due_;
  bool shown_ = false;
};

}  // namespace syncline::cli
