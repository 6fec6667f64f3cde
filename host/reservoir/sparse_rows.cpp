#include "host/reservoir/sparse_rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/algebra/table.hpp"
#include "host/core/check.hpp"
#include "kernels/reservoir/drive.hpp"
#include "syncline/reservoir.hpp"

namespace syncline {
namespace detail {
namespace {

SparseMatrix restricted(const SparseMatrix& matrix, std::span<const std::int32_t> members,
                        std::vector<std::int32_t>& places) {
  for (std::int32_t i = 0; i < std::ssize(members); ++i) places[members[i]] = i;
  SparseMatrix part{.offsets = {0}, .columns = {}, .values = {}};
  for (const std::int32_t r : members) {
    for (Index e = matrix.offsets[r]; e < matrix.offsets[r + 1]; ++e) {
      if (places[matrix.columns[e]] < 0) continue;
      part.columns.push_back(places[matrix.columns[e]]);
      part.values.push_back(matrix.values[e]);
    }
    part.offsets.push_back(std::ssize(part.values));
  }
  for (const std::int32_t r : members) places[r] = -1;
  return part;
}

}  // namespace

SparseMatrix tidied(const SparseMatrix& matrix, Index columns, std::string_view name) {
  const auto& [offsets, sources, values] = matrix;
  require(offsets.size() > 1 && offsets.front() == 0 && std::ranges::is_sorted(offsets) &&
              offsets.back() == std::ssize(values) && sources.size() == values.size(),
          "the offsets of {} must rise from 0 to the number of its entries", name);
  SparseMatrix tidy{.offsets = {0}, .columns = {}, .values = {}};
  tidy.columns.reserve(values.size());
  tidy.values.reserve(values.size());
  std::vector<std::pair<std::int32_t, float>> row;
  for (Index r = 0; r < rows_of(matrix); ++r) {
    row.clear();
    for (Index e = offsets[r]; e < offsets[r + 1]; ++e) row.emplace_back(sources[e], values[e]);
    if (!std::ranges::is_sorted(row))
      std::ranges::stable_sort(row, {}, &std::pair<std::int32_t, float>::first);
    for (auto entry = row.begin(); entry != row.end();) {
      auto [column, value] = *entry++;
      for (; entry != row.end() && entry->first == column; ++entry) value += entry->second;
      require(column >= 0 && column < columns, "row {} of {} has the column {}, but there are {}",
              r, name, column, columns);
      require(std::fabs(value) <= largest_signal,
              "{} holds {} at row {}, column {}; every entry must be finite, and at most {:g}",
              name, value, r, column, largest_signal);
      if (value == 0) continue;
      tidy.columns.push_back(column);
      tidy.values.push_back(value);
    }
    tidy.offsets.push_back(std::ssize(tidy.values));
  }
  return tidy;
}

// Tarjan's algorithm, on a stack of its own.
void for_each_strong_part(const SparseMatrix& matrix,
                          const std::function<void(const SparseMatrix&)>& use) {
  struct Visit {
    std::int32_t node;
    Index next_entry;
    std::int32_t place;  ///< Among the open nodes.
  };
  constexpr std::int32_t unseen = -1;
  const auto size = static_cast<std::int32_t>(rows_of(matrix));
  std::vector<std::int32_t> lowest(size, unseen);  // The first open place that each node reaches.
  std::vector<std::int32_t> places(size, -1);
  std::vector<std::int32_t> open;
  std::vector<Visit> path;
  const auto enter = [&](std::int32_t node) {
    lowest[node] = static_cast<std::int32_t>(open.size());
    path.push_back({.node = node, .next_entry = matrix.offsets[node], .place = lowest[node]});
    open.push_back(node);
  };
  const auto close_from = [&](std::int32_t place) {
    const std::span members = std::span(open).subspan(place);
    std::ranges::sort(members);
    if (std::ssize(members) == size) {
      use(matrix);
    } else {
      use(restricted(matrix, members, places));
    }
    for (const std::int32_t member : members) lowest[member] = size;
    open.resize(place);
  };
  for (std::int32_t root = 0; root < size; ++root) {
    if (lowest[root] == unseen) enter(root);
    while (!path.empty()) {
      auto& [node, next_entry, place] = path.back();
      if (next_entry == matrix.offsets[node + 1]) {
        if (lowest[node] == place) close_from(place);
        path.pop_back();
      } else if (const std::int32_t other = matrix.columns[next_entry]; lowest[other] == unseen) {
        enter(other);
      } else {
        lowest[node] = std::min(lowest[node], lowest[other]);
        ++next_entry;
      }
    }
  }
}

}  // namespace detail

SparseMatrix to_sparse(const Matrix& matrix) {
  detail::require_filled(matrix, "the recurrent weights");
  detail::require(matrix.rows == matrix.columns,
                  "the recurrent weights have {} rows and {} columns, but must be square",
                  matrix.rows, matrix.columns);
  SparseMatrix sparse{.offsets = {0}, .columns = {}, .values = {}};
  for (Index r = 0; r < matrix.rows; ++r) {
    for (std::int32_t c = 0; c < matrix.columns; ++c) {
      if (matrix(r, c) == 0) continue;
      sparse.columns.push_back(c);
      sparse.values.push_back(static_cast<float>(matrix(r, c)));
    }
    sparse.offsets.push_back(std::ssize(sparse.values));
  }
  return sparse;
}

}  // namespace syncline
