#include "host/pairs/judge.hpp"

#include "host/learning/prototypes.hpp"
#include "kernels/pairs/kernels.hpp"

namespace syncline::detail {

Judge::Judge(Backend& backend, const Model* model, double separation)
    : backend_(&backend),
      separation_(static_cast<float>(separation)),
      network_(backend,
               model != nullptr ? std::span(model->layers) : std::span<const LayerWeights>()) {
  if (model == nullptr || !model->prototypes) return;
  nearness_ = nearness_layer(backend, *model->prototypes);
  interactions_ = Buffer<float>(backend, interactions_of(*model->prototypes, separation));
}

void Judge::operator()(const PairBatch& batch) {
  if (nearness_) {
    const Buffer<std::int32_t> nearest = find_nearest(*backend_, *nearness_, batch.distances);
    backend_->run(WeighByPrototype{.size = batch.count(),
                                   .nearest = nearest.data(),
                                   .interactions = interactions_.data(),
                                   .weights = batch.weights});
  } else {
    backend_->run(WeighByScore{.scores = network_.forward(batch.distances),
                               .separation = separation_,
                               .weights = batch.weights});
  }
}

}  // namespace syncline::detail
