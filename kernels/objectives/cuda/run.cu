#include <variant>

#include "kernels/algebra/kernels.hpp"
#include "kernels/buffer.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/objectives/kernels.hpp"

namespace syncline::detail {
namespace {

/// What each stored entry of a G adds to each entry of D' G D.
struct WeighEntries {
  BandedHalf layout;
  Block dictionary;
  Block weights;

  [[nodiscard]] SYNCLINE_HD Index count() const { return layout.order * layout.padded(); }

  SYNCLINE_HD void operator()(Index i) const {
    const Index f = i / layout.padded();
    const Index g = i % layout.padded();
    if (!BandedHalf::holds(f, g)) return;
    for (Index k = 0; k < dictionary.rows; ++k) {
      for (Index l = 0; l <= k; ++l) {
        weights(layout.place(f, g), pair_place(k, l)) =
            g < layout.order
                ? (dictionary(k, f) * dictionary(l, g)) + (dictionary(l, f) * dictionary(k, g))
                : 0;
      }
    }
  }
};

// Both passes over the tasks are bound by memory here, also as plain products.

void launch(CudaBackend& gpu, const ProjectTasks& kernel) {
  const Buffer<double> memory(gpu, kernel.layout.size() * kernel.products.columns);
  const Block weights{
      .data = memory.data(), .rows = kernel.layout.size(), .columns = kernel.products.columns};
  detail::launch(
      gpu,
      WeighEntries{.layout = kernel.layout, .dictionary = kernel.dictionary, .weights = weights});
  gpu.run(
      Multiply{.left = kernel.halves.transposed(), .right = weights, .result = kernel.products});
}

void launch(CudaBackend& gpu, const WeighTasks& kernel) {
  gpu.run(Multiply{.left = kernel.halves, .right = kernel.weights, .result = kernel.result});
}

}  // namespace

void CudaBackend::run(const ObjectiveKernel& kernel) {
  const DeviceScope scope(ordinal_);
  std::visit([&](const auto& chosen) { launch(*this, chosen); }, kernel);
}

}  // namespace syncline::detail
