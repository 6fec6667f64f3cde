#pragma once

// Searches among points on the host, by a k-d tree.

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/cpu/threads.hpp"

namespace syncline::detail {

struct Points {
  Index dimensions = 1;
  std::vector<double> coordinates;

  [[nodiscard]] Index size() const { return std::ssize(coordinates) / dimensions; }
  [[nodiscard]] const double* operator[](Index i) const { return &coordinates[i * dimensions]; }
};

/// Copies a matrix's rows. Throws, naming `what`, unless it has some and all are finite.
Points read_points(const MatrixView& rows, std::string_view what);

/// For each point `count` indices: its own, those of the nearest others in order, and then -1.
std::vector<std::int32_t> find_nearest(const Threads& threads, const Points& points, int count);

/// Calls `use(a, b)` for every two points a < b that are less than `reach` apart.
void for_each_near_pair(const Points& points, double reach,
                        const std::function<void(Index, Index)>& use);

}  // namespace syncline::detail
