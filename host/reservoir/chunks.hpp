#pragma once

// Parallel in time. A long lane is cut into chunks, each of which starts early enough to forget
// that it started wrong. Whether it did is checked at each seam.

#include <optional>

#include "host/reservoir/network.hpp"

namespace syncline::detail {

/// The steps until a start that comes late agrees with the lane to rounding, if that is within the
/// limit. `start` is the lane's state, on the back end.
std::optional<Index> steps_to_forget(const Algebra& algebra, const Network& network,
                                     const Course& course, const float* start, const Lane& lane,
                                     Index limit);

/// Drives lanes as `Network::drive` does. It remembers from call to call how soon they forget.
class Chunker {
 public:
  Chunker(const Algebra& algebra, const Network& network)
      : algebra_(&algebra), network_(&network) {}

  /// Each lane must end where it starts, and all must have one setting.
  void drive(const Course& course, const Buffer<float>& states, std::vector<Lane> lanes);

  [[nodiscard]] Index chunks() const { return chunks_; }
  [[nodiscard]] Index redone() const { return redone_; }

 private:
  struct Plan;

  [[nodiscard]] Index count_chunks(const Course& course, const float* states,
                                   std::span<const Lane> lanes);
  void mend(const Course& course, float* states, const Plan& plan);

  const Algebra* algebra_;
  const Network* network_;
  bool has_probed_ = false;
  std::optional<Index> warm_up_;
  Index chunks_ = 0;
  Index redone_ = 0;
};

}  // namespace syncline::detail
