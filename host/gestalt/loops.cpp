#include "host/gestalt/loops.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "host/gestalt/cholesky_2x2.hpp"

namespace syncline::detail {
namespace {

using Terms = Eigen::Matrix<double, 6, 1>;
using Square = Eigen::Matrix<double, 6, 6>;

// The search ends when this many seeds in a row have found no loop.
constexpr int patience = 64;
constexpr std::size_t least_seed = 8;
constexpr int rounds = 12;

/// An element, and the conic x^2 + y^2 + q1 (x^2 - y^2) + 2 q2 x y + q3 x + q4 y + q5 = 0 there.
struct Sample {
  Index element;
  double x;
  double y;
  double cos;
  double sin;
  double weight = 0;
  double steepness = 2;  ///< Turns the conic's value into a distance.
  double odds = 0;       ///< That the element lies on the conic.

  [[nodiscard]] Terms value() const {
    return {(x * x) + (y * y), (x * x) - (y * y), 2 * x * y, x, y, 1};
  }
  [[nodiscard]] Terms slope(double dx, double dy) const {
    return {
        2 * ((x * dx) + (y * dy)), 2 * ((x * dx) - (y * dy)), 2 * ((y * dx) + (x * dy)), dx, dy, 0};
  }
};

/// A conic that takes in the elements which it predicts well, in a frame where its seed has size 1.
class GrowingConic {
 public:
  GrowingConic(std::span<const Edgel> edgels, std::span<const Index> by_x,
               std::span<const Index> seed, const ContourNoise& noise)
      : angle_variance_(noise.angle * noise.angle) {
    Eigen::Matrix2Xd places(2, std::ssize(seed));
    for (Index i = 0; i < places.cols(); ++i) places.col(i) << edgels[seed[i]].x, edgels[seed[i]].y;
    const Eigen::Vector2d centre = places.rowwise().mean();
    const double size =
        noise.spacing + std::sqrt((places.colwise() - centre).colwise().squaredNorm().mean());
    spacing_ = noise.spacing / size;
    position_variance_ = std::pow(noise.position * spacing_, 2);
    // A seed that is less than a tenth of its loop will not find it.
    constexpr double reach = 12;
    const auto first_from = [&](double x) {
      return std::ranges::lower_bound(by_x, x, {}, [&](Index r) { return edgels[r].x; });
    };
    for (const Index r : std::span(first_from(centre.x() - (reach * size)),
                                   first_from(centre.x() + (reach * size)))) {
      const Sample sample{.element = r,
                          .x = (edgels[r].x - centre.x()) / size,
                          .y = (edgels[r].y - centre.y()) / size,
                          .cos = edgels[r].cos,
                          .sin = edgels[r].sin};
      if (std::fabs(sample.y) > reach) continue;
      samples_.push_back(sample);
      samples_.back().weight = std::ranges::binary_search(seed, r) ? 1 : 0;
    }
  }

  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

  void fit() {
    // The prior leans towards a circle.
    Square normal = Terms{0, 10, 10, 1e-6, 1e-6, 1e-6}.asDiagonal();
    for (const Sample& sample : samples_) {
      if (sample.weight < 1e-3) continue;
      const Terms value = sample.value();
      const Terms along = sample.slope(sample.cos, sample.sin);
      normal += sample.weight / (sample.steepness * sample.steepness) *
                ((value * value.transpose() / position_variance_) +
                 (along * along.transpose() / angle_variance_));
    }
    const auto factors = normal.bottomRightCorner<5, 5>().ldlt();
    for (int k = 0; k < 5; ++k)
      covariance_.col(k + 1).tail<5>() = factors.solve(Eigen::Vector<double, 5>::Unit(k));
    conic_ = Terms::Unit(0) - (covariance_ * normal.col(0));
  }

  /// Elements that another loop has taken count less. Returns the total weight.
  double weigh(std::span<const ArcFit> fits, std::span<const Label> loops) {
    constexpr double hopeless = 100;
    double total = 0;
    for (Sample& sample : samples_) {
      sample.weight = sample.odds = 0;
      const Terms value = sample.value();
      const double square =
          Eigen::Vector2d(conic_.dot(sample.slope(1, 0)), conic_.dot(sample.slope(0, 1)))
              .squaredNorm() +
          1e-18;
      const double off = std::pow(conic_.dot(value), 2) / square;
      if (!(off < hopeless * position_variance_)) continue;
      const Terms along = sample.slope(sample.cos, sample.sin);
      const double position = position_variance_ + (value.dot(covariance_ * value) / square);
      const double angle = angle_variance_ + (along.dot(covariance_ * along) / square);
      const double misfit = (off / position) + (std::pow(conic_.dot(along), 2) / square / angle);
      sample.steepness = std::sqrt(square);
      sample.odds = spacing_ * std::exp(-misfit / 2) /
                    (2 * fits[sample.element].density * std::sqrt(position * angle));
      if (position < 4 * position_variance_)
        sample.weight =
            sample.odds / (1 + sample.odds) * (loops[sample.element] == ground_label ? 1 : 0.3);
      total += sample.weight;
    }
    return total;
  }

  [[nodiscard]] bool is_closed() const {
    if (!(conic_.segment<2>(1).squaredNorm() < 0.9)) return false;
    const Eigen::Matrix2d form{{1 + conic_[1], conic_[2]}, {conic_[2], 1 - conic_[1]}};
    const Eigen::Vector2d centre = form.inverse() * conic_.segment<2>(3) / -2;
    const Eigen::Matrix2d to_circle = factorize_cholesky(form).transpose();
    std::vector<double> directions;
    for (const Sample& sample : samples_) {
      if (!(sample.odds > 1)) continue;
      const Eigen::Vector2d round = to_circle * (Eigen::Vector2d(sample.x, sample.y) - centre);
      directions.push_back(std::atan2(round.y(), round.x()));
    }
    return surround(std::move(directions));
  }

 private:
  double spacing_;
  double position_variance_;
  double angle_variance_;
  std::vector<Sample> samples_;
  Terms conic_ = Terms::Zero();
  Square covariance_ = Square::Zero();
};

}  // namespace

bool surround(std::vector<double> directions) {
  constexpr double turn = 2 * std::numbers::pi;
  constexpr std::size_t fewest = 12;
  constexpr double widest_gap = 0.8;
  constexpr double most_missing = 1.2;
  if (directions.size() < fewest) return false;
  std::ranges::sort(directions);
  double missing = 0;
  double last = directions.back() - turn;
  for (const double direction : directions) {
    const double gap = direction - std::exchange(last, direction);
    if (gap > widest_gap) return false;
    if (gap > 4 * turn / static_cast<double>(directions.size())) missing += gap;
  }
  return missing <= most_missing;
}

std::vector<Label> find_loops(std::span<const Edgel> edgels, std::span<const ArcFit> fits,
                              const ContourNoise& noise, const Grouping& pieces) {
  std::vector<Label> loops(edgels.size(), ground_label);
  std::vector<double> best_odds(edgels.size(), 1);
  std::vector<Index> by_x(edgels.size());
  std::ranges::iota(by_x, 0);
  std::ranges::stable_sort(by_x, {}, [&](Index r) { return edgels[r].x; });
  std::vector<std::vector<Index>> seeds(pieces.groups);
  for (Index r = 0; r < std::ssize(edgels); ++r) {
    if (pieces.labels[r] != ground_label) seeds[pieces.labels[r]].push_back(r);
  }
  int failures = 0;
  for (Label piece = 0; piece < pieces.groups && failures < patience; ++piece) {
    std::vector<Index>& seed = seeds[piece];
    std::erase_if(seed, [&](Index r) { return loops[r] != ground_label; });
    if (seed.size() < least_seed) continue;
    GrowingConic conic(edgels, by_x, seed, noise);
    double before = 0;
    for (int round = 0; round < rounds; ++round) {
      conic.fit();
      const double total = conic.weigh(fits, loops);
      if (std::fabs(total - std::exchange(before, total)) < 0.1) break;
    }
    failures = conic.is_closed() ? 0 : failures + 1;
    if (failures > 0) continue;
    for (const Sample& sample : conic.samples()) {
      if (!(sample.odds > best_odds[sample.element])) continue;
      best_odds[sample.element] = sample.odds;
      loops[sample.element] = piece;
    }
  }
  return loops;
}

}  // namespace syncline::detail
