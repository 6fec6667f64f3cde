#include "host/grouping/dense/thermal.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr Index kept_chains = 4;
constexpr double bytes_for_chains = 1e9;
constexpr Label spare_labels = 16;
// Temperatures, as shares of the rows' root-mean-square norm.
constexpr double hottest = 0.25;
constexpr double coldest = 0.02;
// A run has this many stages, between which it can be cancelled.
constexpr int stages = 16;
constexpr int sweeps_worth_a_refill = 32;

struct Plan {
  Index chains;
  int sweeps_per_stage;
};

/// About a second's work on two cores, but enough sweeps to be of use. Where they would be more
/// than are, there are more chains. The number of threads plays no part, so the result does not
/// either.
Plan plan_chains(const DenseInteraction& f, Label groups, Index table_bytes) {
  constexpr double work_of_a_chain = 2e10;
  constexpr Index fewest_on_cpu = 4;
  constexpr Index on_gpu = 256;
  const auto size = static_cast<double>(f.size());
  const double affordable = work_of_a_chain / (size * (size + (40.0 * groups)));
  const double useful = 100 * size;
  const auto repeats = static_cast<Index>(std::clamp(affordable / useful, 1.0, 8.0));
  const Index chains = f.backend().is_host() ? fewest_on_cpu * repeats : std::min(on_gpu, f.size());
  return {
      .chains = std::clamp<Index>(static_cast<Index>(bytes_for_chains) / table_bytes, 1, chains),
      .sweeps_per_stage = static_cast<int>(std::max(4.0, std::min(useful, affordable) / stages))};
}

double row_norm(const DenseInteraction& f) {
  const Census<1> census(f.backend(), f.size());
  f.backend().run(MeasureHeat{.matrix = f.matrix(), .squares = census.column(0)});
  return std::sqrt(2 * census.totals()[0] / static_cast<double>(f.size()));
}

float strongest_attraction(const DenseInteraction& f) {
  return std::ranges::max(f.summarize().download(), {}, &RowSummary::attraction).attraction;
}

std::vector<Partition> keep_best(const DenseInteraction& f, std::vector<Partition> ends) {
  std::vector<std::pair<double, std::size_t>> ranking;
  ranking.reserve(ends.size());
  for (const Partition& end : ends) ranking.emplace_back(-f.measure_support(end), ranking.size());
  std::ranges::sort(ranking);
  ranking.resize(std::min(std::ssize(ranking), kept_chains));
  std::vector<Partition> best;
  best.reserve(ranking.size());
  for (const auto& [loss, i] : ranking) best.push_back(std::move(ends[i]));
  return best;
}

}  // namespace

std::vector<Partition> anneal_side_by_side(Search& search, const DenseInteraction& f,
                                           const Partition& start) {
  Backend& backend = f.backend();
  const double norm = row_norm(f);
  if (norm == 0) return {};
  const Label label_count = start.label_count + std::max(spare_labels, start.label_count / 2);
  const Index stride = table_stride(f.size());
  const auto [chains, sweeps] =
      plan_chains(f, start.label_count, label_count * stride * Index{sizeof(float)});

  Buffer<Label> labels(backend, chains * stride);
  labels.zero();
  const std::size_t label_bytes = f.size() * sizeof(Label);
  for (Index chain = 0; chain < chains; ++chain) {
    backend.copy(labels.data() + (chain * stride), start.labels.data(), label_bytes);
  }
  const Buffer<float> tables(backend, chains * label_count * stride);
  const float floor = -2 * strongest_attraction(f);

  const double cooling = std::pow(coldest / hottest, 1.0 / (stages * sweeps));
  for (int stage = 0; stage < stages; ++stage) {
    report(search.options().progress, "thermal annealing", stage * sweeps);
    const double temperature = hottest * norm * std::pow(cooling, stage * sweeps);
    backend.run(AnnealChains{.matrix = f.matrix(),
                             .chains = chains,
                             .stride = stride,
                             .label_count = label_count,
                             .labels = labels.data(),
                             .tables = tables.data(),
                             .refill = stage == 0 || sweeps >= sweeps_worth_a_refill,
                             .floor = floor,
                             .sweeps = sweeps,
                             .temperature = static_cast<float>(temperature),
                             .cooling = static_cast<float>(cooling),
                             .random = search.random()});
    static_cast<void>(labels.download(0));  // Progress would else run ahead of a GPU.
  }

  std::vector<Partition> ends;
  for (Index chain = 0; chain < chains; ++chain) {
    ends.push_back({.labels = Buffer<Label>(backend, f.size()), .label_count = label_count});
    backend.copy(ends.back().labels.data(), labels.data() + (chain * stride), label_bytes);
  }
  return keep_best(f, std::move(ends));
}

}  // namespace syncline::detail
