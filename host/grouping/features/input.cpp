#include "host/grouping/features/input.hpp"

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "host/core/source.hpp"
#include "host/grouping/features/sample.hpp"
#include "host/grouping/features/separation.hpp"
#include "host/grouping/features/specimen.hpp"
#include "kernels/features/kernels.hpp"
#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {
namespace {

using Vectors = Specimen::Rows;

// A cloud of many dimensions scores up to this by chance. Groups that score less must beat the
// sample with its columns shuffled by this factor.
constexpr double doubtful_silhouette = 0.15;
constexpr double lead_over_chance = 1.2;
// No cloud scores this by chance, even on a line.
constexpr double sure_silhouette = 0.85;
// Positions often cluster at several scales. The finer one is taken if it scores this share.
constexpr double finer_share = 0.85;
// Of fewer, chance is itself too much a matter of chance.
constexpr Index few_points = 20;

void require_valid_shape(const MatrixView& x, const Split& rows) {
  require(rows.total() > 0 && x.columns > 0,
          "there are no features: the array has {} rows and {} columns", rows.total(), x.columns);
  require(rows.total() <= max_feature_vectors, "there are {} features; the limit is {}",
          rows.total(), max_feature_vectors);
  rows.require_some_for_each("features");
  require(x.columns <= max_dimensions,
          "the features have {} dimensions; the limit is {}, and each feature is a row", x.columns,
          max_dimensions);
  require(x.data != nullptr, "the features have no data");
  require(x.row_stride >= x.columns, "the features' row_stride is {}, less than their {} columns",
          x.row_stride, x.columns);
}

[[noreturn]] void reject_row(const Source& x, Metric metric, Index r, Index first) {
  const std::vector<double> row = x.row(r - first);
  for (Index k = 0; k < std::ssize(row); ++k) {
    require(
        std::isfinite(row[k]),
        "the features hold {} at row {}, column {} (counted from 0); every entry must be finite",
        std::isnan(row[k]) ? "NaN" : "infinity", r, k);
  }
  require(metric == Metric::cosine,
          "the feature in row {} lies over {:g} times as far out as a usual one", r,
          MeasureFeatures::farthest);
  reject("the feature in row {} has the length {:g}; it must be 0, or from {:g} to {:g}", r,
         Eigen::VectorXd::Map(row.data(), std::ssize(row)).stableNorm(), MeasureFeatures::shortest,
         MeasureFeatures::longest);
}

/// Stores `x` as the kernels need it. With `centring`, that is a float32 copy of its points.
OwnedFeatures store(Backend& backend, const Source& x, const Specimen& specimen, bool centring) {
  MatrixView view = x.view();
  OwnedFeatures features(backend, view.rows,
                         std::span(specimen.centre.data(), specimen.centre.size()));
  if (!x.lies_on(backend)) {
    features.data = x.copy_to(backend);
    view.data = features.data.data();
    view.row_stride = view.columns;
  }
  if (centring) {
    const Buffer<double> origin(backend, specimen.origin);
    Buffer<std::byte> points(backend, view.rows * view.columns * Index{sizeof(float)});
    auto* target = reinterpret_cast<float*>(points.data());
    backend.run(ReadRows<float>{
        .source = view, .centre = origin.data(), .factor = specimen.factor, .target = target});
    view = matrix_view(target, view.rows, view.columns);
    features.data = std::move(points);
  }
  features.view.data = view.data;
  features.view.dtype = view.dtype;
  features.view.stride = view.row_stride;
  return features;
}

std::unique_ptr<FeatureInteraction> measure(const std::shared_ptr<Backend>& backend,
                                            OwnedFeatures features, const Source& x, Metric metric,
                                            const FeatureUnits& units, const Split& rows) {
  constexpr std::int32_t none = std::numeric_limits<std::int32_t>::max();
  const Buffer<std::int32_t> first_fault(*backend, std::span(&none, 1));
  backend->run(MeasureFeatures{.rows = features.view,
                               .metric = metric,
                               .separation = units.separation,
                               .first_fault = first_fault.data()});
  const Index first = rows.own().begin;
  if (const Index row = first_fault.download(0); row != none)
    reject_row(x, metric, first + row, first);
  return std::make_unique<FeatureInteraction>(backend, std::move(features), units, rows);
}

Division divide(Backends& backends, const Specimen& specimen, const Vectors& points) {
  const Index count = points.rows();
  const Source x(backends, matrix_view(points.data(), count, points.cols()));
  // With a separation of 1, f is minus half the squared distance, and keeps its precision near 0.
  const auto f = measure(backends.choose_cpu(), store(backends.cpu(), x, specimen, false), x,
                         specimen.metric, {.separation = 1}, Split(count));
  const OwnedMatrix matrix = form_matrix(*f, f->all(), f->split());
  const Eigen::Map<const Eigen::MatrixXf, 0, Eigen::OuterStride<>> negated(
      matrix.data<float>(), count, count, Eigen::OuterStride<>(matrix.view().stride));
  return find_division(-negated, specimen.metric == Metric::euclidean ? finer_share : 1);
}

Vectors shuffle_columns(Vectors vectors) {
  for (Index r = 1; r < vectors.rows(); ++r) {
    Draws draws = RandomStream{}.at(r);
    for (Index k = 0; k < vectors.cols(); ++k)
      std::swap(vectors(r, k), vectors(draws.below(r + 1), k));
  }
  return vectors;
}

/// One Gaussian cloud with about the covariance of the points.
Vectors blend_rows(const Vectors& points) {
  constexpr int parts = 8;
  Vectors cloud = Vectors::Zero(points.rows(), points.cols());
  for (Index r = 0; r < points.rows(); ++r) {
    Draws draws = RandomStream{}.at(r);
    for (int k = 0; k < parts; ++k)
      cloud.row(r) += (k % 2 == 0 ? 1.0 : -1.0) / parts * points.row(draws.below(points.rows()));
  }
  return cloud;
}

bool has_groups(Backends& backends, const Specimen& specimen, double silhouette) {
  const auto score = [&](const Vectors& points) {
    return divide(backends, specimen, points).silhouette;
  };
  if (specimen.metric == Metric::cosine) {
    return silhouette > doubtful_silhouette ||
           silhouette > lead_over_chance * score(shuffle_columns(specimen.points));
  }
  // Positions have few dimensions, where chance scores much more, and their groups may lie along
  // the axes.
  if (silhouette > sure_silhouette || specimen.points.rows() < few_points) return true;
  const double chance = score(blend_rows(specimen.points));
  const double scatter = 0.5 / std::sqrt(specimen.points.rows());
  return silhouette - chance > scatter + ((lead_over_chance - 1) * std::min(chance, 1 - chance));
}

/// Half the squared distance up to which points attract each other.
double choose_reach(Backends& backends, const Specimen& specimen) {
  if (specimen.points.rows() == 0) return 1;
  const Division found = divide(backends, specimen, specimen.points);
  return has_groups(backends, specimen, found.silhouette)
             ? found.distance
             : std::max(found.beyond_all, specimen.wide_spread / 100);
}

FeatureUnits choose_units(Backends& backends, const Specimen& specimen,
                          std::optional<double> given) {
  if (specimen.metric == Metric::cosine) {
    require(std::fabs(given.value_or(0)) <= 1,
            "separation is {}; for feature vectors it is a cosine, from -1 to 1",
            given.value_or(0));
    return {.separation = given ? *given : std::max(1 - choose_reach(backends, specimen), -1.0),
            .spread = specimen.spread};
  }
  require(given.value_or(0) <= 0,
          "separation is {}; for the Euclidean metric it is minus the squared distance up to which "
          "vectors attract",
          given.value_or(0));
  const double scale = specimen.factor * specimen.factor / 2;
  const double reach = given ? -*given * scale : choose_reach(backends, specimen);
  require(reach <= MeasureFeatures::farthest * MeasureFeatures::farthest,
          "separation is {}, far beyond the distances between the features", given.value_or(0));
  const double finest = 50 * MeasureFeatures::lenience * specimen.wide_spread;
  require(!given || reach >= finest,
          "separation is {:g}, but the features spread too widely to resolve one above {:g}; for "
          "such short distances use the law of proximity, or a sparse matrix",
          given.value_or(0), -finest / scale);
  return {.separation = 1 - reach,
          .spread = specimen.spread,
          .scale = scale,
          .given_separation = -reach / scale,
          .metric = Metric::euclidean};
}

}  // namespace

std::unique_ptr<Interaction> load(Backends& backends, const FeatureView& f,
                                  const GroupingOptions& options,
                                  const std::shared_ptr<const Ranks>& ranks) {
  const Split rows(ranks, f.vectors.rows);
  require_valid_shape(f.vectors, rows);
  require(!rows.is_shared() || ranks->agree_on(fmt::format("{} {}", f.vectors.columns,
                                                           std::to_underlying(f.metric))),
          "the ranks' features differ in their dimensions or in their metric");
  const Source x(backends, f.vectors);
  const bool euclidean = f.metric == Metric::euclidean;
  const Specimen specimen = take_specimen(x, rows, f.metric);
  const FeatureUnits units = choose_units(backends, specimen, options.separation);

  const auto count = static_cast<double>(f.vectors.rows);
  const double elements = count * static_cast<double>(f.vectors.columns);
  const auto element_bytes = static_cast<double>(size_of(f.vectors.dtype) + (euclidean ? 4 : 0));
  const std::shared_ptr<Backend> backend =
      backends.choose({.core_seconds = 6e-9 * elements,
                       .device_bytes = (elements * element_bytes) + (96 * count),
                       .input_gpu = f.vectors.gpu},
                      *ranks);
  return measure(backend, store(*backend, x, specimen, euclidean), x, f.metric, units, rows);
}

}  // namespace syncline::detail
