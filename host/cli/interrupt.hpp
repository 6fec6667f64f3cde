#pragma once

// Ctrl-C, a hang-up and a request to terminate end the command at once, but never within a write.

namespace syncline::cli {

void catch_interrupts();

/// While one exists, an interrupt waits.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

}  // namespace syncline::cli
