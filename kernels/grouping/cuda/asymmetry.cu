// Compares the matrix with its transpose. Shared memory turns each tile, so both reads coalesce.

#include <array>

#include "kernels/cuda/launch.cuh"
#include "kernels/grouping/cuda/tuned.cuh"

namespace syncline::detail {
namespace {

constexpr int transpose_side = 32;
constexpr int rows_at_once = block_threads / transpose_side;

__global__ void __launch_bounds__(block_threads) compare_tiles(const FindAsymmetry kernel) {
  // The extra column puts the entries of a column in different banks.
  __shared__ std::array<std::array<float, transpose_side + 1>, transpose_side> mirrored;

  const DenseMatrix& matrix = kernel.matrix;
  const Index tiles = ceil_div(matrix.columns.size(), transpose_side);
  const Index top = kernel.checked_rows.begin + (blockIdx.x / tiles * transpose_side);
  const Index left = matrix.columns.begin + (blockIdx.x % tiles * transpose_side);
  if (left < kernel.first_column(top)) return;

  const auto x = static_cast<int>(threadIdx.x % transpose_side);
  const auto first_y = static_cast<int>(threadIdx.x / transpose_side);
  for (int y = first_y; y < transpose_side; y += rows_at_once) {
    if (left + y < matrix.columns.end && top + x < kernel.checked_rows.end)
      mirrored[x][y] = kernel.mirror.at(left + y, top + x);
  }
  __syncthreads();
  for (int y = first_y; y < transpose_side; y += rows_at_once) {
    const Index row = top + y;
    const Index column = left + x;
    if (row < kernel.checked_rows.end && column < matrix.columns.end) {
      kernel.check(row, column, matrix.at(row, column), mirrored[y][x]);
    }
  }
}

}  // namespace

void launch(CudaBackend& gpu, const FindAsymmetry& kernel) {
  const Index down = ceil_div(kernel.checked_rows.size(), transpose_side);
  launch_blocks(gpu, down * ceil_div(kernel.matrix.columns.size(), transpose_side), compare_tiles,
                kernel);
}

}  // namespace syncline::detail
