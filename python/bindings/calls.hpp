#pragma once

// What long calls share: they run without the GIL, report progress, and stop on Ctrl-C.

#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

#include "python/bindings/gil.hpp"
#include "syncline/progress.hpp"

namespace syncline::python {

namespace nb = nanobind;

/// Follows one call. Make it and end it with the GIL.
class Watcher {
 public:
  /// `progress` is None, a bool that asks for a line on standard error, or a function.
  explicit Watcher(nb::handle progress = nb::none());
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  [[nodiscard]] ProgressCallback callback() {
    return [this](const Progress& progress) { return tell(progress); };
  }

  /// Throws what the function or a signal's handler raises.
  bool tell(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  bool tell_python(const Progress& progress);

  nb::object function_;
  bool shows_line_ = false;
  std::size_t line_width_ = 0;
  Clock::time_point due_;
};

/// Guards an object with a state, which another thread or a progress function could reach during a
/// call. The GIL guards this in turn.
class Turns {
 public:
  /// For the object's options. It reports to the call that is running.
  [[nodiscard]] ProgressCallback callback() {
    return [this](const Progress& progress) { return watcher_->tell(progress); };
  }

  /// Runs `work` without the GIL. Throws if another call is running.
  template <class Work>
  auto change(nb::handle progress, const Work& work) {
    Watcher watcher(progress);
    const Turn turn(*this, watcher);
    return unlocked(work);
  }

  /// The same, but a progress function may do it during its call.
  template <class Work>
  auto read(const Work& work) {
    const bool is_between_steps = watcher_ != nullptr && thread_ == std::this_thread::get_id();
    return is_between_steps ? work() : change(nb::none(), work);
  }

 private:
  class Turn {
   public:
    Turn(Turns& turns, Watcher& watcher);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { turns_->watcher_ = nullptr; }

   private:
    Turns* turns_;
  };

  Watcher* watcher_ = nullptr;
  std::thread::id thread_;
};

}  // namespace syncline::python
