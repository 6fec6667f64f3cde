// The product of the matrix with the CLM's activities, by cuBLAS. It reads the matrix in place
// where it can. Panels that hold the diagonal, or need a wider type, are first staged in a buffer
// that fits the L2 cache.

#include "kernels/cuda/launch.cuh"
#include "kernels/grouping/cuda/tuned.cuh"

namespace syncline::detail {
namespace {

constexpr Index staged_bytes = Index{16} << 20U;
// The columns of one product. The fewer, the smaller the square that holds their diagonal.
constexpr Index widest = 4096;

struct RoundActivities {
  LayerTable activity;
  Index entries;
  Half* rounded;

  [[nodiscard]] SYNCLINE_HD Index count() const { return entries; }
  SYNCLINE_HD void operator()(Index i) const { rounded[i] = to_half(activity.data[i]); }
};

/// Adds up the field of some columns, panel by panel. `activities` and `panel` are of `dtype`.
void multiply_columns(CudaBackend& gpu, const LateralField& kernel, Range columns, DType dtype,
                      const std::byte* activities, std::byte* panel) {
  const DenseMatrix& matrix = kernel.matrix;
  const Index entry_bytes = size_of(dtype);
  const Index panel_stride = round_up(columns.size(), row_alignment);
  const Index panel_rows =
      staged_bytes / (panel_stride * entry_bytes * row_alignment) * row_alignment;

  for (Index first = 0; first < matrix.size;) {
    const bool on_diagonal = first >= columns.begin && first < columns.end;
    Range rows{.begin = first, .end = matrix.size};
    if (matrix.dtype == dtype && first < columns.end) {
      rows.end = on_diagonal ? columns.end : columns.begin;
    }
    const Index corner = ((first * matrix.stride) + columns.begin) * size_of(matrix.dtype);
    Operand entries{.data = static_cast<const std::byte*>(matrix.data) + corner,
                    .stride = matrix.stride};
    if (matrix.dtype != dtype || on_diagonal) {
      rows.end = std::min(rows.end, first + panel_rows);
      launch(gpu, ConvertBlock{.source = matrix,
                               .rows = rows,
                               .columns = columns,
                               .factor = 1,
                               .target = panel,
                               .target_dtype = dtype,
                               .target_stride = panel_stride});
      entries = {.data = panel, .stride = panel_stride};
    }
    gpu.multiply(
        {.rows = kernel.layers,
         .columns = columns.size(),
         .depth = rows.size(),
         .dtype = dtype,
         .left = {.data = activities + (first * entry_bytes), .stride = kernel.activity.stride},
         .right = entries,
         .result = &kernel.field.at(0, columns.begin),
         .result_stride = kernel.field.stride,
         .accumulate = first > 0,
         .may_round = kernel.may_round});
    first = rows.end;
  }
}

}  // namespace

void launch(CudaBackend& gpu, const LateralField& kernel) {
  const bool halves = kernel.may_round && kernel.matrix.dtype != DType::float32;
  const DType dtype = halves ? DType::float16 : DType::float32;
  const Index padded_size = round_up(kernel.matrix.size, row_alignment);
  const Index panel_bytes = std::min(staged_bytes, padded_size * padded_size * size_of(dtype));
  const Index rounded_entries = halves ? kernel.layers * kernel.activity.stride : 0;
  std::byte* panel = gpu.scratch(panel_bytes + (rounded_entries * size_of(dtype)));
  std::byte* rounded = panel + panel_bytes;
  launch(gpu, RoundActivities{.activity = kernel.activity,
                              .entries = rounded_entries,
                              .rounded = reinterpret_cast<Half*>(rounded)});

  const std::byte* activities =
      halves ? rounded : reinterpret_cast<std::byte*>(kernel.activity.data);
  for (Index first = kernel.features.begin; first < kernel.features.end; first += widest) {
    const Range columns{.begin = first, .end = std::min(first + widest, kernel.features.end)};
    multiply_columns(gpu, kernel, columns, dtype, activities, panel);
  }
}

}  // namespace syncline::detail
