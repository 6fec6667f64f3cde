#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "syncline/grouping.hpp"

namespace syncline::detail {

/// Throws an error that names the first option that is out of range.
void require_valid(const GroupingOptions& options);

/// All options that bear on the result, as text.
std::string describe(const GroupingOptions& options);

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace syncline::detail
