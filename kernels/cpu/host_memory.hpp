#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace syncline::detail {

struct FreeHostMemory {
  void operator()(void* memory) const noexcept { std::free(memory); }
};

using HostMemory = std::unique_ptr<void, FreeHostMemory>;

/// The smallest memory limit of a process's control groups and their ancestors, or infinity.
/// `membership_file` is like /proc/self/cgroup, and `mount_point` like /sys/fs/cgroup.
double read_cgroup_limit(const std::string& membership_file, const std::string& mount_point);

/// What the machine, the container or the batch job has left.
double free_host_bytes();

/// Throws `OutOfMemory`, naming `what`, unless the machine has `bytes` free. Linux would grant the
/// request and kill the process later. A double holds any product of sizes without overflow.
void require_host_memory(double bytes, std::string_view what);

/// For memory that is not touched yet. It saves most faults, and misses of the TLB.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// Uninitialised memory, aligned to a cache line, and in huge pages if it is large.
HostMemory allocate_host_memory(std::size_t bytes, std::string_view what);

}  // namespace syncline::detail
