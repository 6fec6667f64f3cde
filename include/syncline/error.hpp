#pragma once

#include <stdexcept>

#include "syncline/export.hpp"

namespace syncline {

/// The base of Syncline's exceptions. A context stays usable after any of them.
class SYNCLINE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument or a file that cannot be used. The message names it and the cause.
class SYNCLINE_API InvalidInput : public Error {
 public:
  using Error::Error;
};

/// The job needs more memory than the host or the device has free.
class SYNCLINE_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The requested device is missing, or a call to it failed.
class SYNCLINE_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// A progress callback asked to stop.
class SYNCLINE_API Cancelled : public Error {
 public:
  using Error::Error;
};

}  // namespace syncline
