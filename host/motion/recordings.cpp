#include "host/motion/recordings.hpp"

#include "host/algebra/table.hpp"
#include "host/core/check.hpp"
#include "host/motion/rotations.hpp"

namespace syncline::detail {
namespace {

void check(const Demonstration& shown, const Demonstration& first) {
  const Index count = std::ssize(shown.times);
  require(shown.positions.columns > 0 || shown.orientations.columns > 0,
          "there are neither positions nor orientations");
  require(shown.positions.columns == first.positions.columns,
          "it has {} joints, but the first has {}", shown.positions.columns,
          first.positions.columns);
  require(shown.orientations.columns == 0 || shown.orientations.columns == 4,
          "the orientations have {} columns, but need w, x, y and z", shown.orientations.columns);
  require(shown.orientations.columns == first.orientations.columns,
          "only some of the demonstrations have orientations");
  require(count >= 2, "there are {} times; a movement needs at least 2", count);
  for (const auto& [table, name] :
       {std::pair{&shown.positions, "positions"}, {&shown.orientations, "orientations"}}) {
    if (table->columns == 0) continue;
    require(table->rows == count, "there are {} times, but {} rows of {}", count, table->rows,
            name);
    require_filled(*table, fmt::format("the table of {}", name));
  }
  require_times(shown.times);
  require(shown.times.back() > shown.times.front(),
          "all times are {}; if they were rounded to float32, keep them in float64",
          shown.times.front());
}

/// Its offsets are from 0.
Recording record(const Demonstration& shown, std::optional<double> period, double share,
                 Primitive& primitive) {
  const std::vector<double>& times = shown.times;
  const Index count = std::ssize(times);
  const Index joints = primitive.joints;
  const double length = times.back() - times.front();
  const double duration = period.value_or(length);
  require(length >= 0.9 * duration && length <= 1e6 * duration,
          "it lasts {}, which is not between one and a million periods of {}", length, duration);
  primitive.duration += share * duration;

  Recording own{.times = std::vector<double>(count),
                .shares = std::vector<double>(count),
                .offsets = make_matrix(count, primitive.channels())};
  for (Index i = 0; i < count; ++i) {
    own.times[i] = (times[i] - times.front()) / duration;
    own.shares[i] = (times[std::min(i + 1, count - 1)] - times[std::max<Index>(i - 1, 0)]) *
                    (share / (2 * length));
    for (Index j = 0; j < joints; ++j) own.offsets(i, j) = shown.positions(i, j);
  }
  if (shown.orientations.columns > 0)
    unwrap_orientations(shown.orientations, primitive.chart, own.offsets, joints);
  return own;
}

/// Adds a recording's share to the means of the start, the goal and the extent.
void measure(const Recording& own, double share, Primitive& primitive) {
  const Matrix& x = own.offsets;
  double extent = 0;
  for (Index c = 0; c < x.columns; ++c) {
    double low = x(0, c);
    double high = low;
    double centre = 0;
    for (Index i = 0; i < x.rows; ++i) {
      low = std::min(low, x(i, c));
      high = std::max(high, x(i, c));
      centre += own.shares[i] * (x(i, c) - x(0, c));
    }
    if (c < primitive.joints) extent = std::max(extent, high - low);
    primitive.start[c] += share * x(0, c);
    primitive.goal[c] +=
        primitive.spring.rhythmic ? (share * x(0, c)) + centre : share * x(x.rows - 1, c);
  }
  primitive.extent += share * extent;
}

}  // namespace

std::vector<Recording> prepare_recordings(const std::vector<Demonstration>& demonstrations,
                                          std::optional<double> period, Primitive& primitive) {
  require(!demonstrations.empty(), "there are no demonstrations");
  if (period) {
    require(primitive.spring.rhythmic, "a period needs a rhythmic movement");
    require_positive(*period, "the period");
  }
  const Demonstration& first = demonstrations.front();
  primitive.joints = first.positions.columns;
  const Index channels = primitive.joints + (first.orientations.columns > 0 ? 3 : 0);
  primitive.start = primitive.start_velocity = primitive.goal = std::vector<double>(channels);

  const double share = 1 / static_cast<double>(demonstrations.size());
  std::vector<Recording> recordings;
  recordings.reserve(demonstrations.size());
  for (const Demonstration& shown : demonstrations) {
    try {
      check(shown, first);
      recordings.push_back(record(shown, period, share, primitive));
    } catch (const InvalidInput& error) {
      if (demonstrations.size() == 1) throw;
      reject("demonstration {}: {}", recordings.size(), error.what());
    }
    measure(recordings.back(), share, primitive);
  }
  for (Recording& own : recordings) {
    for (Index i = 0; i < own.offsets.rows; ++i) {
      for (Index c = 0; c < channels; ++c) own.offsets(i, c) -= primitive.goal[c];
    }
  }
  return recordings;
}

}  // namespace syncline::detail
