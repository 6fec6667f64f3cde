// Converts a block of the matrix, with a thread for every 16 bytes that it reads.

#include <algorithm>
#include <array>

#include "kernels/cuda/launch.cuh"
#include "kernels/grouping/cuda/rows.cuh"
#include "kernels/grouping/cuda/tuned.cuh"

namespace syncline::detail {
namespace {

template <class T, int Count>
struct alignas(std::min<Index>(Count * sizeof(T), row_alignment)) Pack {
  std::array<T, Count> values;
};

template <class Source>
__global__ void __launch_bounds__(block_threads) convert_block(const ConvertBlock kernel) {
  constexpr int count = thread_columns<Source>;
  const RowTask task = row_task<Source>(kernel.columns);
  const Index remaining = kernel.columns.end - task.first_column;
  if (remaining <= 0) return;
  const Index row = kernel.rows.begin + task.list;
  const Index column = task.first_column;
  const Source* source =
      static_cast<const Source*>(kernel.source.data) + (row * kernel.source.stride) + column;
  const Entries<Source> entries = unpack<Source>(__ldcs(reinterpret_cast<const uint4*>(source)),
                                                 static_cast<unsigned>(row - column));

  kernel.visit_target(task.list, [&](auto* target) {
    using Target = std::remove_pointer_t<decltype(target)>;
    target += column - kernel.columns.begin;
    Pack<Target, count> pack;
    SYNCLINE_UNROLL
    for (int i = 0; i < count; ++i) {
      pack.values[i] = round_to<Target>(i < remaining ? kernel.factor * entries[i] : 0);
      if (remaining < count && i < remaining) target[i] = pack.values[i];
    }
    if (remaining >= count) *reinterpret_cast<Pack<Target, count>*>(target) = pack;
  });
}

}  // namespace

void launch(CudaBackend& gpu, const ConvertBlock& kernel) {
  visit_type(kernel.source, [&]<class T>(T /*entry*/) {
    launch_blocks(gpu, kernel.rows.size() * column_blocks<T>(kernel.columns.size()),
                  convert_block<T>, kernel);
  });
}

}  // namespace syncline::detail
