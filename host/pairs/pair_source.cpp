#include "host/pairs/pair_source.hpp"

#include <algorithm>

#include "host/core/raster.hpp"

namespace syncline::detail {

void PairSource::for_each_batch(const std::function<void(const PairBatch&)>& use) const {
  const auto [elements, slots, distances, dense] = shape();
  if (elements == 0) return;
  // On a CPU, a batch and what is made of it should stay in the cache.
  const Index pairs = backend().is_host() ? 4096 : Index{1} << 19U;
  const Index rows = std::clamp<Index>(pairs / slots, 1, elements);
  const Buffer<std::int32_t> partners(backend(), rows * slots);
  const Buffer<float> weights(backend(), rows * slots);
  const Buffer<float> table(backend(), rows * slots * distances);
  for (Index first = 0; first < elements; first += rows) {
    const Extent extent{.height = static_cast<int>(std::min(rows, elements - first)),
                        .width = slots};
    const PairBatch batch{
        .first_element = first,
        .partners = {.data = partners.data(), .extent = extent},
        .weights = weights.data(),
        .distances = {
            .data = table.data(), .extent = batch_of(extent.area()), .channels = distances}};
    measure(batch);
    use(batch);
  }
}

}  // namespace syncline::detail
