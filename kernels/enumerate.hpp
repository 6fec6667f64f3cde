#pragma once

#include <cstdint>

#include "kernels/portable.hpp"

namespace syncline::detail {

/// Writes 0, 1, 2 and so on.
struct Enumerate {
  Index size;
  std::int32_t* values;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }
  SYNCLINE_HD void operator()(Index i) const { values[i] = static_cast<std::int32_t>(i); }
};

}  // namespace syncline::detail
