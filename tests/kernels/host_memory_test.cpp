#include "kernels/cpu/host_memory.hpp"

#include <cmath>

#include "tests/support/folder.hpp"

namespace syncline::test {
namespace {

using CgroupLimit = InFolder;

TEST_F(CgroupLimit, IsTheSmallestAmongTheAncestors) {
  create_directories(path("slurm/job/step"));
  write("memory.max", "9000\n");
  write("slurm/job/memory.max", "4000\n");
  write("slurm/job/step/memory.max", "max\n");
  EXPECT_EQ(detail::read_cgroup_limit(write("self", "0::/slurm/job/step\n"), path("")), 4000);
  EXPECT_EQ(detail::read_cgroup_limit(write("self", "0::/\n"), path("")), 9000);
}

TEST_F(CgroupLimit, IsReadFromVersion1) {
  create_directories(path("memory/job"));
  write("memory/job/memory.limit_in_bytes", "5000\n");
  EXPECT_EQ(detail::read_cgroup_limit(write("self", "5:cpu:/\n4:memory:/job\n"), path("")), 5000);
}

TEST_F(CgroupLimit, IsInfiniteWithoutAControlGroup) {
  EXPECT_TRUE(std::isinf(detail::read_cgroup_limit(path("missing"), path(""))));
}

}  // namespace
}  // namespace syncline::test
