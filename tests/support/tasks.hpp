#pragma once

// Tasks that mix primitive costs, and their demonstrations.

#include <cmath>
#include <random>
#include <vector>

#include "syncline/objectives.hpp"
#include "tests/support/tables.hpp"

namespace syncline::test {

inline std::vector<double> even_times(Index count, double duration) {
  return table_of(count, 1,
                  [&](Index i, Index) {
                    return duration * static_cast<double>(i) / static_cast<double>(count - 1);
                  })
      .values;
}

/// Each primitive is log(1 + |q - centre|^2), which no built-in features represent exactly.
class TaskWorld {
 public:
  TaskWorld(Index primitives, Index axes, unsigned seed)
      : centres_(random_table(primitives, axes, seed)), random_(seed) {}

  /// Two or three primitives, in the shape of a row.
  std::vector<double> draw_task() {
    std::vector<double> task(centres_.rows);
    const Index used = std::uniform_int_distribution<Index>(2, 3)(random_);
    for (Index k = 0; k < std::min(used, centres_.rows); ++k)
      task[k] = std::uniform_real_distribution(0.5, 1.5)(random_);
    std::ranges::shuffle(task, random_);
    return task;
  }

  std::vector<double> draw_start() {
    std::vector<double> start(centres_.columns);
    for (double& value : start) value = std::uniform_real_distribution(-2.0, 2.0)(random_);
    return start;
  }

  [[nodiscard]] CostGradient gradient(const std::vector<double>& task) const {
    return [this, task](std::span<const double> q, std::span<double> slope) {
      std::ranges::fill(slope, 0);
      for (Index k = 0; k < centres_.rows; ++k) {
        double square = 1;
        for (Index c = 0; c < centres_.columns; ++c) square += std::pow(q[c] - centres_(k, c), 2);
        for (Index c = 0; c < centres_.columns; ++c)
          slope[c] += task[k] * 2 * (q[c] - centres_(k, c)) / square;
      }
    };
  }

  Demonstration show(const std::vector<double>& task, Index samples = 40, double noise = 0.01) {
    const std::vector<double> times = even_times(samples, 2);
    return {.times = times,
            .positions =
                descend(gradient(task), draw_start(), times, {.noise = noise, .seed = random_()})};
  }

  struct Lessons {
    std::vector<Demonstration> demonstrations;
    Matrix coefficients;
  };

  Lessons teach(Index count, Index samples = 40) {
    Lessons lessons{.demonstrations = {}, .coefficients = {.rows = 0, .columns = centres_.rows}};
    for (; lessons.coefficients.rows < count; ++lessons.coefficients.rows) {
      const std::vector<double> task = draw_task();
      lessons.demonstrations.push_back(show(task, samples));
      lessons.coefficients.values.append_range(task);
    }
    return lessons;
  }

 private:
  Matrix centres_;
  std::mt19937 random_;
};

}  // namespace syncline::test
