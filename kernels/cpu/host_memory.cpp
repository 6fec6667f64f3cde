#include "kernels/cpu/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

#include "syncline/error.hpp"

namespace syncline::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20U;
// Smaller requests are not worth reading /proc for.
constexpr double least_checked_bytes = 64e6;

}  // namespace

double read_cgroup_limit(const std::string& membership_file, const std::string& mount_point) {
  double min_limit = std::numeric_limits<double>::infinity();
  std::ifstream membership(membership_file);
  // Each line is "ID:CONTROLLERS:PATH". Version 2 names no controllers.
  for (std::string id, controllers, path; std::getline(membership, id, ':') &&
                                          std::getline(membership, controllers, ':') &&
                                          std::getline(membership, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* name = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    for (path += '/'; path.contains('/');) {
      path.resize(path.rfind('/'));
      std::ifstream file(fmt::format("{}/{}{}/{}", mount_point, controllers, path, name));
      if (double limit = 0; file >> limit) min_limit = std::min(min_limit, limit);
    }
  }
  return min_limit;
}

double free_host_bytes() {
  double available = std::numeric_limits<double>::infinity();
  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    if (double kibibytes = 0; word == "MemAvailable:" && meminfo >> kibibytes) {
      available = kibibytes * 1024;
      break;
    }
  }
  available = std::min(available, read_cgroup_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
  rlimit address_space{};
  if (double pages = 0;
      getrlimit(RLIMIT_AS, &address_space) == 0 && std::ifstream("/proc/self/statm") >> pages) {
    available =
        std::min(available, static_cast<double>(address_space.rlim_cur) - (pages * getpagesize()));
  }
  return available;
}

void require_host_memory(double bytes, std::string_view what) {
  if (bytes < least_checked_bytes) return;
  if (const double available = free_host_bytes(); bytes > available) {
    throw OutOfMemory(fmt::format("{} needs {:.2f} GB of memory, but only {:.2f} GB is free", what,
                                  bytes / 1e9, available / 1e9));
  }
}

void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr)
    madvise(memory, bytes, MADV_HUGEPAGE);
}

HostMemory allocate_host_memory(std::size_t bytes, std::string_view what) {
  require_host_memory(static_cast<double>(bytes), what);
  const bool large = bytes >= huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : cache_line, std::max(bytes, std::size_t{1})) !=
      0) {
    throw OutOfMemory(fmt::format("{} needs {:.2f} GB of memory, which the system refused", what,
                                  static_cast<double>(bytes) / 1e9));
  }
  prefer_huge_pages(memory, bytes);
  return HostMemory(memory);
}

}  // namespace syncline::detail
