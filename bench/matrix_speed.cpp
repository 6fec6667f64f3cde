// Times grouping on a matrix of 1 and -1.
//
//     matrix_speed MATRIX.npy DEVICE [Google Benchmark's options]

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <map>
#include <string>

#include "bench/plain_read.hpp"
#include "host/core/check.hpp"
#include "host/grouping/dense/interaction.hpp"
#include "host/grouping/oscillators.hpp"
#include "host/io/npy.hpp"
#include "syncline/dynamics.hpp"

namespace syncline::bench {
namespace {

struct Problem {
  Context context;
  io::Array file;
  double target_support = 0;
  std::map<double, int> sweeps_to_target{};  ///< By the rate of cooling.
};

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void count(benchmark::State& state, const Grouping& result) {
  state.counters["support"] = result.support;
  state.counters["steps"] = result.steps;
}

/// On the CPU, each step alternates with plain reads of the same memory, so that both meet the same
/// load from the rest of the machine.
void kuramoto_step(benchmark::State& state, Problem* problem, Storage storage) {
  detail::Backends& backends = problem->context.backends();
  const detail::DenseInteraction f(backends, problem->file.as_matrix(), {.storage = storage});
  const bool on_cpu = f.backend().is_host();
  const Index bytes = f.size() * f.matrix().stride * detail::size_of(f.matrix().dtype);
  const std::span words(static_cast<const std::uint32_t*>(f.matrix().data), bytes / 4);
  const auto read = [&](int streams) {
    return seconds_of(
        [&] { benchmark::DoNotOptimize(plain_read(backends.cpu().threads(), words, streams)); });
  };

  detail::Search search({});
  detail::Oscillators network(search, f, nullptr);
  const std::vector<Label> all_in_use = network.labels();
  network.step();
  std::array<double, 2> reads{};
  while (state.KeepRunning()) {
    network.set_labels(all_in_use);
    state.SetIterationTime(seconds_of([&] {
      network.step();
      benchmark::DoNotOptimize(network.labels());  // Waits for the device.
    }));
    if (on_cpu) reads = {reads[0] + read(1), reads[1] + read(8)};
  }
  state.counters["read_ms"] =
      benchmark::Counter(1e3 * std::ranges::min(reads), benchmark::Counter::kAvgIterations);
}

/// From a matrix on the device to labels with nearly the support of a whole annealing. Like its
/// peer, it stops at the first sweep that has them.
void clm_annealing(benchmark::State& state, Problem* problem, double cooling) {
  const auto model = [&](int sweeps) {
    return CompetitiveLayerModel(
        problem->context, problem->file.as_matrix(),
        {.finish = false, .max_steps = sweeps, .clm = {.cooling = cooling}});
  };
  if (problem->target_support == 0) {
    const GroupingOptions usual{.method = Method::clm, .finish = false};
    problem->target_support =
        0.999 * group(problem->context, problem->file.as_matrix(), usual).support;
  }
  int& sweeps = problem->sweeps_to_target[cooling];
  for (bool reached = sweeps > 0; !reached;) {
    const Grouping result = model(++sweeps).run();
    reached = result.support >= problem->target_support;
    if (!reached && result.converged) {
      sweeps = 0;
      state.SkipWithError("this schedule does not reach the support");
      return;
    }
  }
  while (state.KeepRunning()) {
    CompetitiveLayerModel fresh = model(sweeps);
    state.SetIterationTime(seconds_of([&] { count(state, fresh.run()); }));
  }
  state.counters["target_support"] = problem->target_support;
}

/// From the caller's matrix to the finished grouping, with checks and transfers.
void whole_call(benchmark::State& state, Problem* problem, Method method) {
  while (state.KeepRunning()) {
    state.SetIterationTime(seconds_of([&] {
      count(state, group(problem->context, problem->file.as_matrix(), {.method = method}));
    }));
  }
}

template <class... Arguments>
void add(const std::string& name, Arguments... arguments) {
  benchmark::RegisterBenchmark(name.c_str(), arguments...)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

void run(const io::Path& path, const std::string& device) {
  Problem problem{.context = Context({.device = device}), .file = io::read_npy(path)};
  for (const auto& [name, storage] : {std::pair<std::string, Storage>("float32", Storage::float32),
                                      {"float16", Storage::float16},
                                      {"int8", Storage::int8}}) {
    add("step/" + name, kuramoto_step, &problem, storage);
  }
  add("annealing/0.8", clm_annealing, &problem, 0.8);
  add("annealing/0.9", clm_annealing, &problem, 0.9);
  add("group/kuramoto", whole_call, &problem, Method::kuramoto);
  add("group/clm", whole_call, &problem, Method::clm);
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace syncline::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  syncline::detail::require(argc == 3, "usage: matrix_speed MATRIX.npy DEVICE [--benchmark_...]");
  syncline::bench::run(argv[1], argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
