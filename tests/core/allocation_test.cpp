// The calls for control loops allocate nothing. This program counts what glibc hands out.

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "syncline/syncline.hpp"
#include "tests/support/movements.hpp"

namespace {

std::atomic<int> allocations;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*): glibc's names.
extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

[[gnu::visibility("default")]] void* malloc(std::size_t bytes) {
  ++allocations;
  return __libc_malloc(bytes);
}

[[gnu::visibility("default")]] int posix_memalign(void** memory, std::size_t alignment,
                                                  std::size_t bytes) {
  ++allocations;
  *memory = __libc_memalign(alignment, bytes);
  return *memory != nullptr ? 0 : ENOMEM;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-*)

namespace syncline::test {
namespace {

template <class Work>
int allocations_in(const Work& work) {
  const int before = allocations;
  for (int repeat = 0; repeat < 3; ++repeat) work();
  return allocations - before;
}

TEST(Allocations, ReservoirsStepWithoutAny) {
  Context context({.device = "cpu"});
  const Matrix u = random_table(300, 2, 1);
  const Matrix y = targets_for(u, 2, 0);
  EchoStateNetwork network(context, u, y, {.reservoir = ReservoirOptions{.units = 40}});
  LiquidStateMachine liquid(context, u, y, {.liquid = {.units = 40}});
  BPDC online(context, u, y);
  const std::array input{0.5, -1.0};
  std::array<double, 2> output{};

  EXPECT_GT(allocations_in([&] { std::ignore = network.predict(u); }), 0);
  EXPECT_EQ(allocations_in([&] { network.step(input, output); }), 0);
  EXPECT_EQ(allocations_in([&] { liquid.step(input, output); }), 0);
  EXPECT_EQ(allocations_in([&] { online.step(input, output, input); }), 0);
}

TEST(Allocations, MovementsStepWithoutAny) {
  Demonstration demonstration = shown(even_times(50, 1), 2, swerve);
  demonstration.orientations = table_of(50, 4, [](Index, Index) { return 0.5; });
  Movement movement(fitted(demonstration), {.obstacles = {{.centre = {1, 2}, .radius = 0.3}}});
  const std::array point{1.0, 1.0};
  EXPECT_EQ(allocations_in([&] {
              movement.set_goal(point, point);
              movement.set_goal_orientation({1, 0, 0, 0});
              movement.step(0.01, point);
              movement.step(0.4);
              std::ignore = movement.orientation();
            }),
            0);
}

}  // namespace
}  // namespace syncline::test
