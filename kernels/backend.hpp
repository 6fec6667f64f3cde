#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "syncline/array.hpp"

namespace syncline::detail {

// Each family lists its kernels in a variant, in its own `kernels.hpp`.
struct GroupingKernel;
struct SparseKernel;
struct FeatureKernel;
struct ImageKernel;
struct PairKernel;
struct NetworkKernel;
struct AlgebraKernel;
struct RegressionKernel;
struct ReservoirKernel;
struct ManifoldKernel;
struct MotionKernel;
struct ObjectiveKernel;

/// Rows of bytes to copy, with the distance between the rows on each side.
struct RowCopy {
  std::size_t rows = 1;
  std::size_t row_bytes = 0;
  std::size_t target_pitch = row_bytes;
  std::size_t source_pitch = row_bytes;
};

/// What a driver can ask of a device. Pointers are to the device's memory unless their name says
/// host. Calls take effect in order, and those that deliver to the host wait for their result.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// "cpu" or "cuda:N".
  [[nodiscard]] virtual std::string name() const = 0;
  /// Whether kernels can read host memory in place.
  [[nodiscard]] virtual bool is_host() const = 0;

  [[nodiscard]] virtual double free_bytes() const = 0;
  /// Its `cudaStream_t`, if it is a GPU.
  [[nodiscard]] virtual void* native_stream() const { return nullptr; }
  /// Waits until the caller's array is written. Throws unless it is in this device's memory.
  virtual void admit(const void* /*array*/) {}
  /// Waits for all work so far.
  virtual void wait() {}
  /// Waits likewise, and gives back the scratch memory that a job has left.
  virtual void end_job() noexcept {}
  /// Uninitialised memory, aligned to at least 16 bytes. Throws `OutOfMemory`.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory, std::size_t bytes) noexcept = 0;
  virtual void zero(void* memory, std::size_t bytes) = 0;
  virtual void copy(void* target, const void* source, std::size_t bytes) = 0;
  virtual void upload(void* target, const void* host_source, std::size_t bytes) = 0;
  virtual void download(void* host_target, const void* source, std::size_t bytes) = 0;
  /// Either side may be on the host or on this device. Waits for the copy.
  virtual void copy_rows(void* target, const void* source, const RowCopy& shape) = 0;

  /// Sorts `count` keys from [0, limit) stably, and puts negative keys, which must be -1, last.
  /// `order` gets the position that each sorted key came from.
  virtual void sort(const std::int32_t* keys, Index count, std::int32_t limit,
                    std::int32_t* sorted_keys, std::int32_t* order) = 0;
  /// Writes the running totals of `values`, each including its own.
  virtual void scan(const std::int32_t* values, Index count, std::int32_t* totals) = 0;
  virtual void scan(const Index* values, Index count, Index* totals) = 0;
  /// Lists, in order, the positions of the flags that are not 0. Returns how many there are.
  /// `positions` needs room for `count`.
  virtual Index select(const std::uint8_t* flags, Index count, std::int32_t* positions) = 0;
  /// Sums one run of `count` values for each of `host_totals`, in a repeatable order.
  virtual void sum(const double* values, Index count, std::span<double> host_totals) = 0;

  virtual void run(const GroupingKernel& kernel) = 0;
  virtual void run(const SparseKernel& kernel) = 0;
  virtual void run(const FeatureKernel& kernel) = 0;
  virtual void run(const ImageKernel& kernel) = 0;
  virtual void run(const PairKernel& kernel) = 0;
  virtual void run(const NetworkKernel& kernel) = 0;
  virtual void run(const AlgebraKernel& kernel) = 0;
  virtual void run(const RegressionKernel& kernel) = 0;
  virtual void run(const ReservoirKernel& kernel) = 0;
  virtual void run(const ManifoldKernel& kernel) = 0;
  virtual void run(const MotionKernel& kernel) = 0;
  virtual void run(const ObjectiveKernel& kernel) = 0;
};

}  // namespace syncline::detail
