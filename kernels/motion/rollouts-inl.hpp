// Integrates a pack of rollouts and sums its costs. Include it after a definition of packs, once
// for each.

#include "kernels/motion/rollouts.hpp"
#include "syncline/detail/springs-inl.hpp"

namespace syncline::detail::SYNCLINE_PACKS {

/// The built-in costs at the springs' present state.
template <int Capacity>
class TermReader {
 public:
  SYNCLINE_PACKED TermReader(const PackedCost& cost, const Springs<Capacity>& springs, int joints)
      : cost_(cost), springs_(springs), joints_(joints) {}

  [[nodiscard]] SYNCLINE_PACKED Pack via_point(const PackedTerm& term) const {
    const auto ahead = [&](int j) SYNCLINE_ON_PACKS {
      return multiply_add(splat(term.lead), springs_.velocity(j), springs_.position(j));
    };
    return splat(term.weight) *
           (term.links > 0 ? square_to(term, end_point(term, ahead)) : square_to(term, ahead));
  }

  [[nodiscard]] SYNCLINE_PACKED Pack running(int step) const {
    const auto position = [&](int j) SYNCLINE_ON_PACKS { return springs_.position(j); };
    Pack sum = splat(0);
    Point end{};
    int arm = -1;
    for (int t = 0; t < cost_.running_count; ++t) {
      const PackedTerm term = cost_.running[t];
      Pack value = splat(0);
      if (term.kind == TermKind::joint_limits) {
        value = excess(term);
      } else if (term.kind == TermKind::deviation) {
        value = deviation(term, step);
      } else {
        if (term.links > 0 && term.arm != arm) end = end_point(term, position);
        arm = term.links > 0 ? term.arm : arm;
        const Pack square = term.links > 0 ? square_to(term, end) : square_to(term, position);
        value = most(splat(term.radius) - square_root(square), value);
      }
      sum = multiply_add(splat(term.weight), value, sum);
    }
    return sum;
  }

 private:
  using Point = std::array<Pack, 3>;

  /// From the tip inwards, a point needs fewer products than a frame would.
  template <class Angle>
  [[nodiscard]] SYNCLINE_PACKED Point end_point(const PackedTerm& term, const Angle& angle) const {
    Point p{};
    SYNCLINE_UNROLL
    for (int j = springs_.slots() - 1; j >= 0; --j) {
      if (j >= term.links) continue;
      const float* const numbers = cost_.numbers + term.arm + (Index{j} * numbers_per_link);
      const SharedFour link = load_shared(numbers);
      const SharedFour twist = load_shared(numbers + 4);
      const Pack x = p[0] + splat(link[0]);
      const Pack y = multiply_add(splat(twist[0]), p[1], splat(-twist[1]) * p[2]);
      const Pack z =
          multiply_add(splat(twist[1]), p[1], multiply_add(splat(twist[0]), p[2], splat(link[1])));
      const SineAndCosine turn = sine_and_cosine(angle(j) + splat(link[2]));
      p = {multiply_add(turn.cosine, x, splat(0) - (turn.sine * y)),
           multiply_add(turn.sine, x, turn.cosine * y), z};
    }
    return p;
  }

  [[nodiscard]] SYNCLINE_PACKED Pack add_square(const PackedTerm& term, int axis, Pack value,
                                                Pack sum) const {
    const float* const pair = cost_.numbers + term.numbers + (Index{2} * axis);
    const Pack gap = multiply_add(splat(pair[1]), value, splat(-pair[0]));
    return multiply_add(gap, gap, sum);
  }

  [[nodiscard]] SYNCLINE_PACKED Pack square_to(const PackedTerm& term, const Point& point) const {
    Pack sum = splat(0);
    SYNCLINE_UNROLL
    for (int axis = 0; axis < 3; ++axis) sum = add_square(term, axis, point[axis], sum);
    return sum;
  }

  template <std::invocable<int> Position>
  [[nodiscard]] SYNCLINE_PACKED Pack square_to(const PackedTerm& term,
                                               const Position& position) const {
    Pack sum = splat(0);
    springs_.each([&](int j, const Joint&)
                      SYNCLINE_ON_PACKS { sum = add_square(term, j, position(j), sum); });
    return sum;
  }

  [[nodiscard]] SYNCLINE_PACKED Pack excess(const PackedTerm& term) const {
    Pack sum = splat(0);
    springs_.each([&](int j, const Joint&) SYNCLINE_ON_PACKS {
      const float* const limits = cost_.numbers + term.numbers + (Index{2} * j);
      const Pack x = springs_.position(j);
      sum = sum + most(most(splat(limits[0]) - x, x - splat(limits[1])), splat(0));
    });
    return sum;
  }

  [[nodiscard]] SYNCLINE_PACKED Pack deviation(const PackedTerm& term, int step) const {
    const float* const path = cost_.numbers + term.numbers + (Index{step} * joints_);
    Pack sum = splat(0);
    springs_.each([&](int j, const Joint&) SYNCLINE_ON_PACKS {
      const Pack gap = springs_.position(j) - splat(path[j]);
      sum = multiply_add(gap, gap, sum);
    });
    return sum;
  }

  const PackedCost& cost_;
  const Springs<Capacity>& springs_;
  int joints_;
};

template <int Capacity>
SYNCLINE_PACKED void record(const Springs<Capacity>& springs, const Samples& samples, Index at) {
  springs.each([&](int j, const Joint&) SYNCLINE_ON_PACKS {
    const Index place = at + (j * samples.pitch);
    store(springs.position(j), samples.positions + place);
    store(springs.velocity(j), samples.velocities + place);
    store(springs.acceleration(j), samples.accelerations + place);
  });
}

/// `more(springs, step, sum)` returns the sum with any further costs of a step.
template <int Capacity, class More>
SYNCLINE_PACKED void roll_out(const RollOut& kernel, Index first, Joint* joints, const More& more) {
  const Rollouts& batch = kernel.batch;
  const Springs<Capacity> springs(batch, first, joints);
  const TermReader<Capacity> terms(kernel.cost, springs, batch.joints);
  const bool records = kernel.samples.positions != nullptr;
  const int interval = records || batch.costs_each_sample ? batch.steps_per_sample : batch.steps;
  Pack sum = splat(0);
  Index sample = 0;
  const auto take_sample = [&]() SYNCLINE_ON_PACKS {
    if (records) record(springs, kernel.samples, (sample * batch.joints * batch.pitch) + first);
    if (batch.costs_each_sample) {
      store_wide(sum, batch.costs + (sample * batch.pitch) + first);
      sum = splat(0);
    }
    ++sample;
  };
  take_sample();

  const PackedTerm* via = kernel.cost.via_points;
  int sample_due = interval;
  int due = std::min(sample_due, via->step);
  springs.run([&](int step, Pack squares) SYNCLINE_ON_PACKS {
    sum = more(springs, step, multiply_add(splat(kernel.cost.squared_change), squares, sum));
    if (kernel.cost.running_count > 0) sum = sum + terms.running(step);
    if (step < due) return;
    for (; via->step == step; ++via) sum = sum + terms.via_point(*via);
    if (step == sample_due) {
      take_sample();
      sample_due += interval;
    }
    due = std::min(sample_due, via->step);
  });
  if (!batch.costs_each_sample) store_wide(sum, batch.costs + first);
}

}  // namespace syncline::detail::SYNCLINE_PACKS
