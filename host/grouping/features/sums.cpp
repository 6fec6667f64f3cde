#include "host/grouping/features/sums.hpp"

#include <algorithm>

#include "kernels/features/kernels.hpp"

namespace syncline::detail {
namespace {

// Long sums are cut into about this many parts in all, whatever the number of threads is.
constexpr Index parts_wanted = 2048;
constexpr Index shortest_part = 128;

/// The sum of f over the ordered pairs of a group with one of `a`'s sums and one with `b`'s.
double cross(const TermSums& a, const TermSums& b) {
  return vector_sums(a).cwiseProduct(vector_sums(b)).sum() + bias_sums(a).dot(masses_of(b)) +
         masses_of(a).dot(bias_sums(b));
}

TermSums sum_own_segments(const FeatureInteraction& f, FeatureList features,
                          const std::int32_t* order, std::span<const Segment> wholes,
                          Weights weights) {
  Index total = 0;
  for (const Segment& whole : wholes) total += whole.positions.size();
  const Index length = std::max(shortest_part, ceil_div(total, parts_wanted));
  std::vector<Segment> parts;
  std::vector<Index> owners;
  for (Index i = 0; i < std::ssize(wholes); ++i) {
    const auto& [positions, first_weight] = wholes[i];
    for (Index first = positions.begin; first < positions.end; first += length) {
      parts.push_back(
          {.positions = {.begin = first, .end = std::min(first + length, positions.end)},
           .first_weight = first_weight});
      owners.push_back(i);
    }
  }

  const Index terms = f.rows().terms();
  TermSums sums = TermSums::Zero(std::ssize(wholes), terms);
  if (parts.empty()) return sums;
  const Buffer<Segment> segments(f.backend(), parts);
  const std::vector<double> partial =
      backend_output<double>(f.backend(), segments.size() * terms, [&](double* target) {
        f.backend().run(SumFeatures{.rows = f.rows(),
                                    .features = features,
                                    .order = order,
                                    .segments = segments.data(),
                                    .segment_count = segments.size(),
                                    .weights = weights.data,
                                    .weight_stride = weights.stride,
                                    .sums = target});
      });
  for (Index i = 0; i < segments.size(); ++i) {
    sums.row(owners[i]) += Eigen::RowVectorXd::Map(&partial[i * terms], terms);
  }
  return sums;
}

}  // namespace

TermSums sum_segments(const FeatureInteraction& f, FeatureList features, const std::int32_t* order,
                      std::span<const Segment> wholes, Weights weights) {
  TermSums sums = sum_own_segments(f, features, order, wholes, weights);
  f.ranks().reduce(std::span(sums.data(), sums.size()), Reduction::sum);
  return sums;
}

TermSums sum_members(const FeatureInteraction& f, FeatureList features, const Members& members,
                     Weights weights) {
  std::vector<std::int32_t> starts(members.label_count + 1);
  f.backend().download(starts.data(), members.starts, std::span(starts).size_bytes());
  std::vector<Segment> groups(members.label_count);
  for (Label a = 0; a < members.label_count; ++a) {
    groups[a].positions = {.begin = starts[a], .end = starts[a + 1]};
  }
  return sum_segments(f, features, members.order, groups, weights);
}

TermSums sum_by_label(const FeatureInteraction& f, FeatureList features, const Label* labels,
                      Label label_count) {
  if (features.size == 0)
    return sum_segments(f, features, nullptr, std::vector<Segment>(label_count));
  LabelSorter sorter(f.backend(), features.size);
  return sum_members(f, features, sorter.sort(labels, label_count));
}

TermSums terms_of(const FeatureInteraction& f, FeatureList features, const Split& whole) {
  std::vector<Segment> each(whole.total());
  for (Index i = 0; i < features.size; ++i)
    each[whole.own().begin + i].positions = {.begin = i, .end = i + 1};
  return sum_segments(f, features, nullptr, each);
}

double support_of(const TermSums& sums) {
  const Eigen::ArrayXd twice = vector_sums(sums).rowwise().squaredNorm().array() +
                               (2 * bias_sums(sums).array() * masses_of(sums).array()) -
                               sums.rightCols<1>().array();
  return (masses_of(sums).array() > 1).select(twice, 0).sum() / 2;
}

double gain_of(const TermSums& sums, const TermSums& change) {
  return cross(sums, change) + ((cross(change, change) - change.rightCols<1>().sum()) / 2);
}

Buffer<float> factors_of(Backend& backend, const TermSums& sums, double discount) {
  const Index dimensions = vector_sums(sums).cols();
  Eigen::MatrixXf factors(sums.rows(), sums.cols());  // By columns, which the kernels see as rows.
  factors.leftCols(dimensions) = vector_sums(sums).cast<float>();
  factors.col(dimensions) = masses_of(sums).cast<float>();
  factors.col(dimensions + 1) = (bias_sums(sums) - (discount * masses_of(sums))).cast<float>();
  factors.col(dimensions + 2).setZero();
  return {backend, std::span<const float>(factors.data(), factors.size())};
}

}  // namespace syncline::detail
