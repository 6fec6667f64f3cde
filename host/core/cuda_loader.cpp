#include "host/core/cuda_loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "syncline/context.hpp"
#include "syncline/error.hpp"

namespace syncline::detail {
namespace {

void* open_library(const char* path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }

void* open_bundled_module() {
  if constexpr (SYNCLINE_WITH_CUDA == 0) {
    throw DeviceError(
        "this build of Syncline has no CUDA back end; build it with nvcc on the PATH");
  }
  // Checking for the driver first avoids loading cuBLAS on a machine without a GPU.
  if (open_library("libcuda.so.1") == nullptr) {
    throw DeviceError(fmt::format("no NVIDIA driver is installed ({})", dlerror()));
  }
  return open_library("libsyncline_cuda.so");  // Found by the run path $ORIGIN.
}

[[noreturn]] void throw_load_error(std::string_view loader_message) {
  const bool needs_libraries =
      loader_message.starts_with("libcu") || loader_message.starts_with("libnv");
  throw DeviceError(fmt::format(
      "the CUDA module did not load: {}{}", loader_message,
      needs_libraries ? "; install cuBLAS and cuSOLVER with pip install \"syncline[cuda]\", or add "
                        "their directory to LD_LIBRARY_PATH"
                      : ""));
}

}  // namespace

const CudaModule& load_cuda_module(const std::string& path) {
  void* library = path.empty() ? open_bundled_module() : open_library(path.c_str());
  void* entry = library != nullptr ? dlsym(library, "syncline_cuda_module") : nullptr;
  if (entry == nullptr) throw_load_error(dlerror());
  const CudaModule& module = *reinterpret_cast<decltype(&syncline_cuda_module)>(entry)();
  if (module.version != version()) {
    throw DeviceError(fmt::format("the CUDA module is version {}, but the library is {}",
                                  module.version, version()));
  }
  return module;
}

}  // namespace syncline::detail
