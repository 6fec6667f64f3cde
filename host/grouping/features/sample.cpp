#include "host/grouping/features/sample.hpp"

#include "host/grouping/features/sums.hpp"
#include "kernels/features/kernels.hpp"

namespace syncline::detail {

Sample::Sample(Backend& backend, FeatureList from, const Split& whole, RandomStream random) {
  const Index size = std::min(usual_size, whole.total());
  std::vector<std::int32_t> positions;
  for (Index i = 0; i < size; ++i) {
    const Range stretch{.begin = i * whole.total() / size, .end = (i + 1) * whole.total() / size};
    const Index drawn = stretch.begin + random.at(i).below(stretch.size());
    if (whole.own().contains(drawn))
      positions.push_back(static_cast<std::int32_t>(drawn - whole.own().begin));
  }
  split_ = whole.of_others(std::ssize(positions));
  if (positions.empty()) return;
  indices_ = Buffer<std::int32_t>(backend, positions);
  backend.run(LookUpFeatures{.list = from, .size = indices_.size(), .positions = indices_.data()});
}

OwnedMatrix form_matrix(const FeatureInteraction& f, FeatureList features, const Split& whole) {
  const Buffer<float> factors = factors_of(f.backend(), terms_of(f, features, whole));
  OwnedMatrix matrix(f.backend(), whole.total(), DType::float32);
  const Index stride = matrix.view().stride;
  if (features.size > 0) {
    f.backend().run(Project<StoreProducts>{
        .projection = {.rows = f.rows(),
                       .features = features,
                       .factors = factors.data(),
                       .columns = whole.total()},
        .use = {.target = matrix.data<float>() + (whole.own().begin * stride),
                .stride = stride,
                .columns = whole.total()}});
  }
  whole.share(f.backend(), matrix.data<float>(), stride);
  return matrix;
}

}  // namespace syncline::detail
