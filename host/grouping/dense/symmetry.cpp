#include "host/grouping/dense/symmetry.hpp"

#include <algorithm>
#include <limits>

#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr Index panel_bytes = Index{1} << 20U;
constexpr Index least_panel_rows = 128;

Range panel_of(Range rows, Index first, Index height) {
  return {.begin = std::min(rows.begin + first, rows.end),
          .end = std::min(rows.begin + first + height, rows.end)};
}

/// Gets the mirror images of this rank's entries from the rank `distance` ahead, panel by panel.
void check_with(const DenseInteraction& f, int distance, FindAsymmetry kernel) {
  Backend& backend = f.backend();
  const Split& split = f.columns();
  const int count = f.ranks().count();
  const int ahead = (f.ranks().rank() + distance) % count;
  const int behind = (f.ranks().rank() + count - distance) % count;
  const DenseMatrix& own = f.matrix();
  const Index entry_bytes = size_of(own.dtype);
  const Index widest = f.ranks().reduced(own.columns.size(), Reduction::most);
  const Index height = std::max(least_panel_rows, panel_bytes / (widest * entry_bytes));

  std::vector<std::byte> sent;
  std::vector<std::byte> received;
  Buffer<std::byte> on_gpu(backend, backend.is_host() ? 0 : height * widest * entry_bytes);
  for (Index first = 0; first < widest; first += height) {
    const Range shown = panel_of(split.of(behind), first, height);
    sent.resize(shown.size() * own.columns.size() * entry_bytes);
    if (!shown.empty()) {
      const MatrixView block{
          .data = static_cast<const std::byte*>(own.data) +
                  (((shown.begin * own.stride) + own.columns.begin) * entry_bytes),
          .dtype = own.dtype,
          .rows = shown.size(),
          .columns = own.columns.size(),
          .row_stride = own.stride};
      copy_elements(backend, block, sent.data(), block.columns);
    }
    kernel.checked_rows = panel_of(own.columns, first, height);
    received.resize(kernel.checked_rows.size() * split.of(ahead).size() * entry_bytes);
    f.ranks().pass(sent, behind, received, ahead);
    if (received.empty()) continue;
    if (!backend.is_host()) on_gpu.upload(received);
    kernel.matrix = DenseMatrix{.data = backend.is_host() ? received.data() : on_gpu.data(),
                                .dtype = own.dtype,
                                .size = own.size,
                                .stride = split.of(ahead).size(),
                                .columns = split.of(ahead)}
                        .starting_at(kernel.checked_rows.begin);
    backend.run(kernel);
  }
}

}  // namespace

void require_symmetric(const DenseInteraction& f, const RowSummary* rows,
                       const MatrixSource& source) {
  constexpr std::int32_t none = std::numeric_limits<std::int32_t>::max();
  const Buffer<std::int32_t> first_row(f.backend(), std::span(&none, 1));
  const FindAsymmetry kernel{.matrix = f.matrix(),
                             .checked_rows = f.matrix().columns,
                             .mirror = f.matrix(),
                             .rows = rows,
                             .tolerance = symmetry_tolerance(source.own.view().dtype),
                             .first_row = first_row.data()};
  f.backend().run(kernel);
  for (int distance = 1; 2 * distance <= f.ranks().count(); ++distance)
    check_with(f, distance, kernel);
  if (const Index row = f.ranks().reduced(first_row.download(0), Reduction::least); row != none)
    reject_asymmetric_row(source, row, kernel.tolerance);
}

}  // namespace syncline::detail
