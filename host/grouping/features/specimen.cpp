#include "host/grouping/features/specimen.hpp"

#include <cmath>
#include <utility>

#include "host/core/quantile.hpp"
#include "host/grouping/features/sample.hpp"

namespace syncline::detail {
namespace {

using Vectors = Specimen::Rows;

Vectors read_sample(const Source& x, const Split& rows, Metric metric) {
  const Sample sample(x.holder(), {.size = x.view().rows}, rows, RandomStream{});
  const FeatureList own = sample.list();
  const std::vector<double> elements =
      rows.ranks().join(own.size > 0 ? x.rows(own.indices, own.size) : std::vector<double>());
  const auto all = Vectors::Map(elements.data(), sample.split().total(), x.view().columns);
  Vectors kept(all.rows(), all.cols());
  Index count = 0;
  for (const auto& row : all.rowwise()) {
    if (metric == Metric::euclidean) {
      if (row.allFinite()) kept.row(count++) = row;
    } else if (const double length = row.norm(); length > 0 && std::isfinite(length)) {
      kept.row(count++) = row / length;
    }
  }
  return kept.topRows(count);
}

Specimen on_sphere(Vectors directions) {
  const auto count = static_cast<double>(std::max<Index>(directions.rows(), 1));
  const Eigen::RowVectorXd mean = directions.colwise().sum() / count;
  const double spread = (directions.rowwise() - mean).squaredNorm() / count;
  return {.metric = Metric::cosine,
          .points = std::move(directions),
          .centre = mean.cast<float>(),
          .spread = spread};
}

/// The lengths that are neither 0 nor infinite.
std::vector<double> radii_of(const Vectors& points) {
  std::vector<double> radii;
  for (const auto& point : points.rowwise()) {
    const double radius = point.stableNorm();
    if (radius > 0 && std::isfinite(radius)) radii.push_back(radius);
  }
  return radii;
}

/// How far the vectors that differ from the origin lie from it, in the first stretch that has any.
std::vector<double> seek_radii(const Source& x, const std::vector<double>& origin) {
  const Index columns = x.view().columns;
  std::vector<double> radii;
  for (Index first = 0; first < x.view().rows && radii.empty(); first += Sample::usual_size) {
    const Index count = std::min(Sample::usual_size, x.view().rows - first);
    const std::vector<double> elements =
        x.part({.begin = first, .end = first + count}).rows(nullptr, count);
    radii = radii_of(Vectors::Map(elements.data(), count, columns).rowwise() -
                     Eigen::RowVectorXd::Map(origin.data(), columns));
  }
  return radii;
}

/// Goes by medians, so that outliers do not cost the others their precision.
Specimen in_space(const Source& x, const Ranks& ranks, Vectors vectors) {
  const Index dimensions = vectors.cols();
  Specimen specimen{.metric = Metric::euclidean,
                    .points = std::move(vectors),
                    .centre = Eigen::RowVectorXf::Zero(dimensions),
                    .origin = std::vector<double>(dimensions)};
  Vectors& points = specimen.points;
  if (points.rows() == 0) return specimen;
  for (Index k = 0; k < points.cols(); ++k) {
    std::vector<double> column(points.col(k).begin(), points.col(k).end());
    specimen.origin[k] = quantile(column, 0.5);
    points.col(k).array() -= specimen.origin[k];
  }
  std::vector<double> radii = radii_of(points);
  if (radii.empty()) radii = ranks.join(seek_radii(x, specimen.origin));
  if (radii.empty()) return specimen;
  const double radius = quantile(radii, 0.5);
  require(radius > 1e-100 && radius < 1e100,
          "the features lie about {:g} apart; scale them to between 1e-100 and 1e100", radius);
  specimen.factor = std::ldexp(1.0, -std::ilogb(radius));
  specimen.spread = std::pow(radius * specimen.factor, 2);
  specimen.wide_spread = std::pow(quantile(radii, 0.8) * specimen.factor, 2);
  // The measuring of all vectors names one that is too far out.
  const double reach = MeasureFeatures::farthest / (2.0 * static_cast<double>(points.cols()));
  points = (points * specimen.factor).cwiseMax(-reach).cwiseMin(reach);
  return specimen;
}

}  // namespace

Specimen take_specimen(const Source& x, const Split& rows, Metric metric) {
  Vectors sample = read_sample(x, rows, metric);
  return metric == Metric::euclidean ? in_space(x, rows.ranks(), std::move(sample))
                                     : on_sphere(std::move(sample));
}

}  // namespace syncline::detail
