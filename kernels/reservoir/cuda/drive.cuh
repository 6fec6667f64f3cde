#pragma once

// Drives lanes on a GPU, in one of three ways:
// - A block takes a lane through all its steps.
// - For a few lanes of a large network, the whole grid does, and meets once a step.
// - For many lanes of a dense network, cuBLAS does each step's sums.

#include <cooperative_groups.h>

#include <utility>

#include "kernels/cuda/launch.cuh"
#include "kernels/reservoir/drive.hpp"

namespace syncline::detail {

inline constexpr int drive_threads = 512;
inline constexpr int drive_warps = drive_threads / WarpTeam::size;
/// The units that a block of a shared, dense lane sums at once: a sector of each signal's weights.
inline constexpr int shared_tile = 8;

template <class Cell>
struct DriveLaunch {
  Drive<Cell> drive;
  float* signals;  ///< Of all lanes, twice: each tick reads one copy and writes the other.
  Index signal_stride;
  Range steps;                  ///< This launch's share of the drive's.
  bool loads;                   ///< Whether it is the first.
  const float* sums = nullptr;  ///< The dense part's, if cuBLAS has done it.

  [[nodiscard]] SYNCLINE_HD float* signals_at(Index step, int tick) const {
    const Index ticks = ((step - drive.steps.begin) * drive.cell.ticks) + tick;
    return signals + (ticks % 2 * drive.lane_count * signal_stride);
  }
};

/// One block's part in a lane. If the lane is `Shared`, every block feeds the channels and reads
/// out, and all write the same values. That saves two of the grid's three meetings.
template <class Cell, bool Shared>
class LaneWork {
 public:
  __device__ explicit LaneWork(const DriveLaunch<Cell>& launch)
      : launch_(launch),
        drive_(launch.drive),
        index_(Shared ? 0 : blockIdx.x),
        lane_(drive_.lanes[index_]),
        state_(drive_.end_of(lane_)),
        threads_(static_cast<int>(blockDim.x)) {}

  __device__ void run() const {
    if (launch_.loads) load();
    const Index end = std::min(launch_.steps.end, lane_.steps);
    for (Index step = launch_.steps.begin; step < end; ++step) {
      for (int tick = 0; tick < drive_.cell.ticks; ++tick) {
        update(step, tick);
        meet();
        const bool is_last = tick + 1 == drive_.cell.ticks;
        if (is_last) deliver(step);
        feed(is_last ? step + 1 : step, is_last ? 0 : tick + 1);
      }
    }
  }

 private:
  __device__ static void meet() {
    if constexpr (Shared) {
      cooperative_groups::this_grid().sync();
    } else {
      __syncthreads();
    }
  }

  [[nodiscard]] __device__ float* signals(Index step, int tick) const {
    return launch_.signals_at(step, tick) + (index_ * launch_.signal_stride);
  }
  [[nodiscard]] __device__ Variables variables(Index unit) const {
    return {.first = state_ + unit, .stride = drive_.shape.units};
  }
  [[nodiscard]] __device__ Variables outputs() const {
    return {.first = state_ + drive_.shape.first_output(), .stride = 1};
  }

  __device__ void emit(Index unit, Index step, int tick) const {
    float* target = signals(step, tick);
    for (int k = 0; k < Cell::emitted; ++k)
      target[(k * drive_.shape.units) + unit] =
          lane_.setting.recurrent_gain * Cell::emit(variables(unit), k);
  }

  __device__ void load() const {
    if (!Shared || blockIdx.x == 0) {
      const float* start = drive_.start_of(lane_);
      for (Index i = threadIdx.x; i < drive_.shape.size(); i += threads_) state_[i] = start[i];
      __syncthreads();
      for (Index unit = threadIdx.x; unit < drive_.shape.units; unit += threads_)
        emit(unit, drive_.steps.begin, 0);
    }
    meet();
    feed(drive_.steps.begin, 0);
  }

  __device__ void feed(Index step, int tick) const {
    float* channels = signals(step, tick) + drive_.first_channel();
    const Index count = step < lane_.steps ? drive_.shape.channels() + 1 : 0;
    for (auto c = static_cast<int>(threadIdx.x); c < count; c += threads_)
      channels[c] = drive_.channel(lane_, step, c, outputs());
    __syncthreads();
  }

  /// Of every `stride`th of a unit's terms.
  [[nodiscard]] __device__ float sum(Index unit, const float* from, int first, int stride) const {
    const Connections& weights = drive_.weights;
    float total = 0;
    if (launch_.sums != nullptr) {
      total = launch_.sums[(index_ * weights.units) + unit];
    } else {
      const float* dense = weights.dense + weights.dense_offset(unit, 0);
      for (Index k = first; k < weights.dense_count(); k += stride)
        total += __ldg(dense + (k * weights.signal_step)) * from[weights.first_dense + k];
    }
    const Index end = weights.sparse_offset(unit, weights.sparse_count(unit));
    for (Index at = weights.sparse_offset(unit, first); at < end;
         at += Index{stride} * Connections::panel)
      total += __ldg(weights.sparse + at) * from[__ldg(weights.sources + at)];
    return total;
  }

  __device__ void finish(Index unit, float total, Index step, int tick) const {
    drive_.cell.update(variables(unit), total, static_cast<int>(unit), tick, lane_.setting.leak);
    emit(unit, step, tick + 1);
    if (drive_.course.features != nullptr && tick + 1 == drive_.cell.ticks &&
        unit < drive_.course.recorded_units)
      drive_.record_of(lane_, step)[unit] = variables(unit)[drive_.course.recorded_variable];
  }

  __device__ void update(Index step, int tick) const {
    const float* from = signals(step, tick);
    const Index units = drive_.shape.units;
    if (!Shared || drive_.weights.first_dense != 0) {
      const Index stride = Index{Shared ? gridDim.x : 1} * threads_;
      for (Index unit = (Index{Shared ? blockIdx.x : 0} * threads_) + threadIdx.x; unit < units;
           unit += stride)
        finish(unit, sum(unit, from, 0, 1), step, tick);
    } else if constexpr (Shared) {
      update_in_tiles(step, tick);
    }
  }

  /// Many threads share each unit's long sum.
  __device__ void update_in_tiles(Index step, int tick) const {
    const float* from = signals(step, tick);
    const Index units = drive_.shape.units;
    __shared__ std::array<std::array<float, shared_tile>, drive_warps> parts;
    const auto thread = static_cast<int>(threadIdx.x);
    for (Index top = Index{blockIdx.x} * shared_tile; top < units;
         top += Index{gridDim.x} * shared_tile) {
      // The weights are padded to whole panels.
      const Index unit = top + (thread % shared_tile);
      float total = sum(unit, from, thread / shared_tile, drive_threads / shared_tile);
      for (int distance = shared_tile; distance < WarpTeam::size; distance *= 2)
        total += __shfl_xor_sync(whole_warp, total, distance);
      if (thread % WarpTeam::size < shared_tile)
        parts[thread / WarpTeam::size][thread % shared_tile] = total;
      __syncthreads();
      if (thread < shared_tile && unit < units) {
        for (int warp = 1; warp < drive_warps; ++warp) total += parts[warp][thread];
        finish(unit, total, step, tick);
      }
      __syncthreads();
    }
  }

  /// A warp for each output.
  __device__ void deliver(Index step) const {
    const StateShape& shape = drive_.shape;
    const WarpTeam team{.lane = static_cast<int>(threadIdx.x % WarpTeam::size)};
    // In a shared lane, faster blocks are already changing the state.
    const float* features = Shared ? signals(step + 1, 0) : state_;
    const float* inputs = signals(step, drive_.cell.ticks - 1) + drive_.first_channel();
    for (Index k = threadIdx.x / WarpTeam::size; k < shape.outputs;
         k += threads_ / WarpTeam::size) {
      double found = 0;
      if (drive_.course.readout != nullptr) {
        const double* w = drive_.readout_of(k);
        const Index count = shape.features + drive_.course.direct;
        found = w[count] + sum_terms<double>(team, count, [&](Index j) {
                  return w[j] * (j < shape.features ? features[j] : inputs[j - shape.features]);
                });
      }
      if (team.lane == 0) drive_.deliver(lane_, step, k, found, outputs()[static_cast<int>(k)]);
    }
    __syncthreads();
  }

  const DriveLaunch<Cell>& launch_;
  const Drive<Cell>& drive_;
  Index index_;
  Lane lane_;
  float* state_;
  int threads_;
};

template <class Cell, bool Shared>
__global__ void __launch_bounds__(drive_threads)
    drive_lanes(const __grid_constant__ DriveLaunch<Cell> launch) {
  LaneWork<Cell, Shared>(launch).run();
}

template <class Cell>
void launch_own_blocks(CudaBackend& gpu, const DriveLaunch<Cell>& launch) {
  const Index threads =
      std::min<Index>(round_up(launch.drive.shape.units, WarpTeam::size), drive_threads);
  launch_grid(gpu, {.blocks = launch.drive.lane_count, .threads = static_cast<int>(threads)},
              drive_lanes<Cell, false>, launch);
}

inline void launch_shared(CudaBackend& gpu, DriveLaunch<TanhCell> launch) {
  const Index blocks =
      std::min<Index>(ceil_div(launch.drive.shape.units,
                               launch.drive.weights.first_dense == 0 ? shared_tile : drive_threads),
                      gpu.multiprocessors());
  for (Index left = std::exchange(launch.drive.lane_count, 1); left > 0; --left) {
    launch_grid(gpu, {.blocks = blocks, .threads = drive_threads, .meets = true},
                drive_lanes<TanhCell, true>, launch);
    ++launch.drive.lanes;
  }
}

inline void launch_with_products(CudaBackend& gpu, DriveLaunch<TanhCell> launch) {
  const Drive<TanhCell>& drive = launch.drive;
  const Buffer<float> sums(gpu, drive.lane_count * drive.shape.units);
  launch.sums = sums.data();
  launch.steps.end = launch.steps.begin;
  launch_own_blocks(gpu, launch);
  launch.loads = false;
  for (Index step = drive.steps.begin; step < drive.steps.end; ++step) {
    gpu.multiply({.rows = drive.lane_count,
                  .columns = drive.shape.units,
                  .depth = drive.weights.signals,
                  .dtype = DType::float32,
                  .left = {.data = launch.signals_at(step, 0), .stride = launch.signal_stride},
                  .right = {.data = drive.weights.dense, .stride = drive.weights.signal_step},
                  .result = sums.data(),
                  .result_stride = drive.shape.units,
                  .accumulate = false,
                  .may_round = false});
    launch.steps = {.begin = step, .end = step + 1};
    launch_own_blocks(gpu, launch);
  }
}

template <class Cell>
void launch(CudaBackend& gpu, const Drive<Cell>& drive) {
  // A block reads this many weights in about the time that the grid takes to meet.
  constexpr Index least_spread_weights = 40'000;
  constexpr Index most_shared_lanes = 4;

  const Index stride = round_up(drive.weights.signals, WarpTeam::size);
  Buffer<float> signals(gpu, 2 * drive.lane_count * stride);
  signals.zero();
  const DriveLaunch<Cell> whole{.drive = drive,
                                .signals = signals.data(),
                                .signal_stride = stride,
                                .steps = drive.steps,
                                .loads = true};
  if constexpr (std::same_as<Cell, TanhCell>) {
    const bool is_large = drive.weights.entries() >= least_spread_weights;
    if (is_large && drive.lane_count <= most_shared_lanes) {
      launch_shared(gpu, whole);
      return;
    }
    if (is_large && drive.weights.first_dense == 0) {
      launch_with_products(gpu, whole);
      return;
    }
  }
  launch_own_blocks(gpu, whole);
}

}  // namespace syncline::detail
