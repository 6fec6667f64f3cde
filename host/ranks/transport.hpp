#pragma once

// All that the library asks of MPI, and the one symbol through which it reaches its module.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "syncline/array.hpp"
#include "syncline/export.hpp"

namespace syncline::detail {

enum class Reduction : std::uint8_t { sum, least, most };

/// Where a process stands among the others.
struct Seat {
  int rank = 0;
  int count = 1;
  int local_rank = 0;  ///< Among those on its machine.
  int local_count = 1;
  int machine = 0;  ///< The lowest rank there.
};

/// A communicator of its own. All memory is the host's.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual Seat seat() const = 0;
  /// In place, on floats or signed integers of 32 or 64 bits.
  virtual void reduce(void* values, Index count, DType dtype, Reduction how) = 0;
  /// In place. Rank k has the items from `starts[k]` to `starts[k + 1]`, and gets the others.
  virtual void gather(void* items, std::size_t item_bytes, std::span<const Index> starts) = 0;
  virtual void pass(std::span<const std::byte> sent, int to, std::span<std::byte> received,
                    int from) = 0;
};

struct MpiModule {
  const char* version;  ///< As a `CudaModule`'s.
  /// Starts MPI, and returns the Fortran handle of all processes' communicator.
  int (*start)();
  void (*stop)();
  std::unique_ptr<Transport> (*open)(int communicator);
};

[[nodiscard]] bool has_mpi_module();
/// Throws if the build has none, or if it does not load.
const MpiModule& load_mpi_module();

}  // namespace syncline::detail

extern "C" SYNCLINE_API const syncline::detail::MpiModule* syncline_mpi_module();
