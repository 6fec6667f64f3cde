#include <dlfcn.h>
#include <fmt/format.h>

#include <string_view>

#include "host/ranks/transport.hpp"
#include "syncline/error.hpp"

namespace syncline::detail {

bool has_mpi_module() { return SYNCLINE_WITH_MPI != 0; }

const MpiModule& load_mpi_module() {
  if (!has_mpi_module()) throw Error("this build of Syncline has no MPI; build it where that is");
  void* library = dlopen("libsyncline_mpi.so", RTLD_NOW | RTLD_LOCAL);  // By the run path.
  void* entry = library != nullptr ? dlsym(library, "syncline_mpi_module") : nullptr;
  if (entry == nullptr) throw Error(fmt::format("the MPI module did not load: {}", dlerror()));
  const MpiModule& module = *reinterpret_cast<decltype(&syncline_mpi_module)>(entry)();
  if (std::string_view(module.version) != SYNCLINE_VERSION) {
    throw Error(fmt::format("the MPI module is version {}, but the library is {}", module.version,
                            SYNCLINE_VERSION));
  }
  return module;
}

}  // namespace syncline::detail
