#pragma once

// What every subcommand does around its work.

#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <new>
#include <stdexcept>

#include "host/cli/interrupt.hpp"
#include "host/io/files.hpp"
#include "syncline/context.hpp"
#include "syncline/error.hpp"

namespace syncline::cli {

enum ExitCode : std::uint8_t { success = 0, failure = 1, bad_usage = 2 };

/// A command line that makes no sense, whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline Context open_context(const ContextOptions& options) {
  try {
    return Context(options);
  } catch (const InvalidInput& error) {
    throw UsageError(error.what());
  }
}

/// Does `work`, and puts the file's name before the message of any error.
template <class Work>
auto concerning(const io::Path& file, const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw Error(fmt::format("{}: out of memory", file.string()));
  } catch (const std::exception& error) {
    throw Error(fmt::format("{}: {}", file.string(), error.what()));
  }
}

/// Writes a file, and lets Ctrl-C wait until it is whole.
template <class Write>
void write_output(const io::Path& file, const Write& work) {
  const Uninterrupted guard;
  concerning(file, work);
}

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace syncline::cli
