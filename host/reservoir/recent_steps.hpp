#pragma once

#include "host/io/npz.hpp"
#include "host/reservoir/series.hpp"

namespace syncline::detail {

/// The last steps that a network has learned online, in the caller's units.
struct RecentSteps {
  Matrix inputs = Matrix();
  Matrix targets = Matrix();
  bool is_new = false;  ///< Whether some came after the starting readout was fitted.
  Index end_age = 0;
  Index starts = 0;  ///< How often learning began at rest.

  /// Keeps at least the last `count`, and at most twice as many. Unless the series follows at this
  /// age, the earlier ones go.
  void add(const Algebra& algebra, const Series& series, Index age, Index count);

  void write(io::NpzWriter& archive) const;
  static RecentSteps read(const io::NpzReader& archive, const StateShape& shape);
};

}  // namespace syncline::detail
