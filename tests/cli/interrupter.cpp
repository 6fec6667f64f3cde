// Preloaded into the command, this presses Ctrl-C while the draft of an output is open.

#include <csignal>

#include "syncline/export.hpp"

extern "C" SYNCLINE_API int fsync(int /*file*/) { return std::raise(SIGINT); }
