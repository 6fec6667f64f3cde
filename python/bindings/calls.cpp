#include "python/bindings/calls.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "python/bindings/options.hpp"
#include "syncline/error.hpp"

namespace syncline::python {
namespace {

// Taking the GIL can mean waiting 5 ms for another thread, so it is not done in every step.
constexpr std::chrono::milliseconds interval(100);

/// Python runs signals' handlers on this one alone.
bool is_main_thread() { return gettid() == getpid(); }

}  // namespace

Watcher::Watcher(nb::handle progress) : due_(Clock::now() + interval) {
  if (PyCallable_Check(progress.ptr()) != 0) {
    function_ = nb::borrow(progress);
  } else if (!progress.is_none() && !nb::try_cast(progress, shows_line_)) {
    refuse("progress", progress, "True, False or a function of the stage and the step");
  }
}

Watcher::~Watcher() {
  if (line_width_ > 0) PySys_WriteStderr("\r%*s\r", static_cast<int>(line_width_), "");
}

bool Watcher::tell(const Progress& progress) {
  const bool is_due = Clock::now() >= due_;
  if (is_due) due_ = Clock::now() + interval;
  if (!function_.is_valid() && !(is_due && (shows_line_ || is_main_thread()))) return true;
  return locked([&] { return tell_python(progress); });
}

bool Watcher::tell_python(const Progress& progress) {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  if (shows_line_) {
    const std::string line = fmt::format("{}: step {}", progress.stage, progress.step);
    line_width_ = std::max(line_width_, line.size());
    PySys_WriteStderr("\r%-*s", static_cast<int>(line_width_), line.c_str());
  }
  if (!function_.is_valid()) return true;
  const nb::object answer =
      function_(nb::str(progress.stage.data(), progress.stage.size()), progress.step);
  return answer.is_none() || static_cast<bool>(nb::bool_(answer));
}

Turns::Turn::Turn(Turns& turns, Watcher& watcher) : turns_(&turns) {
  if (turns.watcher_ != nullptr) throw Error("the object is in use by another call");
  turns.watcher_ = &watcher;
  turns.thread_ = std::this_thread::get_id();
}

}  // namespace syncline::python
