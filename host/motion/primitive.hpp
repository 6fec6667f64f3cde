#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "host/io/npz.hpp"
#include "host/motion/spring.hpp"
#include "syncline/dmp.hpp"

namespace syncline::detail {

/// What a DMP consists of. Its channels are the joints, and then an orientation's coordinates.
///
/// A basis acts on a channel with the weight `weights(b, c) + (goal[c] - start[c]) * approach[b]`.
/// The second term alone goes straight to the goal at the pace of the demonstration. So a new goal
/// shifts the path by a share that rises from 0 to 1, and nothing is divided by goal - start.
struct Primitive {
  Spring spring;
  Index joints = 0;
  double duration = 0;
  double extent = 0;  ///< The largest range of a joint in the demonstration.
  std::vector<double> start{};
  std::vector<double> start_velocity{};  ///< Per duration.
  std::vector<double> goal{};
  Matrix weights = Matrix();
  std::vector<double> approach{};
  /// The orientation at the coordinates 0, if there is one. See rotations.hpp.
  std::optional<Quaternion> chart{};

  [[nodiscard]] Index channels() const { return std::ssize(start); }
  /// The extent, or more if the goal is further off by now. It is 1 if nothing moves.
  [[nodiscard]] double size() const;
  /// Throws if there is no orientation.
  [[nodiscard]] const Quaternion& require_chart() const;

  void adapt(const DmpTarget& target);
  void write(io::NpzWriter& archive) const;
  static Primitive read(const io::NpzReader& archive);
};

/// Throws unless there are this many numbers, all finite.
void require_point(std::span<const double> values, Index joints, std::string_view name);
/// Throws unless they are finite and never fall.
void require_times(std::span<const double> times);
void require_positive(double value, std::string_view name);

}  // namespace syncline::detail
