#pragma once

#include <functional>
#include <string_view>

namespace syncline {

/// Where a long call stands.
struct Progress {
  std::string_view stage;  ///< What is running, such as "oscillators" or "finishing".
  int step = 0;            ///< Steps done in this stage.
};

/// Runs on the calling thread between steps. Returning false makes the call throw `Cancelled`.
using ProgressCallback = std::function<bool(const Progress&)>;

}  // namespace syncline
