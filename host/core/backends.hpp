#pragma once

#include <map>
#include <memory>
#include <string>

#include "host/ranks/ranks.hpp"
#include "kernels/backend.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "syncline/context.hpp"

namespace syncline::detail {

/// What a job would cost, for choosing its device.
struct Workload {
  double core_seconds = 0;  ///< Roughly, on one CPU core.
  double device_bytes = 0;  ///< What it would hold on a GPU.
  int input_gpu = host_memory;
};

/// A context's back ends, and the choice between them.
class Backends {
 public:
  explicit Backends(const ContextOptions& options);

  [[nodiscard]] CpuBackend& cpu() const { return *cpu_; }
  [[nodiscard]] const std::shared_ptr<const Ranks>& ranks() const { return ranks_; }

  /// The back end to do a job on. The job holds it for as long as it lasts, which may be longer
  /// than the context does.
  std::shared_ptr<Backend> choose(const Workload& job);
  /// For a rank's part of a job. All take a GPU, or none: what they repeat must round alike.
  std::shared_ptr<Backend> choose(const Workload& part, const Ranks& ranks);

  [[nodiscard]] std::shared_ptr<Backend> choose_cpu() const { return cpu_; }

  /// The back end that can read the caller's array in place, which is ready by then.
  std::shared_ptr<Backend> holder(int gpu_number, const void* array);

  /// Starts the GPU if need be. Throws if the context is bound to another.
  std::shared_ptr<Backend> gpu(int number);

  [[nodiscard]] HardwareInfo hardware() const;

 private:
  void start(const ContextOptions& options);
  [[nodiscard]] int find_preferred_gpu() const;
  bool own_gpu_pays(const Workload& job);
  void open(int number, std::optional<void*> stream = std::nullopt);

  std::string cuda_module_;
  std::shared_ptr<const Ranks> ranks_;
  std::shared_ptr<CpuBackend> cpu_;
  std::map<int, std::shared_ptr<Backend>> gpus_;
  std::optional<int> bound_gpu_;
  bool automatic_;
  int preference_;
  int own_gpu_ = 0;  ///< The one that `auto` takes, once it has been tried.
  bool own_gpu_tried_ = false;
};

}  // namespace syncline::detail
