#include "host/cli/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace syncline::cli {
namespace {

// Any thread may get a signal. Each side sets its own variable before it reads the other's, so at
// least one of them sees both.
std::atomic<int> writers = 0;
std::atomic<int> received = 0;

/// Dies of the signal, so that a shell's loop stops too.
void die(int signal) {
  if (signal != SIGPIPE && isatty(STDERR_FILENO) != 0) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, "\n", 1);
  }
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  // A container's first process outlives its own signals.
  _exit(128 + signal);
}

void on_signal(int signal) {
  received = signal;
  if (writers == 0) die(signal);
}

/// After an interrupt, the last writer to stop ends the command, and the others wait for that.
void stop_writing() {
  const bool is_last = --writers == 0;
  if (const int signal = received; signal != 0 && is_last) die(signal);
  while (received != 0) pause();
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // nohup, and a shell's background jobs, ignore some on purpose.
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

Uninterrupted::Uninterrupted() {
  ++writers;
  if (received != 0) stop_writing();
}

Uninterrupted::~Uninterrupted() { stop_writing(); }

}  // namespace syncline::cli
