#pragma once

// The circular arc through each oriented element that most of its neighbours lie on.

#include <array>
#include <cstdint>
#include <numbers>

#include "kernels/plane.hpp"

namespace syncline::detail {

/// An oriented element. The position is wide, as it may be far larger than any distance.
struct Edgel {
  double x;
  double y;
  float cos;
  float sin;
};

/// An element as seen from another, which lies at the origin and points along the first axis.
struct Sighting {
  float along;
  float across;
  float cos;
  float sin;

  [[nodiscard]] SYNCLINE_HD float square() const { return (along * along) + (across * across); }
  /// What a unit of curvature adds to the sine of an arc's direction here.
  [[nodiscard]] SYNCLINE_HD float lever() const { return (along * cos) + (across * sin); }
};

SYNCLINE_HD inline Sighting sight(const Edgel& from, const Edgel& other, double unit) {
  const auto x = static_cast<float>((other.x - from.x) / unit);
  const auto y = static_cast<float>((other.y - from.y) / unit);
  return {.along = (x * from.cos) + (y * from.sin),
          .across = (y * from.cos) - (x * from.sin),
          .cos = (other.cos * from.cos) + (other.sin * from.sin),
          .sin = (other.sin * from.cos) - (other.cos * from.sin)};
}

/// The angles of two elements to the line that joins them, within a quarter turn either way.
SYNCLINE_HD inline std::array<float, 2> chord_angles(const Edgel& a, const Edgel& b) {
  const auto angle = [&](const Edgel& own) {
    const auto along = static_cast<float>(((b.x - a.x) * own.cos) + ((b.y - a.y) * own.sin));
    const auto across = static_cast<float>(((b.x - a.x) * own.sin) - ((b.y - a.y) * own.cos));
    return across == 0 ? 0 : std::atan(across / along);
  };
  // Two in one place would have to turn on the spot.
  if (a.x == b.x && a.y == b.y) {
    const Sighting seen = sight(a, b, 1);
    const float turn = std::atan(seen.sin / seen.cos);
    return {-turn / 2, turn / 2};
  }
  return {angle(a), angle(b)};
}

/// e^-x to a few percent, in arithmetic that vectorises and never underflows.
SYNCLINE_HD inline float decay(float x) {
  float power = 1 - (std::min(x, 20.0F) / 64);
  for (int i = 0; i < 6; ++i) power *= power;
  return power;
}

/// What the elements of all contours have in common. Arcs are measured in spacings.
struct ContourNoise {
  double spacing;  ///< Of the elements along a contour.
  float position;  ///< The deviation across it, in spacings.
  float angle;     ///< In radians.
};

/// What an element expects of one at some distance on its contour.
struct Expectation {
  /// In spacings, the deviation of the window that an arc is fitted in.
  static constexpr float window_size = 3;

  float window;
  float position_precision;
  float angle_precision;
  float odds;  ///< Of a perfect fit, against clutter.

  /// A contour leaves its arc with distance. `density` is of elements, per square spacing.
  SYNCLINE_HD static Expectation at(float square, const ContourNoise& noise, float density) {
    const float far = square / (window_size * window_size);
    const float position_precision =
        1 / ((noise.position * noise.position) + (0.0144F * far * far * far));
    const float angle_precision = 1 / ((noise.angle * noise.angle) + (0.0144F * far * far));
    const float odds = std::sqrt(position_precision * angle_precision) / (2 * density);
    return {.window = decay(far / 2),
            .position_precision = position_precision,
            .angle_precision = angle_precision,
            .odds = std::min(odds, 1e4F)};
  }
};

/// The curve across = offset + slope along + curvature (along^2 + across^2) / 2.
struct Arc {
  float offset = 0;
  float slope = 0;
  float curvature = 0;

  [[nodiscard]] SYNCLINE_HD float position_error(const Sighting& seen) const {
    return seen.across - offset - (slope * seen.along) - (curvature * seen.square() / 2);
  }
  [[nodiscard]] SYNCLINE_HD float angle_error(const Sighting& seen) const {
    return seen.sin - (slope * seen.cos) - (curvature * seen.lever());
  }
  /// Half the squared errors, in deviations.
  [[nodiscard]] SYNCLINE_HD float misfit(const Sighting& seen, const Expectation& expected) const {
    const float position = position_error(seen);
    const float angle = angle_error(seen);
    return ((position * position * expected.position_precision) +
            (angle * angle * expected.angle_precision)) /
           2;
  }
  /// That an element lies on the arc and is no clutter. `slack` widens the variances.
  [[nodiscard]] SYNCLINE_HD float odds(const Sighting& seen, const Expectation& expected,
                                       float slack = 1) const {
    return expected.odds / slack * decay(misfit(seen, expected) / slack);
  }
};

/// An element's arc, and what that tells of the noise.
struct ArcFit {
  Arc arc;
  float density;
  float evidence;  ///< The log-odds that there is a contour.
  // Sums over the neighbours on the arc, by their weights in the window.
  float members;
  float crowd;  ///< The same for the spacing: not lessened by doubt from the window.
  float weight;
  float position_squares;
  float angle_squares;
};

/// Each element's nearest, from itself on, and `no_partner` where there are too few.
inline constexpr int neighbour_count = 64;

/// An element's neighbours in its own frame, laid out for vector lanes.
class Neighbourhood {
 public:
  /// The deviation of a contour's curvature, per spacing.
  static constexpr float usual_curvature = 0.2F;
  using Values = Channels<neighbour_count>;

  SYNCLINE_HD Neighbourhood(const Edgel* edgels, const std::int32_t* neighbours,
                            const ContourNoise& noise)
      : noise_(noise) {
    constexpr int telling = 24;
    constexpr float far_away = 100;
    Sighting last{};
    for (int k = 0; k < neighbour_count; ++k) {
      const Sighting absent{.along = 0, .across = far_away, .cos = 1, .sin = 0};
      Sighting seen = absent;
      if (neighbours[k] >= 0)
        seen = sight(edgels[neighbours[0]], edgels[neighbours[k]], noise.spacing);
      if (!(seen.square() < far_away * far_away)) seen = absent;
      if (k <= telling && k > 0 && neighbours[k] >= 0) {
        density_ = static_cast<float>(k) / (std::numbers::pi_v<float> * (seen.square() + 0.1F));
      }
      // Copies, such as a table's padding, are no sign of a contour.
      const Sighting before = last;
      last = seen;
      if (seen.along == before.along && seen.across == before.across && k > 0) seen = absent;
      along_[k] = seen.along;
      across_[k] = seen.across;
      cos_[k] = seen.cos;
      sin_[k] = seen.sin;
    }
    SYNCLINE_ROLLED_LANES
    for (int k = 0; k < neighbour_count; ++k) {
      const Expectation one = Expectation::at(sighting(k).square(), noise, density_);
      window_[k] = one.window;
      position_precision_[k] = one.position_precision;
      angle_precision_[k] = one.angle_precision;
      odds_[k] = one.odds;
    }
  }

  /// How unlikely each neighbour is to share a circle with the element alone.
  [[nodiscard]] SYNCLINE_HD Values doubts() const {
    Values result;
    SYNCLINE_ROLLED_LANES
    for (int k = 0; k < neighbour_count; ++k) {
      const auto [t, n, cos, sin] = sighting(k);
      const float square = (t * t) + (n * n) + 1e-6F;
      const float skew = ((sin * ((t * t) - (n * n))) - (2 * t * n * cos)) / square;
      const float variance =
          (2 * noise_.angle * noise_.angle) + (8 * noise_.position * noise_.position / square);
      const float bend = 2 * n / square / usual_curvature;
      result[k] = (skew * skew / variance) + (bend * bend) +
                  (square / (Expectation::window_size * Expectation::window_size));
    }
    return result;
  }

  /// The odds, within the window, that each neighbour lies on the arc.
  [[nodiscard]] SYNCLINE_HD Values odds(const Arc& arc, float slack = 1) const {
    Values result;
    SYNCLINE_ROLLED_LANES
    for (int k = 0; k < neighbour_count; ++k)
      result[k] = window_[k] * arc.odds(sighting(k), expectation(k), slack);
    return result;
  }

  SYNCLINE_HD static Values chances(const Values& odds) {
    return odds.zip(odds, [](float a, float /*b*/) { return a / (1 + a); });
  }

  /// By weighted least squares. The element itself always counts.
  [[nodiscard]] SYNCLINE_HD Arc fit(Values weights) const {
    weights[0] = 1;
    // The normal equations: the upper triangle by rows, and then the right side.
    std::array<Channels<lanes>, 9> sums;
    for (int first = 0; first < neighbour_count; first += lanes) {
      SYNCLINE_ROLLED_LANES
      for (int i = 0; i < lanes; ++i) {
        const Sighting seen = sighting(first + i);
        const float p = weights[first + i] * position_precision_[first + i];
        const float a = weights[first + i] * angle_precision_[first + i];
        const float half = seen.square() / 2;
        const float lever = seen.lever();
        sums[0][i] += p;
        sums[1][i] += p * seen.along;
        sums[2][i] += p * half;
        sums[3][i] += (p * seen.along * seen.along) + (a * seen.cos * seen.cos);
        sums[4][i] += (p * seen.along * half) + (a * seen.cos * lever);
        sums[5][i] += (p * half * half) + (a * lever * lever);
        sums[6][i] += p * seen.across;
        sums[7][i] += (p * seen.along * seen.across) + (a * seen.cos * seen.sin);
        sums[8][i] += (p * half * seen.across) + (a * lever * seen.sin);
      }
    }
    std::array<double, 9> h;
    for (int k = 0; k < 9; ++k) h[k] = sums[k].sum();
    // Without the offset, two equations are left.
    const double ss = h[3] - (h[1] * h[1] / h[0]);
    const double sc = h[4] - (h[1] * h[2] / h[0]);
    const double cc = h[5] - (h[2] * h[2] / h[0]) + (1 / (usual_curvature * usual_curvature));
    const double s = h[7] - (h[1] * h[6] / h[0]);
    const double c = h[8] - (h[2] * h[6] / h[0]);
    const double slope = ((s * cc) - (c * sc)) / ((ss * cc) - (sc * sc));
    const double curvature = (c - (sc * slope)) / cc;
    return {.offset = static_cast<float>((h[6] - (h[1] * slope) - (h[2] * curvature)) / h[0]),
            .slope = static_cast<float>(slope),
            .curvature = static_cast<float>(curvature)};
  }

  /// The log-odds of a contour along the arc against clutter alone, as Poisson processes.
  [[nodiscard]] SYNCLINE_HD float evidence(const Arc& arc) const {
    constexpr float expected_members = 2.5F * Expectation::window_size;
    Values each = odds(arc);
    each[0] = 0;
    double product = 1;
    for (int i = 0; i < lanes; ++i) {
      product *= (1 + each[i]) * (1 + each[i + lanes]) * (1 + each[i + (2 * lanes)]) *
                 (1 + each[i + (3 * lanes)]);
    }
    const float bend = arc.curvature / usual_curvature;
    return static_cast<float>(std::log(product)) - expected_members - (bend * bend / 2) -
           arc.misfit(sighting(0), expectation(0));
  }

  [[nodiscard]] SYNCLINE_HD ArcFit summarize(const Arc& arc) const {
    Values members = chances(odds(arc));
    Values crowd;
    Values positions;
    Values angles;
    SYNCLINE_ROLLED_LANES
    for (int k = 0; k < neighbour_count; ++k) {
      const float plain = arc.odds(sighting(k), expectation(k));
      const float position = noise_.position * arc.position_error(sighting(k));
      const float angle = noise_.angle * arc.angle_error(sighting(k));
      crowd[k] = window_[k] * plain / (1 + plain);
      positions[k] = position * position * position_precision_[k];
      angles[k] = angle * angle * angle_precision_[k];
    }
    members[0] = crowd[0] = 0;
    const Values weights = members * window_;
    return {.arc = arc,
            .density = density_,
            .evidence = evidence(arc),
            .members = members.sum(),
            .crowd = crowd.sum(),
            .weight = weights.sum(),
            .position_squares = (weights * positions).sum(),
            .angle_squares = (weights * angles).sum()};
  }

 private:
  static constexpr int lanes = neighbour_count / 4;

  [[nodiscard]] SYNCLINE_HD Sighting sighting(int k) const {
    return {.along = along_[k], .across = across_[k], .cos = cos_[k], .sin = sin_[k]};
  }
  [[nodiscard]] SYNCLINE_HD Expectation expectation(int k) const {
    return {.window = window_[k],
            .position_precision = position_precision_[k],
            .angle_precision = angle_precision_[k],
            .odds = odds_[k]};
  }

  ContourNoise noise_;
  float density_ = 1;
  Values along_;
  Values across_;
  Values cos_;
  Values sin_;
  Values window_;
  Values position_precision_;
  Values angle_precision_;
  Values odds_;
};

/// Tries the arcs to the likeliest few neighbours, refines each, and keeps the best.
struct FitArcs {
  static constexpr int tries = 6;

  Index size;
  const Edgel* edgels;
  const std::int32_t* neighbours;
  ContourNoise noise;
  ArcFit* fits;

  [[nodiscard]] SYNCLINE_HD Index count() const { return size; }

  SYNCLINE_HD void operator()(Index r) const {
    constexpr float never = 1e30F;
    const Neighbourhood near(edgels, neighbours + (r * neighbour_count), noise);
    const auto refine = [&](const Arc& arc, float slack) {
      return near.fit(Neighbourhood::chances(near.odds(arc, slack)));
    };
    Neighbourhood::Values doubts = near.doubts();
    Arc best;
    float most = -never;
    for (int attempt = 0; attempt < tries; ++attempt) {
      int likeliest = 1;
      for (int k = 2; k < neighbour_count; ++k)
        likeliest = doubts[k] < doubts[likeliest] ? k : likeliest;
      doubts[likeliest] = never;
      Neighbourhood::Values pair;
      pair[likeliest] = 1;
      const Arc arc = refine(refine(near.fit(pair), 3), 1);
      if (const float evidence = near.evidence(arc); evidence > most) {
        most = evidence;
        best = arc;
      }
    }
    fits[r] = near.summarize(refine(best, 1));
  }
};

}  // namespace syncline::detail
