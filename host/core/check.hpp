#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "syncline/error.hpp"
#include "syncline/progress.hpp"

namespace syncline::detail {

/// The part of `reject` that is not a template, so that it is compiled once and kept out of line.
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_invalid_input(fmt::string_view message,
                                                                       fmt::format_args arguments) {
  throw InvalidInput(fmt::vformat(message, arguments));
}

/// Throws `InvalidInput` with the formatted message.
template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> message, Args&&... args) {
  throw_invalid_input(message, fmt::make_format_args(args...));
}

/// Throws `InvalidInput` with the formatted message unless `condition` holds.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) reject(message, std::forward<Args>(args)...);
}

/// Tells the caller's callback, if there is one, and throws `Cancelled` if it says so.
inline void report(const ProgressCallback& callback, std::string_view stage, int step) {
  if (callback && !callback({.stage = stage, .step = step})) {
    throw Cancelled(fmt::format("cancelled at step {} of the {}", step, stage));
  }
}

}  // namespace syncline::detail
