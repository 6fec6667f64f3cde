#include "host/reservoir/series.hpp"

#include <algorithm>

#include "host/core/check.hpp"
#include "kernels/reservoir/kernels.hpp"

namespace syncline::detail {

Series::Series(Backend& backend, const Sequences& u, const std::optional<MatrixView>& y,
               const StateShape* shape) {
  const StateShape any;
  const StateShape& known = shape != nullptr ? *shape : any;
  require(shape == nullptr || u.rows.columns == known.inputs,
          "u has {} channels, but the model has {}", u.rows.columns, known.inputs);
  if (u.rows.columns != 0) inputs.emplace(backend, u.rows, "u");
  require(!y || shape == nullptr || known.outputs > 0, "y is given, but the model has no outputs");
  if (y) targets.emplace(backend, *y, "y", known.outputs);
  const Index rows = targets && !inputs ? targets->rows() : u.rows.rows;
  require(rows >= 0 && rows <= Table::max_rows, "u has {} rows; the limit is {}", rows,
          Table::max_rows);
  require(!y || y->rows == rows, "u has {} rows, but y has {}", rows, y ? y->rows : 0);

  Index end = 0;
  for (const Index length : u.lengths.empty() ? std::vector{rows} : u.lengths) {
    require(length >= 0 && length <= rows - end,
            "sequence {} has the length {}, but {} of the {} rows are left", sequences.size(),
            length, rows - end, rows);
    sequences.push_back({.begin = end, .end = end + length});
    end += length;
  }
  require(end == rows, "the lengths add up to {}, but there are {} rows", end, rows);
}

Index Series::steps() const {
  Index total = 0;
  for (const Range sequence : sequences) total += sequence.size();
  return total;
}

Range Series::longest() const { return std::ranges::max(sequences, {}, &Range::size); }

Series Series::with(std::vector<Range> others) const {
  Series changed(0);
  changed.inputs = inputs;
  changed.targets = targets;
  changed.sequences = std::move(others);
  return changed;
}

Series Series::first_steps(Index count) const {
  std::vector<Range> first;
  for (const Range sequence : sequences) {
    if (count == 0) break;
    first.push_back(
        {.begin = sequence.begin, .end = std::min(sequence.end, sequence.begin + count)});
    count -= first.back().size();
  }
  return with(std::move(first));
}

void Series::require_steps() const {
  const auto empty = std::ranges::find_if(sequences, &Range::empty);
  require(empty == sequences.end(), "sequence {} (counted from 0) has no steps",
          empty - sequences.begin());
}

Buffer<float> read_rows(const Algebra& algebra, const std::optional<Table>& table,
                        const ChannelUnit* units, std::span<const Range> ranges) {
  if (!table) return {};
  std::vector<Range> joined;
  Index rows = 0;
  for (const Range range : ranges) {
    if (joined.empty() || joined.back().end != range.begin) joined.push_back(range);
    joined.back().end = range.end;
    rows += range.size();
  }
  Buffer<float> values(algebra.backend(), rows * table->columns());
  float* target = values.data();
  const Index batch = algebra.batch_rows(table->columns(), false);
  for (const Range range : joined) {
    for (Index first = range.begin; first < range.end; first += batch) {
      const OwnedBlock block =
          table->read({.begin = first, .end = std::min(first + batch, range.end)});
      algebra.backend().run(StandardizeRows{.source = block, .units = units, .target = target});
      target += block.rows * block.columns;
    }
  }
  return values;
}

}  // namespace syncline::detail
