#pragma once

// Giving up the GIL and taking it. When Python ends, it unwinds each daemon thread that asks for
// the GIL, which in a destructor would abort the process. Here such a thread waits for the end
// instead.

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace syncline::python {

template <class Work>
auto unless_python_ends(const Work& work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    for (;;) pause();
  }
}

class Unlock {
 public:
  Unlock() : state_(PyEval_SaveThread()) {}
  Unlock(const Unlock&) = delete;
  Unlock& operator=(const Unlock&) = delete;
  ~Unlock() {
    unless_python_ends([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

class Lock {
 public:
  Lock() : state_(unless_python_ends(PyGILState_Ensure)) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

template <class Work>
auto unlocked(const Work& work) {
  const Unlock unlock;
  return work();
}

template <class Work>
auto locked(const Work& work) {
  const Lock lock;
  return unless_python_ends(work);
}

}  // namespace syncline::python
