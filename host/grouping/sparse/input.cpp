#include "host/grouping/sparse/input.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "host/core/source.hpp"
#include "host/grouping/dense/interaction.hpp"
#include "host/grouping/entries.hpp"
#include "host/grouping/sparse/host_graph.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/sparse/kernels.hpp"

namespace syncline::detail {
namespace {

// From this share of the entries on, the dense kernels are the faster.
constexpr double dense_share = 0.25;

void require_valid_shape(const SparseView& f) {
  require(f.size > 0, "the matrix is empty: it has no rows");
  require(f.size <= max_sparse_features, "the matrix has {} rows; the limit is {}", f.size,
          max_sparse_features);
  require(f.offsets != nullptr && (f.entries == 0 || (f.columns != nullptr && f.values != nullptr)),
          "the matrix has no data");
  require(!is_floating(f.offset_dtype) && !is_floating(f.column_dtype),
          "the matrix's offsets and columns must be integers");
}

std::unique_ptr<Interaction> load_dense(Backends& backends, const SparseView& f,
                                        const CheckedRows& rows, const GroupingOptions& options,
                                        std::string_view what) {
  require_host_memory(12.0 * static_cast<double>(f.size) * static_cast<double>(f.size), what);
  std::vector<double> entries(f.size * f.size);
  const Index* starts = rows.starts.data();
  for (Index r = 0; r < f.size; ++r) {
    for (Index p = starts[r]; p < starts[r + 1]; ++p) {
      entries[(r * f.size) + rows.columns[p]] += element_at(f.dtype, f.values, p);
    }
  }
  // Float64 is never read in place, so the entries need not outlive this.
  return std::make_unique<DenseInteraction>(backends, matrix_view(entries.data(), f.size, f.size),
                                            options);
}

OwnedGraph upload(Backend& backend, const Graph& host, Index entries) {
  OwnedGraph graph{.view = host,
                   .starts = Buffer<Index>(backend, std::span(host.starts, host.size)),
                   .ends = Buffer<Index>(backend, std::span(host.ends, host.size)),
                   .columns = Buffer<std::int32_t>(backend, std::span(host.columns, entries)),
                   .weights = Buffer<float>(backend, std::span(host.weights, entries))};
  graph.view.starts = graph.starts.data();
  graph.view.ends = graph.ends.data();
  graph.view.columns = graph.columns.data();
  graph.view.weights = graph.weights.data();
  return graph;
}

void require_symmetric(Backend& backend, const Graph& stored, const Graph& host, float tolerance,
                       double scale) {
  constexpr std::int32_t none = std::numeric_limits<std::int32_t>::max();
  const Buffer<std::int32_t> first_row(backend, std::span(&none, 1));
  const Census<1> census(backend, stored.size);
  FindSparseAsymmetry check{.graph = stored,
                            .tolerance = tolerance,
                            .thorough = false,
                            .first_row = first_row.data(),
                            .surplus = census.column(0)};
  backend.run(check);
  check.thorough = census.totals()[0] != 0;
  if (check.thorough) backend.run(check);
  const Index row = first_row.download(0);
  if (row == none) return;

  check.graph = host;
  for (Index p = host.starts[row]; p < host.ends[row]; ++p) {
    const float mirrored = host.find(host.columns[p], row);
    if (check.differs(row, host.weights[p], mirrored)) {
      reject_asymmetric(row, host.columns[p], host.weights[p] / scale, mirrored / scale);
    }
  }
}

}  // namespace

std::unique_ptr<Interaction> load(Backends& backends, const SparseView& given,
                                  const GroupingOptions& options) {
  require_valid_shape(given);
  HostCopies on_host(backends);
  const SparseView f = on_host(given);
  CheckedRows rows = check_rows(backends.cpu(), f);
  const Index entries = rows.starts.download(f.size);
  const double separation = options.separation.value_or(0);
  if (separation < 0) {
    return load_dense(backends, f, rows, options,
                      "a negative separation makes every pair attract, and the dense matrix");
  }
  if (options.storage != Storage::automatic ||
      static_cast<double>(entries) >= dense_share * static_cast<double>(f.size * f.size)) {
    return load_dense(backends, f, rows, options, "the dense matrix");
  }

  const auto items = static_cast<double>(entries + (4 * f.size));
  const std::shared_ptr<Backend> backend =
      backends.choose({.core_seconds = 5e-8 * items, .device_bytes = 32 * items});
  // Tidy rows would be read in place, and the copies end with this call.
  if (given.gpu != host_memory && backend->is_host()) rows.tidy = false;
  rows.bounds.include({.low = -separation});
  const Scaling scaling = choose_scaling(rows.bounds);
  OwnedGraph host = tidy_graph(backends.cpu(), f, std::move(rows), scaling);
  host.view.repulsion = -scaling(-separation);

  OwnedGraph on_device = backend->is_host() ? OwnedGraph() : upload(*backend, host.view, entries);
  OwnedGraph& stored = backend->is_host() ? host : on_device;
  require_symmetric(*backend, stored.view, host.view, symmetry_tolerance(f.dtype), scaling.factor);
  return std::make_unique<SparseInteraction>(
      backend, std::move(stored),
      GraphUnits{.scale = scaling.factor, .separation = separation, .total_mass = f.size});
}

}  // namespace syncline::detail
