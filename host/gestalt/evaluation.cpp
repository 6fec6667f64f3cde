// From a law to its interaction.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "host/core/backends.hpp"
#include "host/core/check.hpp"
#include "host/gestalt/law_factor.hpp"
#include "host/gestalt/law_pairs.hpp"
#include "host/grouping/options.hpp"
#include "host/pairs/links.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/pairs/kernels.hpp"
#include "syncline/gestalt.hpp"

namespace syncline {
namespace detail {
namespace {

Index size_of(std::span<const LawTerm> terms) {
  Index size = 0;
  for (const LawTerm& term : terms) {
    require(std::isfinite(static_cast<float>(term.coefficient)),
            "the law has the coefficient {}; it must be finite in float32", term.coefficient);
    for (const auto& factor : term.factors) {
      require(size == 0 || factor->size == size,
              "one part of the law has {} features, and another {}", size, factor->size);
      size = factor->size;
    }
  }
  require(size > 0, "the law is only a number, and has no features");
  return size;
}

/// The law's constant terms, negated.
double separation_of(std::span<const LawTerm> terms) {
  double separation = 0;
  for (const LawTerm& term : terms) separation -= term.factors.empty() ? term.coefficient : 0;
  return separation;
}

/// Computes the terms that are not constant, on a list of pairs.
class Evaluator {
 public:
  Evaluator(Backend& backend, std::span<const LawTerm> terms, std::span<const Pair> pairs)
      : backend_(&backend),
        pairs_(pairs),
        total_(backend, std::ssize(pairs_)),
        product_(backend, total_.view.count) {
    std::vector<std::int32_t> ends(2 * pairs_.size());
    for (std::size_t i = 0; i < pairs_.size(); ++i)
      std::tie(ends[i], ends[pairs_.size() + i]) = pairs_[i];
    total_.ends.upload(ends);
    total_.values.zero();
    for (const LawTerm& term : terms) {
      if (!term.factors.empty()) add(term);
    }
  }

  [[nodiscard]] const Links& total() const { return total_.view; }
  [[nodiscard]] std::vector<float> download() const { return total_.values.download(); }

 private:
  void add(const LawTerm& term) {
    backend_->run(FillValues{.size = total().count,
                             .value = static_cast<float>(term.coefficient),
                             .target = product_.data()});
    for (const auto& factor : term.factors) {
      std::visit([&](const auto& rule) { multiply(rule); }, factor->rule);
    }
    backend_->run(CombineValues{.size = total().count,
                                .source = product_.data(),
                                .multiplies = false,
                                .target = total().values});
  }

  [[nodiscard]] Links product() const {
    return {.count = total().count, .ends = total().ends, .values = product_.data()};
  }

  void multiply(const Nearness& rule) {
    const Buffer<double> points(*backend_, rule.points.coordinates);
    backend_->run(MultiplyByNearness{.links = product(),
                                     .points = points.data(),
                                     .dimensions = rule.points.dimensions,
                                     .reach = rule.reach});
  }

  void multiply(const Continuation& rule) {
    const Buffer<Edgel> edgels(*backend_, rule.edgels);
    backend_->run(MultiplyByContinuation{.links = product(),
                                         .edgels = edgels.data(),
                                         .tolerance = rule.tolerance,
                                         .bend = rule.bend});
  }

  void multiply(const PairFunction& function) {
    const auto [known, is_new] = called_.try_emplace(&function);
    if (is_new) {
      std::vector<float> values;
      values.reserve(pairs_.size());
      for (const auto& [a, b] : pairs_) {
        values.push_back(static_cast<float>(function(a, b)));
        require(
            std::isfinite(values.back()),
            "the law's function gives {} for the features {} and {}; it must be finite in float32",
            values.back(), a, b);
      }
      known->second = Buffer<float>(*backend_, values);
    }
    backend_->run(CombineValues{.size = total().count,
                                .source = known->second.data(),
                                .multiplies = true,
                                .target = product_.data()});
  }

  Backend* backend_;
  std::span<const Pair> pairs_;
  OwnedLinks total_;
  Buffer<float> product_;
  std::map<const PairFunction*, Buffer<float>> called_;
};

/// The whole interaction, less the separation. It takes a ninth of the memory of a list of pairs.
std::vector<float> evaluate_densely(Backends& backends, std::span<const LawTerm> terms, Index size,
                                    double separation, const ProgressCallback& progress) {
  constexpr Index rows = 32;
  const double entries = static_cast<double>(size) * static_cast<double>(size);
  require_host_memory(4 * entries, "a term of the law without proximity");
  const std::shared_ptr<Backend> backend = backends.choose({.core_seconds = 1e-8 * entries});
  std::vector<float> f(size * size);
  for (Index first = 0; first < size; first += rows) {
    report(progress, "pairs", static_cast<int>(first));
    const std::vector<Pair> pairs =
        all_pairs({.begin = first, .end = std::min(first + rows, size)}, size);
    const std::vector<float> values = Evaluator(*backend, terms, pairs).download();
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const auto [a, b] = pairs[i];
      f[(a * size) + b] = f[(b * size) + a] = static_cast<float>(values[i] - separation);
    }
  }
  return f;
}

}  // namespace
}  // namespace detail

LawInteraction evaluate(Context& context, const gestalt::Law& law,
                        const ProgressCallback& progress) {
  using namespace detail;
  const Index size = size_of(law.terms());
  const std::vector<Pair> pairs = list_pairs(law.terms(), size, progress);
  const auto count = static_cast<double>(pairs.size());
  const std::shared_ptr<Backend> backend = context.backends().choose(
      {.core_seconds = 3e-8 * count, .device_bytes = bytes_per_pair * count});
  const Evaluator values(*backend, law.terms(), pairs);
  report(progress, "pairs", static_cast<int>(size));
  return {.matrix = download(to_graph(*backend, values.total(), size)),
          .separation = separation_of(law.terms())};
}

Grouping group(Context& context, const gestalt::Law& law, const GroupingOptions& options) {
  using namespace detail;
  const Index size = size_of(law.terms());
  GroupingOptions all = options;
  const double separation = separation_of(law.terms()) + options.separation.value_or(0);
  all.separation = separation;
  require_valid(all);
  if (is_bounded(law.terms()))
    return group(context, evaluate(context, law, all.progress).matrix.view(), all);

  all.separation = 0;
  const std::vector<float> f =
      evaluate_densely(context.backends(), law.terms(), size, separation, all.progress);
  Grouping result = group(context, matrix_view(f.data(), size, size), all);
  result.separation = separation;
  return result;
}

}  // namespace syncline
