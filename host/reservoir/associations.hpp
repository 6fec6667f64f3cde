#pragma once

#include <memory>
#include <vector>

#include "host/reservoir/network.hpp"
#include "syncline/associative_reservoir.hpp"

namespace syncline::detail {

/// An associative reservoir. Its inputs and its outputs are the same components.
struct Associations {
  /// The steps in which it forgets rest.
  static constexpr Index settling_steps = 12;

  std::shared_ptr<const Network> network;
  Matrix readout = Matrix();
  /// Some examples to start from, standardised, with a row for each component.
  std::vector<float> examples{};
  double noise = 0;
  double reach = 0;  ///< A query farther than this from all of them is outside.

  [[nodiscard]] Index components() const { return network->shape().inputs; }
  [[nodiscard]] Index example_count() const { return std::ssize(examples) / components(); }
  /// `hints` may be empty.
  [[nodiscard]] std::vector<Nearest> find_nearest(std::span<const float> queries,
                                                  std::span<const float> hints,
                                                  bool skips_equal) const;
};

Completion recall(Algebra& algebra, const Associations& model, const Matrix& partial,
                  const Matrix& near);

}  // namespace syncline::detail
