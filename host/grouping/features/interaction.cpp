#include "host/grouping/features/interaction.hpp"

#include <cmath>

#include "host/grouping/features/sample.hpp"
#include "host/grouping/features/sums.hpp"
#include "kernels/features/kernels.hpp"

namespace syncline::detail {
namespace {

/// Keeps the weighted sum of each layer up to date, so that a block of features costs only its own.
class FeatureField final : public Field {
 public:
  FeatureField(const FeatureInteraction& f, const LayerTable& activity, Label layers)
      : f_(&f), activity_(activity), layers_(layers), total_(sum({.end = f.size()})) {}

  void compute(Range features, const LayerTable& field, bool /*may_round*/) override {
    const Buffer<float> factors = factors_of(f_->backend(), total_);
    f_->backend().run(Project<StoreField>{
        .projection = {.rows = f_->rows(),
                       .features = {.first = features.begin, .size = features.size()},
                       .factors = factors.data(),
                       .columns = layers_},
        .use = {.selves = f_->rows().selves,
                .activity = activity_,
                .layers = layers_,
                .field = field}});
  }

  void change(Range features, const std::function<void()>& write) override {
    total_ -= sum(features);
    write();
    total_ += sum(features);
  }

 private:
  [[nodiscard]] TermSums sum(Range features) const {
    std::vector<Segment> layers(layers_);
    for (Label a = 0; a < layers_; ++a) {
      layers[a] = {.positions = features, .first_weight = a * activity_.stride};
    }
    return sum_segments(*f_, f_->all(), nullptr, layers, {.data = activity_.data});
  }

  const FeatureInteraction* f_;
  LayerTable activity_;
  Label layers_;
  TermSums total_;
};

}  // namespace

OwnedFeatures::OwnedFeatures(Backend& backend, Index size, std::span<const float> host_centre)
    : centre(backend, host_centre),
      measures(backend, 3 * size),
      view{.size = size,
           .dimensions = centre.size(),
           .stride = centre.size(),
           .centre = centre.data(),
           .scales = measures.data(),
           .biases = measures.data() + size,
           .selves = measures.data() + (2 * size)} {}

double FeatureUnits::rounding() const { return 1e-6 * (spread + (2 * std::fabs(usual_bias()))); }

Buffer<RowSummary> FeatureInteraction::summarize() const {
  const Sample sample(backend(), all(), split_, RandomStream{});
  const Buffer<float> factors =
      factors_of(backend(), terms_of(*this, sample.list(), sample.split()));
  const Index count = sample.list().size;
  Buffer<RowSummary> summaries(backend(), size());
  backend().run(Project<SummarizeProducts>{
      .projection =
          {.rows = rows(), .features = all(), .factors = factors.data(), .columns = count},
      .use = {.sample = sample.list().indices,
              .columns = count,
              .weight = static_cast<float>(size()) / static_cast<float>(count),
              .rows = summaries.data()}});
  return summaries;
}

void FeatureInteraction::sweep(const OscillatorSweep& request) const {
  const TermSums plain = sum_members(*this, all(), request.members);
  const auto weighted = [&](Index part) {
    const float* first = reinterpret_cast<const float*>(request.phasors) + part;
    return sum_members(*this, all(), request.members, {.data = first, .stride = 2});
  };
  const TermSums cos = weighted(0);
  const TermSums sin = weighted(1);
  std::vector<Label> in_use;
  for (Label a = 0; a < plain.rows(); ++a) {
    if (masses_of(plain)[a] > 0) in_use.push_back(a);
  }
  TermSums all_three(3 * std::ssize(in_use), plain.cols());
  for (Index k = 0; k < std::ssize(in_use); ++k) {
    all_three.middleRows<3>(3 * k) << plain.row(in_use[k]), cos.row(in_use[k]), sin.row(in_use[k]);
  }

  const Buffer<float> factors = factors_of(backend(), all_three);
  const Buffer<Label> labels(backend(), in_use);
  backend().run(Project<TallyProducts>{.projection = {.rows = rows(),
                                                      .features = all(),
                                                      .factors = factors.data(),
                                                      .columns = all_three.rows()},
                                       .use = {.selves = rows().selves,
                                               .sweep = request,
                                               .labels = labels.data(),
                                               .label_count = labels.size()}});
}

std::unique_ptr<Field> FeatureInteraction::field(const LayerTable& activity, Label layers) const {
  return std::make_unique<FeatureField>(*this, activity, layers);
}

double FeatureInteraction::measure_support(const Partition& partition) const {
  return support_of(sum_by_label(*this, all(), partition.labels.data(), partition.label_count));
}

double FeatureInteraction::correct_support(const Partition& partition, double support) const {
  if (units_.metric == Metric::cosine || partition.label_count == 0) return support;
  const TermSums sums = sum_by_label(*this, all(), partition.labels.data(), partition.label_count);
  const Buffer<double> by_label(backend(), std::span(sums.data(), sums.size()));
  const Census<1> census(backend(), size());
  backend().run(ShareSupport{.rows = rows(),
                             .labels = partition.labels.data(),
                             .sums = by_label.data(),
                             .self = 1 - units_.separation,
                             .shares = census.column(0)});
  return census.totals(ranks())[0];
}

bool FeatureInteraction::split_unconnected(Partition& partition) const {
  close_gaps(backend(), partition, split_);
  return false;
}

}  // namespace syncline::detail
