#pragma once

// The equation of a movement primitive, in the time u that counts durations:
//
//     x'' = k (g - x + f) - 2 sqrt(k) x'        f = s(u) * sum over b of weight[b] basis[b](u)
//
// The bases are cubic B-splines. They are bells that sum to 1, as the usual normalised Gaussians
// are, but only four act at a time.

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "syncline/array.hpp"

namespace syncline::detail {

/// The bases that act at one time.
struct ActiveBases {
  int first = 0;
  std::array<double, 4> values{};  ///< Times the phase s.
};

struct Spring {
  /// The phase of a discrete movement falls from 1 to 0.01.
  static constexpr double phase_decay = 4.6;

  int bases = 0;
  bool rhythmic = false;
  double stiffness = 0;

  /// Throws unless the numbers are within their limits.
  void check() const;

  [[nodiscard]] double damping() const { return 2 * std::sqrt(stiffness); }
  /// The pieces between the bases' knots.
  [[nodiscard]] int spans() const { return rhythmic ? bases : bases - 3; }
  /// How many pieces of a duration resolve both the bases and the spring.
  [[nodiscard]] int cells() const {
    return spans() * std::max(2, static_cast<int>(std::ceil(damping() / spans())));
  }
  [[nodiscard]] double longest_step() const { return 0.5 / cells(); }
  [[nodiscard]] double phase(double u) const { return rhythmic ? 1 : std::exp(-phase_decay * u); }
  [[nodiscard]] int wrapped(int basis) const { return basis < bases ? basis : basis - bases; }

  [[nodiscard]] ActiveBases active(double u) const {
    const double place = (rhythmic ? u - std::floor(u) : u) * spans();
    const int first = std::min(static_cast<int>(place), spans() - 1);
    const double t = place - first;
    const double r = 1 - t;
    const double sixth = phase(u) * (1.0 / 6);
    return {.first = first,
            .values = {sixth * r * r * r, sixth * (4 + (t * t * ((3 * t) - 6))),
                       sixth * (4 + (r * r * ((3 * r) - 6))), sixth * t * t * t}};
  }
};

/// Takes Runge-Kutta steps of the fourth order on x'' = a(x, x').
class RungeKutta {
 public:
  explicit RungeKutta(Index size)
      : x(size), v(size), a(size), trial_x_(size), trial_v_(size), trials_(3 * size) {}

  /// `accelerate(share, x, v, a)` writes a at that share of the step. The member `a` must be that
  /// of the present state, and is again afterwards.
  template <class Accelerate>
  void step(double h, const Accelerate& accelerate) {
    const Index size = std::ssize(x);
    double* const a2 = trials_.data();
    double* const a3 = a2 + size;
    double* const a4 = a3 + size;
    const auto try_state = [&](double share, const double* earlier, const double* later,
                               double* found) {
      const double span = share * h;
      const double bend = earlier != nullptr ? span * h / 2 : 0;
      const double* const slope = earlier != nullptr ? earlier : later;
#pragma omp simd
      for (Index i = 0; i < size; ++i) {
        trial_x_[i] = x[i] + (span * v[i]) + (bend * slope[i]);
        trial_v_[i] = v[i] + (span * later[i]);
      }
      accelerate(share, trial_x_.data(), trial_v_.data(), found);
    };
    try_state(0.5, nullptr, a.data(), a2);
    try_state(0.5, a.data(), a2, a3);
    try_state(1, a2, a3, a4);
    const double sixth = h * (1.0 / 6);
#pragma omp simd
    for (Index i = 0; i < size; ++i) {
      x[i] += h * (v[i] + (sixth * (a[i] + a2[i] + a3[i])));
      v[i] += sixth * (a[i] + (2 * (a2[i] + a3[i])) + a4[i]);
    }
    accelerate(1.0, x.data(), v.data(), a.data());
  }

  std::vector<double> x;
  std::vector<double> v;
  std::vector<double> a;

 private:
  std::vector<double> trial_x_;
  std::vector<double> trial_v_;
  std::vector<double> trials_;
};

/// How the spring answers, as the offset from its goal. There are two rows, for the position and
/// the velocity, at each end of a cell. There is a column for each basis, from rest; and then one
/// for a start at the position 1, and one for a start at the velocity 1.
Matrix spring_responses(const Spring& spring);

}  // namespace syncline::detail
