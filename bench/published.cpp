// The comparison of the oscillators with the CLM that Meier, Haschke and Ritter (2013) made: ten
// groups of 100 features, with 100 labels. Prints a line of JSON for each run.

#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "syncline/dynamics.hpp"
#include "tests/support/problems.hpp"

namespace syncline::bench {
namespace {

using nlohmann::json;

constexpr double inverted_in_recovery = 0.1;

template <class Run>
void report(json line, const GroupingOptions& options, std::span<const Label> truth,
            const Run& run) {
  const auto start = std::chrono::steady_clock::now();
  const Grouping result = run();
  line["seconds"] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  line["method"] = options.method == Method::clm ? "clm" : "kuramoto";
  line["finish"] = options.finish;
  line["effort"] = options.effort == Effort::best ? "best" : "normal";
  line["ari"] = test::adjusted_rand_index(result.labels, truth);
  line["steps"] = result.steps;
  std::cout << line << '\n';
}

void against_noise(Context& context, unsigned seeds, GroupingOptions options) {
  for (const int percent : {0, 10, 20, 25, 30, 35, 38, 40, 42, 45}) {
    if (options.effort == Effort::best && percent != 40) continue;
    for (unsigned seed = 0; seed < seeds; ++seed) {
      const auto truth = test::shuffled_groups(10, 100, seed);
      const test::Square f = test::planted_matrix(truth, percent / 100.0, seed);
      options.seed = seed;
      report({{"test", "noise"}, {"inverted", percent}}, options, truth,
             [&] { return group(context, f.view(), options); });
    }
  }
}

/// The dynamics hold ten groups, each group splits in two, and they get a limited number of steps.
template <class Dynamics>
void after_a_split(Context& context, unsigned seeds, GroupingOptions options) {
  for (unsigned seed = 0; 2 * seed < seeds; ++seed) {
    const auto halves = test::shuffled_groups(20, 50, seed);
    std::vector<Label> wholes = halves;
    for (Label& label : wholes) label /= 2;
    const test::Square before = test::planted_matrix(wholes, inverted_in_recovery, seed);
    const test::Square after = test::planted_matrix(halves, inverted_in_recovery, seed + seeds);
    options.start =
        group(context, before.view(), {.method = options.method, .seed = seed}).as_start();
    options.seed = seed;
    for (const int limit : {0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 30, 50}) {
      options.max_steps = limit;
      Dynamics dynamics(context, before.view(), options);
      report({{"test", "split"}, {"limit", limit}}, options, halves, [&] {
        dynamics.set_interaction(context, after.view());
        return dynamics.run();
      });
    }
  }
}

void run(const std::string& device, unsigned seeds) {
  Context context({.device = device});
  for (const bool finish : {false, true}) {
    against_noise(context, seeds, {.method = Method::kuramoto, .finish = finish});
    against_noise(context, seeds, {.method = Method::clm, .finish = finish});
    after_a_split<KuramotoNetwork>(context, seeds, {.method = Method::kuramoto, .finish = finish});
    after_a_split<CompetitiveLayerModel>(context, seeds, {.method = Method::clm, .finish = finish});
  }
  against_noise(context, seeds, {.effort = Effort::best});
}

}  // namespace
}  // namespace syncline::bench

int main(int argc, char** argv) {
  try {
    syncline::bench::run(argc > 1 ? argv[1] : "cpu", argc > 2 ? std::stoul(argv[2]) : 20);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
