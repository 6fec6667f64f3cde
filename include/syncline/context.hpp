#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "syncline/export.hpp"

namespace syncline {

/// The library's version, as "major.minor.patch".
SYNCLINE_API std::string_view version();

/// Where a context computes.
struct ContextOptions {
  /// "cpu", "cuda", "cuda:N", or "auto": the GPU that holds the input, or else the first GPU for
  /// jobs that repay its start-up.
  std::string device = "auto";
  /// CPU threads. 0 takes OpenMP's default, which is every core the process may use; or
  /// its part of them, if ranks of the communicator share them.
  int threads = 0;
  /// The file of the CUDA module. If empty, the one beside the library is used.
  std::string cuda_module{};
  /// A `cudaStream_t` of the device to work on, in place of a stream of the context's own. It must
  /// outlive the context and the objects made from it.
  std::optional<void*> stream{};
  /// `MPI_Comm_c2f` of a communicator, whose ranks then share the work of `group` on a matrix or on
  /// vectors, and of a `PolicySearch`. All of them must make the context, and those calls.
  std::optional<int> communicator{};
  /// The GPU that "auto" and "cuda" take, modulo the number of GPUs. If unset it is 0, or with a
  /// communicator the number of the rank on its machine.
  std::optional<int> preferred_gpu{};
};

/// One CUDA device.
struct GpuInfo {
  std::string name;
  std::int64_t memory_bytes = 0;
  int compute_capability = 0;  ///< 90 stands for 9.0.
};

/// What a context can compute on.
struct HardwareInfo {
  int threads = 0;
  std::string vector_instructions;  ///< What the CPU kernels use here, such as "AVX2".
  std::vector<GpuInfo> gpus;
  /// Why the GPU that the context would take cannot be used, also if `gpus` lists it. Else empty.
  std::string why_no_gpu;
};

namespace detail {
class Backends;
}

/// Owns a device, its stream, library handles and scratch memory.
///
/// Use a context, and the objects made from it, from one thread at a time. Separate contexts do
/// not affect each other. A call returns when its work on the device is done.
class SYNCLINE_API Context {
 public:
  /// Throws `DeviceError` if the options ask for a GPU that cannot be used.
  explicit Context(const ContextOptions& options = {});
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  ~Context();

  /// The number of CPU threads that it uses.
  [[nodiscard]] int threads() const;

  /// Lists the hardware. If there is a driver, this loads the CUDA module and tests one GPU.
  [[nodiscard]] HardwareInfo hardware() const;

  /// The `cudaStream_t` on which this context reads the memory of a GPU, which this starts. Input
  /// that is written on another stream than this or the default one must be ordered before it.
  [[nodiscard]] void* stream(int gpu = 0) const;

  /// For Syncline's own use.
  [[nodiscard]] detail::Backends& backends() const { return *backends_; }

 private:
  std::unique_ptr<detail::Backends> backends_;
};

}  // namespace syncline
