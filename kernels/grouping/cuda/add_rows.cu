// Keeps the table of support up to date.

#include <array>

#include "kernels/cuda/launch.cuh"
#include "kernels/grouping/cuda/rows.cuh"
#include "kernels/grouping/cuda/tuned.cuh"

namespace syncline::detail {
namespace {

template <class T>
__global__ void __launch_bounds__(block_threads, streaming_blocks) add_rows(const AddRows kernel) {
  const Range columns = kernel.matrix.columns;
  const RowTask task = row_task<T>(columns);
  const Range positions = kernel.members.of(task.list);
  if (task.first_column >= columns.end || positions.empty()) return;

  std::array<double, thread_columns<T>> sums{};
  stream_rows<T>(kernel.matrix, kernel.members.order, positions, task.first_column,
                 [&](std::int32_t /*row*/, const Entries<T>& f) {
                   SYNCLINE_UNROLL
                   for (int i = 0; i < thread_columns<T>; ++i) sums[i] += f[i];
                 });
  SYNCLINE_UNROLL
  for (int i = 0; i < thread_columns<T>; ++i) {
    const Index column = task.first_column + i;
    if (column < columns.end) kernel.table.at(task.list, column) += kernel.sign * sums[i];
  }
}

}  // namespace

void launch(CudaBackend& gpu, const AddRows& kernel) {
  visit_type(kernel.matrix, [&]<class T>(T /*entry*/) {
    launch_blocks(gpu, kernel.members.label_count * column_blocks<T>(kernel.matrix.columns.size()),
                  add_rows<T>, kernel);
  });
}

}  // namespace syncline::detail
