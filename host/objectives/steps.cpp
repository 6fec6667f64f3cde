#include "host/objectives/steps.hpp"

#include <algorithm>
#include <cmath>

#include "host/algebra/table.hpp"
#include "host/core/check.hpp"
#include "host/motion/primitive.hpp"

namespace syncline::detail {
namespace {

void check(const Demonstration& shown, Index axes) {
  require(shown.orientations.columns == 0, "it has orientations, but a cost takes positions alone");
  require(!shown.times.empty(), "there are no times");
  require_filled(shown.positions, "the table of positions");
  require(shown.positions.columns == axes, "the positions have {} columns, but need {}",
          shown.positions.columns, axes);
  require(shown.positions.rows == std::ssize(shown.times),
          "there are {} times, but {} rows of positions", shown.times.size(), shown.positions.rows);
  require_times(shown.times);
  require(shown.times.size() == 1 || shown.times.back() > shown.times.front(),
          "all times are {}; if they were rounded to float32, keep them in float64",
          shown.times.front());
}

double squared_distance(const Matrix& positions, Index a, Index b) {
  double sum = 0;
  for (Index c = 0; c < positions.columns; ++c) {
    const double gap = positions(a, c) - positions(b, c);
    sum += gap * gap;
  }
  return sum;
}

/// The furthest that it gets, times its speed on the first half of that way.
double motion_of(const Demonstration& shown) {
  const Matrix& positions = shown.positions;
  double furthest = 0;
  for (Index r = 1; r < positions.rows; ++r)
    furthest = std::max(furthest, squared_distance(positions, r, 0));
  for (Index r = 1; r < positions.rows; ++r) {
    const double covered = squared_distance(positions, r, 0);
    const double elapsed = shown.times[r] - shown.times[0];
    if (4 * covered >= furthest && elapsed > 0)
      return std::sqrt(furthest) * std::sqrt(covered) / elapsed;
  }
  return 0;
}

/// Finds the mean of the samples that share this row's time. Returns the row after them.
Index merge_samples(const Demonstration& shown, Index row, std::vector<double>& mean) {
  std::copy_n(&shown.positions.values[row * shown.positions.columns], mean.size(), mean.begin());
  Index end = row + 1;
  for (; end < shown.positions.rows && shown.times[end] == shown.times[row]; ++end) {
    for (Index c = 0; c < std::ssize(mean); ++c)
      mean[c] += (shown.positions(end, c) - mean[c]) / static_cast<double>(end - row + 1);
  }
  return end;
}

}  // namespace

Steps::Steps(const std::vector<Demonstration>& demonstrations, Index needed_axes) {
  require(!demonstrations.empty(), "there are no demonstrations");
  axes = needed_axes > 0 ? needed_axes : demonstrations.front().positions.columns;
  std::size_t entries = 0;
  for (const Demonstration& demonstration : demonstrations)
    entries += demonstration.positions.values.size() + demonstration.times.size();
  points.reserve(entries);
  pushes.reserve(entries);
  shown.reserve(demonstrations.size());
  for (const Demonstration& demonstration : demonstrations) {
    try {
      check(demonstration, axes);
      add(demonstration);
    } catch (const InvalidInput& error) {
      if (demonstrations.size() == 1) throw;
      reject("demonstration {}: {}", shown.size(), error.what());
    }
    motion += motion_of(demonstration) / static_cast<double>(demonstrations.size());
  }
  if (motion == 0) motion = 1;
  first_position_.assign_range(demonstrations.front().positions.values | std::views::take(axes));
}

void Steps::add(const Demonstration& demonstration) {
  const Index first = shown.empty() ? 0 : count();
  Shown own{.steps = {.begin = first, .end = first}};
  std::vector<double> before(axes);
  std::vector<double> after(axes);
  const std::vector<double>& times = demonstration.times;
  for (Index row = merge_samples(demonstration, 0, before); row < std::ssize(times);) {
    const double root = std::sqrt(times[row] - times[row - 1]);
    row = merge_samples(demonstration, row, after);
    for (Index c = 0; c < axes; ++c) {
      points.push_back((before[c] + after[c]) / 2);
      pushes.push_back((before[c] - after[c]) / root);
      own.squares += pushes.back() * pushes.back();
    }
    points.push_back(root);
    ++own.steps.end;
    before.swap(after);
  }
  require(own.squares < 1e200, "it moves too far, or too fast, to compute with");
  shown.push_back(own);
}

Matrix Steps::along_paths(Index limit) const {
  const auto length_of = [&](Index step) {
    double sum = 0;
    for (Index i = step * axes; i < (step + 1) * axes; ++i) sum += pushes[i] * pushes[i];
    return std::sqrt(sum) * points[(step * (axes + 1)) + axes];
  };
  double total = 0;
  for (Index step = 0; step < count(); ++step) total += length_of(step);
  if (total == 0) return {.rows = 1, .columns = axes, .values = first_position_};

  Matrix places{.rows = 0, .columns = axes};
  const double spacing = total / static_cast<double>(limit);
  double ahead = spacing / 2;
  for (Index step = 0; step < count(); ++step) {
    for (ahead -= length_of(step); ahead < 0; ++places.rows) {
      places.values.append_range(std::span(points).subspan(step * (axes + 1), axes));
      ahead += spacing;
    }
  }
  return places;
}

}  // namespace syncline::detail
