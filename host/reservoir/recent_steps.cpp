#include "host/reservoir/recent_steps.hpp"

namespace syncline::detail {

void RecentSteps::add(const Algebra& algebra, const Series& series, Index age, Index count) {
  if (age != end_age) inputs = targets = Matrix();
  end_age = age + series.steps();
  const Range rows{.begin = std::max<Index>(0, series.steps() - count), .end = series.steps()};
  const Index total = targets.rows + rows.size();
  const Index kept = rows.begin > 0 || total > 2 * count ? count : total;
  const auto append = [&](const std::optional<Table>& table, Matrix& matrix) {
    if (table) {
      const Matrix added = algebra.download(table->read(rows));
      matrix.values.insert(matrix.values.end(), added.values.begin(), added.values.end());
      matrix.columns = added.columns;
    }
    matrix.rows = kept;
    matrix.values.erase(matrix.values.begin(), matrix.values.end() - (kept * matrix.columns));
  };
  append(series.inputs, inputs);
  append(series.targets, targets);
  is_new = true;
}

void RecentSteps::write(io::NpzWriter& archive) const {
  if (targets.rows == 0) return;
  if (inputs.columns > 0) archive.add("recent_inputs", inputs);
  archive.add("recent_targets", targets);
  archive.add("recent_is_new", is_new ? 1 : 0);
  archive.add_number("recent_end_age", static_cast<double>(end_age));
  archive.add_number("starts", static_cast<double>(starts));
}

RecentSteps RecentSteps::read(const io::NpzReader& archive, const StateShape& shape) {
  RecentSteps recent;
  if (!archive.has("recent_targets")) return recent;
  recent.targets = archive.matrix("recent_targets", io::any_extent, shape.outputs);
  recent.inputs.rows = recent.targets.rows;
  if (shape.inputs > 0)
    recent.inputs = archive.matrix("recent_inputs", recent.targets.rows, shape.inputs);
  recent.is_new = archive.count("recent_is_new") != 0;
  recent.end_age = archive.count("recent_end_age");
  recent.starts = archive.count("starts");
  return recent;
}

}  // namespace syncline::detail
