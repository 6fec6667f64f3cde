#pragma once

// The part of cooperative groups that Syncline uses. The names are CUDA's.

#include <cuda_runtime.h>

namespace cooperative_groups {

struct grid_group {
  void sync() const { emulated::wait_for_grid(); }
};

inline grid_group this_grid() { return {}; }

}  // namespace cooperative_groups
