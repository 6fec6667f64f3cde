#include "host/objectives/features.hpp"

#include <algorithm>

#include "host/core/check.hpp"
#include "host/manifold/rows.hpp"
#include "host/regression/centres.hpp"
#include "kernels/objectives/kernels.hpp"

namespace syncline::detail {
namespace {

using Kind = ExpansionPlan::Kind;

/// `columns` may be 0 if it is not known yet.
Matrix ask(const std::function<Matrix(const Matrix&)>& function, std::string_view name,
           const Matrix& points, Index columns) {
  require(function != nullptr,
          "the features are your own, and their {} are not set; a saved model does not hold them",
          name);
  Matrix answer = function(points);
  require(answer.rows == points.rows && (columns == 0 || answer.columns == columns),
          "the features' {} have {} rows of {} numbers, but need {} rows of {}", name, answer.rows,
          answer.columns, points.rows, columns == 0 ? answer.columns : columns);
  require_filled(answer, fmt::format("the table of the features' {}", name));
  return answer;
}

}  // namespace

FeaturePlan FeaturePlan::choose(Algebra& on_cpu, const Steps& steps, const CostFeatures& options) {
  if (const auto* given = std::get_if<OwnFeatures>(&options)) {
    const Index entries = ask(given->jacobians, "jacobians", steps.along_paths(1), 0).columns;
    require(entries % steps.axes == 0,
            "the features' jacobians have {} numbers for a point, which has {} axes", entries,
            steps.axes);
    return {.expansion = {.inputs = steps.axes, .features = entries / steps.axes}, .own = *given};
  }
  const auto* bases = std::get_if<RadialBases>(&options);
  const ExpansionOptions chosen =
      bases != nullptr ? ExpansionOptions(*bases) : std::get<PolynomialTerms>(options);
  const Index count = count_features(chosen, steps.axes);
  const Matrix places = steps.along_paths(rows_for_centres(bases != nullptr ? count : 0));
  const Table table(on_cpu.backend(), places, "the positions");
  FeaturePlan plan{.expansion = plan_expansion(on_cpu, table, chosen)};
  if (bases == nullptr) {
    const Moments moments = table.measure(on_cpu);
    plan.origin = moments.means();
    plan.units = moments.spreads();
  }
  return plan;
}

Matrix FeaturePlan::weigh(Algebra& algebra, const std::shared_ptr<Backend>& backend, Matrix points,
                          const Matrix& weights) const {
  for (Index r = 0; r < points.rows; ++r) {
    for (Index c = 0; c < std::ssize(origin); ++c)
      points(r, c) = (points(r, c) - origin[c]) / units[c];
  }
  const Table table(*backend, points, "the points");
  const Expander expander(backend, expansion);
  const OwnedBlock factors = algebra.upload(weights);
  Matrix sums = make_matrix(points.rows, weights.columns);
  for_each_batch(algebra, "costs", points.rows, count(), [&](Range some) {
    const OwnedBlock values =
        is_own() ? algebra.upload(ask(own.values, "values", slice_rows(points, some), count()))
                 : expander(table, some);
    algebra.download(algebra.product(values, factors), &sums(some.begin, 0));
  });
  return sums;
}

void FeaturePlan::write(io::NpzWriter& archive) const {
  if (is_own()) {
    archive.add_number("inputs", static_cast<double>(axes()));
    archive.add_number("own_features", static_cast<double>(count()));
    return;
  }
  write_plan(archive, expansion);
  if (is_radial()) return;
  archive.add("origin", origin);
  archive.add("units", units);
}

FeaturePlan FeaturePlan::read(const io::NpzReader& archive) {
  if (archive.has("own_features")) {
    const Index inputs = archive.count("inputs");
    require(inputs > 0 && inputs <= Table::max_columns, "it has {} inputs", inputs);
    return {.expansion = {.inputs = inputs, .features = archive.count("own_features")}};
  }
  FeaturePlan plan{.expansion = read_plan(archive)};
  if (!plan.is_radial()) {
    require(plan.expansion.kind == Kind::polynomial, "its features have no derivatives");
    plan.origin = archive.vector("origin", plan.axes());
    plan.units = archive.vector("units", plan.axes());
  }
  for (const double length : plan.is_radial() ? plan.expansion.per_input : plan.units)
    require(length > 0, "its features have a length of {}", length);
  return plan;
}

FeatureSlopes::FeatureSlopes(Backend& backend, const FeaturePlan& plan)
    : backend_(&backend), plan_(&plan) {
  if (plan.is_own()) return;
  Matrix frame{.rows = plan.axes(), .columns = 2};
  for (Index axis = 0; axis < frame.rows; ++axis) {
    frame(axis, 0) = plan.is_radial() ? 0 : plan.origin[axis];
    frame(axis, 1) = 1 / (plan.is_radial() ? plan.expansion.per_input : plan.units)[axis];
  }
  const Algebra algebra(backend);
  table_ = algebra.upload(plan.expansion.table);
  frame_ = algebra.upload(frame);
}

Block FeatureSlopes::stage(std::span<const double> values, Index rows,
                           Buffer<double>& memory) const {
  if (memory.size() < std::ssize(values)) memory = Buffer<double>(*backend_, std::ssize(values));
  memory.upload(values);
  return {.data = memory.data(), .rows = rows, .columns = std::ssize(values) / rows};
}

void FeatureSlopes::find(std::span<const double> points, const Block& target) {
  if (points.empty()) return;
  const Index axes = plan_->axes();
  FindSlopes kernel{
      .kind = plan_->is_radial() ? FindSlopes::Kind::radial : FindSlopes::Kind::polynomial,
      .features = plan_->count(),
      .table = table_,
      .frame = frame_,
      .points = stage(points, axes + 1, points_),
      .slopes = target};
  if (plan_->is_own()) {
    Matrix positions{.rows = kernel.count(), .columns = axes};
    for (Index r = 0; r < positions.rows; ++r)
      std::copy_n(&points[r * (axes + 1)], axes, &positions(r, 0));
    const Index entries = plan_->count() * axes;
    kernel.kind = FindSlopes::Kind::given;
    kernel.table =
        stage(ask(plan_->own.jacobians, "jacobians", positions, entries).values, entries, given_);
  }
  backend_->run(kernel);
}

}  // namespace syncline::detail
