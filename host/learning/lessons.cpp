#include "host/learning/lessons.hpp"

#include <algorithm>

#include "host/core/check.hpp"

namespace syncline::detail {
namespace {

constexpr Index sample_size = 250'000;

template <class T>
std::vector<T> to_host(Backend& backend, const T* data, Index size) {
  std::vector<T> values(size);
  backend.download(values.data(), data, size * sizeof(T));
  return values;
}

}  // namespace

void Lessons::add(const PairSource& source, std::span<const std::vector<Label>> labellings) {
  source.for_each_batch([&](const PairBatch& batch) {
    const Index width = batch.distances.channels;
    const std::vector partners = to_host(source.backend(), batch.partners.data, batch.count());
    const std::vector weights = to_host(source.backend(), batch.weights, batch.count());
    const std::vector distances =
        to_host(source.backend(), batch.distances.data, batch.count() * width);
    draws_ = random_.next().at(0);
    for (Index pair = 0; pair < batch.count(); ++pair) {
      if (weights[pair] <= 0) continue;
      const auto agreeing =
          std::ranges::count_if(labellings, [&](const std::vector<Label>& labels) {
            const Label own = labels[batch.element_of(pair)];
            return own != ground_label && own == labels[partners[pair]];
          });
      add(std::span(distances).subspan(pair * width, width), weights[pair],
          static_cast<float>(agreeing) / static_cast<float>(labellings.size()));
    }
  });
}

void Lessons::add(std::span<const float> distances, float weight, float together) {
  width_ = static_cast<int>(distances.size());
  auto& [entries, kept, threshold] = samples_[together > 0.5F ? 1 : 0];
  Entry entry{.priority = weight / (1 - draws_.uniform()),
              .weight = weight,
              .together = together,
              .row = std::ssize(entries)};
  if (entry.row == sample_size) {
    threshold = std::max(threshold, std::min(entry.priority, entries[0].priority));
    if (entry.priority <= entries[0].priority) return;
    std::ranges::pop_heap(entries, std::greater(), &Entry::priority);
    entry.row = entries.back().row;
    entries.pop_back();
  } else {
    kept.resize(kept.size() + width_);
  }
  std::ranges::copy(distances, &kept[entry.row * width_]);
  entries.push_back(entry);
  std::ranges::push_heap(entries, std::greater(), &Entry::priority);
}

LabelledPairs Lessons::examples() const {
  LabelledPairs all{.width = width_};
  double yes = 0;
  double no = 0;
  for (const auto& [entries, kept, threshold] : samples_) {
    const Index first = all.size();
    all.distances.insert(all.distances.end(), kept.begin(), kept.end());
    all.classes.resize(first + entries.size());
    for (const Entry& entry : entries) {
      const float weight = std::max(entry.weight, threshold);
      const ClassWeights classes{.yes = weight * entry.together,
                                 .no = weight * (1 - entry.together)};
      all.classes[first + entry.row] = classes;
      yes += classes.yes;
      no += classes.no;
    }
  }
  require(yes > 0,
          "there is nothing to learn from: no two elements of the examples lie in one group");
  require(no > 0, "there is nothing to learn from: each example has only one group");
  const double half = static_cast<double>(all.size()) / 2;
  for (ClassWeights& classes : all.classes) {
    classes = {.yes = static_cast<float>(classes.yes * half / yes),
               .no = static_cast<float>(classes.no * half / no)};
  }
  all.odds = yes / no;
  return all;
}

}  // namespace syncline::detail
