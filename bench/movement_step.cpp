// Times a control loop's step, with seven joints.

#include <benchmark/benchmark.h>

#include "syncline/dmp.hpp"

namespace {

using namespace syncline;

void step(benchmark::State& state, bool waits) {
  constexpr int steps = 1000;
  Context context;
  const DMP dmp = DMP::reach(context, std::vector(7, 0.0), std::vector(7, 1.0), 1);
  while (state.KeepRunningBatch(steps)) {
    Movement movement(dmp);
    for (int i = 0; i < steps; ++i)
      movement.step(1.0 / steps, movement.position().first(waits ? 7 : 0));
    benchmark::DoNotOptimize(movement.progress());
  }
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::RegisterBenchmark("step", step, false);
  benchmark::RegisterBenchmark("step, told where the robot is", step, true);
  benchmark::RunSpecifiedBenchmarks();
}
