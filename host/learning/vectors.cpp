// Learning from feature vectors, and grouping them by what was learned.

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "host/core/check.hpp"
#include "host/core/source.hpp"
#include "host/learning/axes.hpp"
#include "host/learning/fitting.hpp"
#include "host/pairs/pair_grouping.hpp"
#include "kernels/pairs/kernels.hpp"

namespace syncline {
namespace detail {
namespace {

constexpr Index max_dimensions = 4096;
// Every pair is judged, and held in a dense matrix.
constexpr Index max_judged_vectors = 100'000;
constexpr Index most_draws = 40'000;
constexpr Index draws_per_vector = 50;
constexpr int folds = 3;

class VectorPairs final : public PairSource {
 public:
  VectorPairs(std::shared_ptr<Backend> backend, std::span<const VectorMeasure::Point> points)
      : PairSource(std::move(backend)), points_(this->backend(), points) {}

  [[nodiscard]] PairShape shape() const override {
    return {.elements = points_.size(),
            .slots = all().slots(),
            .distances = distance_count<VectorMeasure>,
            .dense = true};
  }

 protected:
  void measure(const PairBatch& batch) const override {
    backend().run(MeasurePairs<VectorMeasure>{.measure = {all(), points_.data()}, .batch = batch});
  }

 private:
  [[nodiscard]] AllPairs all() const { return {static_cast<std::int32_t>(points_.size())}; }

  Buffer<VectorMeasure::Point> points_;
};

/// Each vector of the ground is a group of its own.
Groups list_groups(std::span<const Label> labels) {
  Groups groups;
  std::map<Label, std::size_t> places;
  for (Index r = 0; r < std::ssize(labels); ++r) {
    require(labels[r] >= ground_label, "label {} is {}; use {} for no group, and more for one", r,
            labels[r], ground_label);
    const std::size_t place = labels[r] == ground_label
                                  ? groups.size()
                                  : places.try_emplace(labels[r], groups.size()).first->second;
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(r);
  }
  return groups;
}

/// Pairs within groups can be rare, so they are drawn apart from the others.
void draw_pairs(Lessons& lessons, std::span<const VectorMeasure::Point> points,
                const Groups& groups, const RandomStream& random) {
  std::vector<Index> order;
  std::vector<Range> spans;
  for (const std::vector<Index>& members : groups) {
    spans.insert(spans.end(), members.size(),
                 {.begin = std::ssize(order), .end = std::ssize(order) + std::ssize(members)});
    order.insert(order.end(), members.begin(), members.end());
  }
  const Index size = std::ssize(order);
  const VectorMeasure measure{{static_cast<std::int32_t>(size)}, points.data()};
  for (Index i = 0; i < std::min(most_draws, draws_per_vector * size); ++i) {
    Draws draws = random.at(i);
    const Index place = draws.below(size);
    const Range own = spans[place];
    // A partner stands for all those that it was drawn from.
    const auto add = [&](Index partner, Index choices, float together) {
      VectorMeasure::Distances distances;
      measure(order[place], order[partner], 0, distances);
      lessons.add(distances.values, static_cast<float>(choices), together);
    };
    if (const Index mates = own.size() - 1; mates > 0) {
      add(own.begin + ((place - own.begin + 1 + draws.below(mates)) % own.size()), mates, 1);
    }
    add((own.end + draws.below(size - own.size())) % size, size - own.size(), 0);
  }
}

bool has_both_kinds_of_pair(const Groups& groups) {
  return groups.size() > 1 &&
         std::ranges::any_of(groups, [](const auto& own) { return own.size() > 1; });
}

/// The groups without a fold, and the fold. Members go to a fold in twos, so that it has pairs.
std::pair<Groups, Groups> split_off(const Groups& groups, int fold) {
  Groups rest;
  Groups held_out;
  int turn = 0;
  for (const std::vector<Index>& members : groups) {
    std::array<std::vector<Index>, 2> parts;
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (i % 2 == 0) turn = (turn + 1) % folds;
      parts[turn == fold ? 1 : 0].push_back(members[i]);
    }
    if (!parts[0].empty()) rest.push_back(std::move(parts[0]));
    if (!parts[1].empty()) held_out.push_back(std::move(parts[1]));
  }
  return {std::move(rest), std::move(held_out)};
}

/// Groups look tighter along axes that were fitted to them than new ones will. So each fold is
/// measured along the axes of the others, if there are examples enough.
LabelledPairs draw_examples(const Points& vectors, const Groups& groups, const Axes& axes,
                            const LearningOptions& options) {
  Lessons lessons(options.seed);
  RandomSource random(options.seed);
  bool drawn = false;
  for (int fold = 0; fold < folds; ++fold) {
    const auto [rest, held_out] = split_off(groups, fold);
    if (!has_both_kinds_of_pair(rest) || !has_both_kinds_of_pair(held_out)) continue;
    draw_pairs(lessons, project(vectors, find_axes(vectors, rest, options.progress)), held_out,
               random.next());
    drawn = true;
  }
  if (!drawn) draw_pairs(lessons, project(vectors, axes), groups, random.next());
  return lessons.examples();
}

Points read_vectors(Context& context, const FeatureView& features) {
  return read_points(HostCopies(context.backends())(features.vectors), "vectors");
}

}  // namespace
}  // namespace detail

InteractionModel learn(Context& context, const FeatureView& features, std::span<const Label> labels,
                       const LearningOptions& options) {
  using namespace detail;
  require_valid(options);
  require(features.vectors.columns <= max_dimensions,
          "the vectors have {} dimensions; the limit for learning is {}", features.vectors.columns,
          max_dimensions);
  require(std::ssize(labels) == features.vectors.rows, "there are {} vectors, but {} labels",
          features.vectors.rows, labels.size());
  const Points vectors = read_vectors(context, features);
  const Groups groups = list_groups(labels);
  require(groups.size() < labels.size(),
          "there is nothing to learn from: no two vectors lie in one group");
  require(groups.size() > 1, "there is nothing to learn from: all vectors lie in one group");

  Axes axes = find_axes(vectors, groups, options.progress);
  Model model =
      fit_model(context.backends(), draw_examples(vectors, groups, axes, options), options);
  model.axes = std::move(axes);
  return InteractionModel(std::move(model));
}

Grouping group(Context& context, const FeatureView& features, const InteractionModel& model,
               const GroupingOptions& options) {
  using namespace detail;
  const double separation = options.separation.value_or(0);
  require_valid_separation(separation);
  require_for(model.contents(), std::nullopt);
  require(features.vectors.rows <= max_judged_vectors,
          "there are {} vectors; the limit with a model is {}", features.vectors.rows,
          max_judged_vectors);
  const std::vector points = project(read_vectors(context, features), model.contents().axes);
  const auto entries = static_cast<double>(points.size() * points.size());
  const VectorPairs pairs(
      context.backends().choose({.core_seconds = 2e-8 * entries, .device_bytes = 4 * entries}),
      points);
  Grouping result = group(pairs, {.model = &model.contents(), .separation = separation}, options);
  result.separation = separation;
  return result;
}

}  // namespace syncline
