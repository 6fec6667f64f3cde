#include "host/gestalt/law_pairs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/core/check.hpp"
#include "host/gestalt/law_factor.hpp"
#include "host/pairs/links.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {
namespace {

constexpr std::size_t pairs_between_reports = 1U << 16U;

/// The factors that are 0 for far pairs.
std::vector<const Nearness*> bounds_of(const LawTerm& term) {
  std::vector<const Nearness*> bounds;
  for (const auto& factor : term.factors) {
    const auto* nearness = std::get_if<Nearness>(&factor->rule);
    if (nearness != nullptr && std::isfinite(nearness->reach)) bounds.push_back(nearness);
  }
  return bounds;
}

/// How many of some random pairs are within reach.
Index sample_near_pairs(const Nearness& bound) {
  const Points& points = bound.points;
  Draws draws = RandomStream{}.at(0);
  Index near = 0;
  for (Index i = 0; i < 4 * points.size(); ++i) {
    const double* a = points[i / 4];
    const double* b = points[draws.below(points.size())];
    double square = 0;
    for (Index k = 0; k < points.dimensions; ++k) square += (a[k] - b[k]) * (a[k] - b[k]);
    near += square < bound.reach * bound.reach ? 1 : 0;
  }
  return near;
}

/// For each term, the factor that lets the fewest pairs through.
std::set<const Nearness*> find_tightest_bounds(std::span<const LawTerm> terms) {
  std::map<const Nearness*, Index> samples;
  const auto looseness = [&](const Nearness* bound) {
    if (!samples.contains(bound)) samples[bound] = sample_near_pairs(*bound);
    return samples[bound];
  };
  std::set<const Nearness*> tightest;
  for (const LawTerm& term : terms) {
    if (!term.factors.empty()) tightest.insert(std::ranges::min(bounds_of(term), {}, looseness));
  }
  return tightest;
}

void require_room(Index pairs, std::string_view cause) {
  require(pairs <= max_links, "{} relates more than the limit of {} pairs", cause, max_links);
  require_host_memory(bytes_per_pair * static_cast<double>(pairs), cause);
}

}  // namespace

bool is_bounded(std::span<const LawTerm> terms) {
  return std::ranges::all_of(
      terms, [](const LawTerm& term) { return term.factors.empty() || !bounds_of(term).empty(); });
}

std::vector<Pair> all_pairs(Range rows, Index size) {
  const Index count = rows.size() * ((2 * size) - rows.begin - rows.end - 1) / 2;
  require_room(count, "a term of the law without proximity");
  std::vector<Pair> pairs;
  pairs.reserve(count);
  for (Index b = rows.begin + 1; b < size; ++b) {
    for (Index a = rows.begin; a < std::min(b, rows.end); ++a) pairs.emplace_back(a, b);
  }
  return pairs;
}

std::vector<Pair> list_pairs(std::span<const LawTerm> terms, Index size,
                             const ProgressCallback& progress) {
  if (!is_bounded(terms)) return all_pairs({.begin = 0, .end = size}, size);
  std::vector<Pair> pairs;
  for (const Nearness* bound : find_tightest_bounds(terms)) {
    const Index known = std::ssize(pairs);
    Index row = known;
    for_each_near_pair(bound->points, bound->reach, [&](Index a, Index b) {
      if (pairs.size() == pairs.capacity()) require_room(std::ssize(pairs), "the law's proximity");
      if (pairs.size() % pairs_between_reports == 0) report(progress, "pairs", static_cast<int>(a));
      if (row < std::ssize(pairs) && pairs[row].first != a)
        std::sort(pairs.begin() + std::exchange(row, std::ssize(pairs)), pairs.end());
      pairs.emplace_back(a, b);
    });
    std::sort(pairs.begin() + row, pairs.end());
    std::ranges::inplace_merge(pairs, pairs.begin() + known);
    pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  }
  return pairs;
}

}  // namespace syncline::detail
