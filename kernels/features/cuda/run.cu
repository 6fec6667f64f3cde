// The kernels on feature vectors. Their product is cuBLAS's, in full float32, on a batch of
// features at a time.

#include <variant>

#include "kernels/cuda/launch.cuh"
#include "kernels/features/kernels.hpp"

namespace syncline::detail {

// nvcc warns of unused operators in an anonymous namespace.
// NOLINTBEGIN(misc-use-internal-linkage)
constexpr Index batch_bytes = Index{64} << 20U;

struct LoadTerms {
  FeatureRows rows;
  FeatureList features;
  float* terms;
  Index stride;

  [[nodiscard]] SYNCLINE_HD Index count() const { return features.size; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i) const {
    rows.load(team, features[i], terms + (i * stride));
  }
};

template <class Use>
struct UseProducts {
  Use use;
  FeatureList features;
  Index done;  ///< Features of earlier batches.
  const float* products;
  Index stride;

  [[nodiscard]] SYNCLINE_HD Index count() const { return features.size; }

  template <class Team>
  SYNCLINE_HD void operator()(const Team& team, Index i) const {
    use(team, done + i, features[i], products + (i * stride));
  }
};

template <class Use>
void launch(CudaBackend& gpu, const Project<Use>& kernel) {
  const auto& [rows, features, factors, columns] = kernel.projection;
  const Index term_stride = round_up(rows.terms(), 4);
  const Index product_stride = round_up(columns, 4);
  const Index feature_bytes = (term_stride + product_stride) * Index{sizeof(float)};
  const Index batch = std::min(features.size, ceil_div(batch_bytes, feature_bytes));
  if (batch == 0) return;
  auto* terms = reinterpret_cast<float*>(gpu.scratch(batch * feature_bytes));
  float* products = terms + (batch * term_stride);

  for (Index done = 0; done < features.size; done += batch) {
    const FeatureList part{.indices = features.indices,
                           .first = features.first + done,
                           .size = std::min(batch, features.size - done)};
    launch(gpu, LoadTerms{.rows = rows, .features = part, .terms = terms, .stride = term_stride});
    gpu.multiply({.rows = part.size,
                  .columns = columns,
                  .depth = rows.terms(),
                  .dtype = DType::float32,
                  .left = {.data = terms, .stride = term_stride},
                  .right = {.data = factors, .stride = columns},
                  .result = products,
                  .result_stride = product_stride,
                  .accumulate = false,
                  .may_round = false});
    launch(gpu, UseProducts<Use>{.use = kernel.use,
                                 .features = part,
                                 .done = done,
                                 .products = products,
                                 .stride = product_stride});
  }
}

// NOLINTEND(misc-use-internal-linkage)

void CudaBackend::run(const FeatureKernel& kernel) {
  const DeviceScope scope(ordinal_);
  std::visit([&](const auto& chosen) { launch(*this, chosen); }, kernel);
}

}  // namespace syncline::detail
