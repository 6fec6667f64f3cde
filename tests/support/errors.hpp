#pragma once

#include <gmock/gmock.h>

#include <string>

#include "syncline/error.hpp"

namespace syncline::test {

/// Matches a function that throws `Exception` with `text` in its message.
template <class Exception = InvalidInput>
auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(text));
}

}  // namespace syncline::test
