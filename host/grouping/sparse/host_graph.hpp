#pragma once

// Checking the caller's compressed rows, and turning them into a graph on the host.

#include "host/grouping/entries.hpp"
#include "host/grouping/sparse/interaction.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace syncline::detail {

/// Rows whose offsets and columns are in range, and whose entries are finite.
struct CheckedRows {
  Buffer<Index> starts;  ///< One more than there are rows.
  const std::int32_t* columns = nullptr;
  Buffer<std::int32_t> narrowed_columns{};  ///< Empty if `columns` are the caller's.
  Bounds bounds{};                          ///< Of the entries off the diagonal.
  bool tidy = true;  ///< Whether each row's columns rise, and leave out the diagonal.
  Index longest = 0;
};

CheckedRows check_rows(CpuBackend& cpu, const SparseView& f);

/// Sorts the rows, adds up repeated entries, drops the diagonal and scales. Where none of that is
/// needed, the graph refers to the caller's arrays.
OwnedGraph tidy_graph(CpuBackend& cpu, const SparseView& f, CheckedRows rows,
                      const Scaling& scaling);

}  // namespace syncline::detail
