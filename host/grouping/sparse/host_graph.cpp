#include "host/grouping/sparse/host_graph.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace syncline::detail {
namespace {

constexpr Index rows_per_task = 4096;

Buffer<Index> read_offsets(CpuBackend& cpu, const SparseView& f) {
  Buffer<Index> starts(cpu, f.size + 1);
  visit_elements(f.offset_dtype, f.offsets, [&](const auto* offsets) {
    double before = 0;
    for (Index r = 0; r <= f.size; ++r) {
      const double offset = to_double(offsets[r]);
      if (offset < before || offset > static_cast<double>(r == 0 ? 0 : f.entries)) {
        reject("the matrix's offset {} is {:.0f}; they must rise from 0 to at most its {} entries",
               r, offset, f.entries);
      }
      starts.data()[r] = static_cast<Index>(before = offset);
    }
  });
  return starts;
}

/// Columns that are out of range become -1.
Buffer<std::int32_t> narrow_columns(CpuBackend& cpu, const SparseView& f, Index entries) {
  Buffer<std::int32_t> narrow(cpu, entries);
  cpu.threads().for_ranges(entries, 64 * rows_per_task, [&](Range part) {
    visit_elements(f.column_dtype, f.columns, [&]<class T>(const T* columns) {
      if constexpr (std::is_integral_v<T>) {
        for (Index p = part.begin; p < part.end; ++p) {
          const bool fits =
              std::cmp_greater_equal(+columns[p], 0) && std::cmp_less(+columns[p], f.size);
          narrow.data()[p] = fits ? static_cast<std::int32_t>(+columns[p]) : -1;
        }
      }
    });
  });
  return narrow;
}

struct Findings {
  Bounds bounds;
  bool valid = true;
  bool tidy = true;
  Index longest = 0;
};

template <class T>
Findings inspect(const CheckedRows& all, const T* values, Index size, Range rows) {
  const Index* starts = all.starts.data();
  const std::int32_t* columns = all.columns;
  Findings found;
  double low = 0;
  double high = 0;
  for (Index r = rows.begin; r < rows.end; ++r) {
    found.longest = std::max(found.longest, starts[r + 1] - starts[r]);
    std::int32_t before = -1;
    for (Index p = starts[r]; p < starts[r + 1]; ++p) {
      const std::int32_t column = columns[p];
      const double value = to_double(values[p]);
      if (column <= before || column == r) found.tidy = false;
      if (column < 0 || column >= size) found.valid = false;
      // False for NaN, and seldom else after the first few entries.
      const bool within = value >= low && value <= high;
      if (!within) [[unlikely]] {
        found.valid = found.valid && std::isfinite(value);
        if (column != r) low = std::min(low, value);
        if (column != r) high = std::max(high, value);
      }
      before = column;
    }
  }
  found.bounds = {.low = low, .high = high};
  return found;
}

void name_fault(const SparseView& f, const CheckedRows& all, Range rows) {
  for (Index r = rows.begin; r < rows.end; ++r) {
    for (Index p = all.starts.data()[r]; p < all.starts.data()[r + 1]; ++p) {
      require(all.columns[p] >= 0 && all.columns[p] < f.size,
              "row {} of the matrix has the column {:.0f}; columns count from 0 to {}", r,
              element_at(f.column_dtype, f.columns, p), f.size - 1);
      const double value = element_at(f.dtype, f.values, p);
      if (!std::isfinite(value)) reject_not_finite(r, all.columns[p], value);
    }
  }
}

template <class T>
void scale_rows(const T* values, Range rows, const Scaling& scaling, const OwnedGraph& graph) {
  const Index* starts = graph.starts.data();
  for (Index r = rows.begin; r < rows.end; ++r) {
    double strongest = 0;
    for (Index p = starts[r]; p < starts[r + 1]; ++p) {
      strongest = std::max(strongest, to_double(values[p]));
      graph.weights.data()[p] = static_cast<float>(scaling(to_double(values[p])));
    }
    scaling.require_holds(r, strongest);
  }
}

using Entry = std::pair<std::int32_t, double>;

void write_row(std::vector<Entry>& row, Index r, const Scaling& scaling, const OwnedGraph& graph) {
  if (!std::ranges::is_sorted(row)) std::ranges::sort(row);
  Index end = graph.starts.data()[r];
  double strongest = 0;
  for (auto entry = row.begin(); entry != row.end();) {
    const std::int32_t column = entry->first;
    double sum = 0;
    for (; entry != row.end() && entry->first == column; ++entry) sum += entry->second;
    if (column == r) continue;
    if (!std::isfinite(sum)) reject_not_finite(r, column, sum);
    strongest = std::max(strongest, sum);
    graph.columns.data()[end] = column;
    graph.weights.data()[end++] = static_cast<float>(scaling(sum));
  }
  scaling.require_holds(r, strongest);
  graph.ends.data()[r] = end;
}

}  // namespace

CheckedRows check_rows(CpuBackend& cpu, const SparseView& f) {
  CheckedRows rows{.starts = read_offsets(cpu, f),
                   .columns = static_cast<const std::int32_t*>(f.columns)};
  if (size_of(f.column_dtype) != sizeof(std::int32_t)) {
    rows.narrowed_columns = narrow_columns(cpu, f, rows.starts.download(f.size));
    rows.columns = rows.narrowed_columns.data();
  }
  std::vector<Findings> parts(ceil_div(f.size, rows_per_task));
  cpu.threads().for_ranges(f.size, rows_per_task, [&](Range part) {
    parts[part.begin / rows_per_task] = visit_elements(
        f.dtype, f.values, [&](const auto* values) { return inspect(rows, values, f.size, part); });
  });
  for (Index i = 0; i < std::ssize(parts); ++i) {
    if (!parts[i].valid) name_fault(f, rows, {.begin = i * rows_per_task, .end = f.size});
    rows.bounds.include(parts[i].bounds);
    rows.tidy = rows.tidy && parts[i].tidy;
    rows.longest = std::max(rows.longest, parts[i].longest);
  }
  return rows;
}

OwnedGraph tidy_graph(CpuBackend& cpu, const SparseView& f, CheckedRows rows,
                      const Scaling& scaling) {
  const Index* starts = rows.starts.data();
  OwnedGraph graph{.view = {.size = f.size,
                            .starts = starts,
                            .ends = starts + 1,
                            .columns = rows.columns,
                            .weights = static_cast<const float*>(f.values),
                            .longest_row = rows.longest},
                   .starts = std::move(rows.starts),
                   .columns = std::move(rows.narrowed_columns)};
  if (rows.tidy && f.dtype == DType::float32 && scaling.factor == 1 && std::isinf(scaling.floor)) {
    return graph;
  }

  graph.weights = Buffer<float>(cpu, starts[f.size]);
  graph.view.weights = graph.weights.data();
  if (rows.tidy) {
    cpu.threads().for_ranges(f.size, rows_per_task, [&](Range part) {
      visit_elements(f.dtype, f.values,
                     [&](const auto* values) { scale_rows(values, part, scaling, graph); });
    });
    return graph;
  }

  graph.ends = Buffer<Index>(cpu, f.size);
  if (graph.columns.size() == 0) graph.columns = Buffer<std::int32_t>(cpu, starts[f.size]);
  cpu.threads().for_ranges(f.size, rows_per_task, [&](Range part) {
    std::vector<Entry> row;
    for (Index r = part.begin; r < part.end; ++r) {
      row.resize(starts[r + 1] - starts[r]);
      visit_elements(f.dtype, f.values, [&](const auto* values) {
        for (Index p = starts[r]; p < starts[r + 1]; ++p) {
          row[p - starts[r]] = {rows.columns[p], to_double(values[p])};
        }
      });
      write_row(row, r, scaling, graph);
    }
  });
  graph.view.ends = graph.ends.data();
  graph.view.columns = graph.columns.data();
  return graph;
}

}  // namespace syncline::detail
