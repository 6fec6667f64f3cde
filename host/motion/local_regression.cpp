// Between its samples, a recording goes straight. So its acceleration is an impulse at each sample,
// which the regression's sums can take as it is, however uneven or noisy the samples are.

#include "host/motion/local_regression.hpp"

#include "host/core/check.hpp"

namespace syncline::detail {
namespace {

class LocalSums {
 public:
  LocalSums(const Spring& spring, Index channels)
      : spring_(spring),
        forces_{.rows = spring.bases, .columns = channels},
        phases_(spring.bases) {}

  /// `force(c)` is the integral of the force around the time u, over this length.
  template <class Force>
  void add(double u, double length, const Force& force) {
    const ActiveBases active = spring_.active(u);
    const double phase = spring_.phase(u);
    for (int i = 0; i < 4; ++i) {
      const int basis = spring_.wrapped(active.first + i);
      phases_[basis] += active.values[i] * phase * length;
      for (Index c = 0; c < forces_.columns; ++c) forces_(basis, c) += active.values[i] * force(c);
    }
  }

  [[nodiscard]] Matrix weights() const {
    Matrix found = forces_;
    for (Index b = 0; b < found.rows; ++b) {
      require(phases_[b] > 0, "the demonstrations do not cover a whole period");
      for (Index c = 0; c < found.columns; ++c) found(b, c) /= phases_[b];
    }
    return found;
  }

 private:
  Spring spring_;
  Matrix forces_;
  std::vector<double> phases_;
};

void add_recording(const Spring& spring, const Recording& own, LocalSums& sums) {
  const Matrix& x = own.offsets;
  const double k = spring.stiffness;
  const double lag = spring.damping() / k;
  std::vector<double> before(x.columns);
  std::vector<double> velocity(x.columns);
  for (Index from = 0, to = 1; to < x.rows; ++to) {
    const double length = own.times[to] - own.times[from];
    if (length == 0) continue;
    before = velocity;
    for (Index c = 0; c < x.columns; ++c) velocity[c] = (x(to, c) - x(from, c)) / length;
    // A discrete movement starts from rest.
    if (from > 0 || !spring.rhythmic)
      sums.add(own.times[from], 0, [&](Index c) { return (velocity[c] - before[c]) / k; });
    const auto pieces =
        static_cast<Index>(std::ceil(std::min(length, 1.0) / spring.longest_step()));
    const double piece = length / static_cast<double>(pieces);
    for (Index i = 0; i < pieces; ++i) {
      const double since = (static_cast<double>(i) + 0.5) * piece;
      sums.add(own.times[from] + since, piece,
               [&](Index c) { return piece * (x(from, c) + ((since + lag) * velocity[c])); });
    }
    from = to;
  }
  if (!spring.rhythmic) sums.add(1, 0, [&](Index c) { return -velocity[c] / k; });
}

}  // namespace

Matrix regress_locally(const Spring& spring, const std::vector<Recording>& recordings) {
  LocalSums sums(spring, recordings.front().offsets.columns);
  for (const Recording& own : recordings) add_recording(spring, own, sums);
  return sums.weights();
}

}  // namespace syncline::detail
