#pragma once

#include "host/grouping/features/sums.hpp"
#include "kernels/features/projection.hpp"

namespace syncline::detail {

/// Features with the labels that they have and that they would rather have.
struct Movers {
  FeatureList features;  ///< Lasts until the ranking's next call.
  Buffer<Label> sources;
  Buffer<Label> targets;
};

/// Finds the best group for features that are marked, and remembers by what margin it is.
class Ranking {
 public:
  /// `labels` must outlive this. No feature is marked.
  Ranking(const FeatureInteraction& f, const Label* labels);

  void mark_all();
  /// Marks the features without a label, and lists them until the next call.
  FeatureList mark_ground();
  /// Marks the features whose best group is likely to be another since the sums changed by this
  /// much.
  void mark_after(const TermSums& change);

  /// Lists the marked features that are better off in another group, or `alone` in none.
  Movers find_movers(Search& search, const TermSums& sums, double alone);

 private:
  FeatureList select(const Buffer<std::uint8_t>& marks);

  const FeatureInteraction* f_;
  const Label* labels_;
  Buffer<Standing> standings_;
  Buffer<float> margins_;
  Buffer<std::uint8_t> pending_;
  Buffer<std::uint8_t> moving_;
  Buffer<std::int32_t> list_;
};

}  // namespace syncline::detail
