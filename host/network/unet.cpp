#include "host/network/unet.hpp"

#include <utility>
#include <vector>

#include "host/core/check.hpp"
#include "kernels/network/kernels.hpp"

namespace syncline::detail {

OwnedMaps run_unet(Backend& backend, std::span<const LayerWeights> layers, const Maps& input,
                   const ProgressCallback& progress) {
  const std::size_t levels = layers.size() / 4;
  auto next = layers.begin();
  const auto apply = [&](const Maps& maps, Activation activation = Activation::rectified) {
    report(progress, "network", static_cast<int>(next - layers.begin()));
    return Layer(backend, *next++).apply(maps, activation);
  };

  std::vector<OwnedMaps> skips;
  while (skips.size() < levels) {
    skips.push_back(apply(apply(skips.empty() ? input : skips.back().view).view));
  }
  OwnedMaps maps = apply(skips.back().view);
  for (skips.pop_back(); !skips.empty(); skips.pop_back()) {
    maps = apply(maps.view, Activation::linear);
    backend.run(AddEnlarged{.coarse = maps.view, .fine = skips.back().view});
    maps = apply(skips.back().view);
  }
  return apply(maps.view, Activation::linear);
}

}  // namespace syncline::detail
