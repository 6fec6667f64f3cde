#include "host/core/backends.hpp"

#include <charconv>
#include <string_view>
#include <utility>

#include "host/core/check.hpp"
#include "host/core/cuda_loader.hpp"

namespace syncline::detail {
namespace {

constexpr int max_threads = 4096;
// The CPU time from which `auto` takes the GPU. Starting CUDA and cuBLAS takes some 0.4 s, once.
constexpr double seconds_to_repay_start_up = 0.5;
constexpr double seconds_to_repay_launches = 0.02;
// Of the free memory. The rest is for working arrays.
constexpr double usable_share_of_gpu = 0.8;

int parse_ordinal(std::string_view device) {
  constexpr std::string_view prefix = "cuda:";
  if (device.starts_with(prefix)) {
    int ordinal = -1;
    const auto parsed = std::from_chars(device.begin() + prefix.size(), device.end(), ordinal);
    if (parsed.ptr == device.end() && ordinal >= 0) return ordinal;
  }
  reject("the device is '{}'; use auto, cpu, cuda or cuda:N", device);
}

}  // namespace

Backends::Backends(const ContextOptions& options)
    : cuda_module_(options.cuda_module),
      ranks_(options.communicator ? std::make_shared<const Ranks>(*options.communicator)
                                  : Ranks::alone()),
      automatic_(options.device == "auto"),
      preference_(options.preferred_gpu.value_or(ranks_->seat().local_rank)) {
  ranks_->together([&] { start(options); });
}

void Backends::start(const ContextOptions& options) {
  require(options.threads >= 0 && options.threads <= max_threads,
          "threads is {}; use 1 to {}, or 0 for all cores", options.threads, max_threads);
  require(preference_ >= 0, "preferred_gpu is {}; it must not be negative", preference_);
  int threads = options.threads;
  if (ranks_->count() > 1) {
    const int cores = ranks_->own_cores();
    if (threads == 0) threads = std::min(cores, Threads(0).count());
  }
  cpu_ = std::make_shared<CpuBackend>(threads);
  if (automatic_ || options.device == "cpu") {
    require(!options.stream, "a stream needs the device cuda or cuda:N, but it is '{}'",
            options.device);
    return;
  }

  try {
    bound_gpu_ = options.device == "cuda" ? find_preferred_gpu() : parse_ordinal(options.device);
    open(*bound_gpu_, options.stream);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("cannot use the device '{}': {}", options.device, error.what()));
  }
}

int Backends::find_preferred_gpu() const {
  if (preference_ == 0) return 0;
  const auto count = static_cast<int>(load_cuda_module(cuda_module_).list_gpus().size());
  return preference_ % std::max(count, 1);
}

void Backends::open(int number, std::optional<void*> stream) {
  if (!gpus_.contains(number))
    gpus_.emplace(number, load_cuda_module(cuda_module_).open(number, stream));
}

std::shared_ptr<Backend> Backends::gpu(int number) {
  require(bound_gpu_.value_or(number) == number,
          "the input is on cuda:{}, but the device is cuda:{}; move it, or use the device auto",
          number, bound_gpu_.value_or(0));
  try {
    open(number);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("cannot read the input on cuda:{}: {}", number, error.what()));
  }
  const std::shared_ptr<Backend>& owner = gpus_.at(number);
  return {owner.get(), [owner](Backend* /*gpu*/) { owner->end_job(); }};
}

std::shared_ptr<Backend> Backends::holder(int gpu_number, const void* array) {
  if (gpu_number == host_memory) return cpu_;
  std::shared_ptr<Backend> backend = gpu(gpu_number);
  backend->admit(array);
  return backend;
}

std::shared_ptr<Backend> Backends::choose(const Workload& job) {
  if (bound_gpu_) return gpu(*bound_gpu_);
  if (automatic_ && job.input_gpu != host_memory) return gpu(job.input_gpu);
  return automatic_ && own_gpu_pays(job) ? gpu(own_gpu_) : cpu_;
}

std::shared_ptr<Backend> Backends::choose(const Workload& part, const Ranks& ranks) {
  const std::shared_ptr<Backend> own = choose(part);
  return ranks.reduced(own->is_host() ? 1 : 0) > 0 ? cpu_ : own;
}

bool Backends::own_gpu_pays(const Workload& job) {
  const double cpu_seconds = job.core_seconds / cpu_->threads().count();
  if (cpu_seconds > seconds_to_repay_start_up && !std::exchange(own_gpu_tried_, true)) {
    try {
      own_gpu_ = find_preferred_gpu();
      open(own_gpu_);
    } catch (const Error&) {
      return false;  // `hardware` tells why.
    }
  }
  return gpus_.contains(own_gpu_) && cpu_seconds > seconds_to_repay_launches &&
         job.device_bytes < usable_share_of_gpu * gpus_.at(own_gpu_)->free_bytes();
}

HardwareInfo Backends::hardware() const {
  HardwareInfo info;
  info.threads = cpu_->threads().count();
  info.vector_instructions = CpuBackend::vector_instructions();
  try {
    const CudaModule& module = load_cuda_module(cuda_module_);
    info.gpus = module.list_gpus();
    // A listed GPU can still be unusable: it is full or busy, or the build has no code for it.
    if (gpus_.empty()) module.open(find_preferred_gpu(), std::nullopt);
  } catch (const Error& error) {
    info.why_no_gpu = error.what();
  }
  return info;
}

}  // namespace syncline::detail
