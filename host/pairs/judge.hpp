#pragma once

#include <optional>

#include "host/learning/model.hpp"
#include "host/network/mlp.hpp"
#include "kernels/pairs/batch.hpp"

namespace syncline::detail {

/// Turns the distances of pairs into their interactions.
class Judge {
 public:
  /// Without a model, a pair's first distance is taken for its log-odds.
  Judge(Backend& backend, const Model* model, double separation);

  /// Multiplies the batch's weights by its verdicts.
  void operator()(const PairBatch& batch);

 private:
  Backend* backend_;
  float separation_;
  Mlp network_;
  std::optional<Layer> nearness_;  ///< To the prototypes, if there are any.
  Buffer<float> interactions_;
};

}  // namespace syncline::detail
