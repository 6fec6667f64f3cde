// Integrates a pack of rollouts. Include it after a definition of packs, once for each.

#include "syncline/detail/rollouts.hpp"

namespace syncline::detail::SYNCLINE_PACKS {

struct alignas(8 * sizeof(float)) alignas(Pack) Joint {
  Pack offset;  ///< From the goal.
  Pack velocity;
  Pack change;  ///< Of the velocity in the last step.
  Pack goal;
  Fixed<Pack, 4> weights;  ///< Of the bases that act now.
};

/// With a capacity, loops have a known length, and a GPU keeps the joints in registers.
template <int Capacity>
class Springs {
 public:
  /// The rollouts from `first` on. `joints` has room for the capacity, or without one for all.
  SYNCLINE_PACKED Springs(const Rollouts& batch, Index first, Joint* joints)
      : batch_(batch), first_(first), joints_(joints) {
    SYNCLINE_UNROLL
    for (int j = 0; j < Capacity; ++j) joints[j] = Joint{};
    each([&](int j, Joint& joint) SYNCLINE_ON_PACKS {
      const float* const start = batch.starts + (Index{3} * j);
      joint.offset = splat(start[0]) - shift(j);
      joint.velocity = splat(start[1]);
      joint.change = splat(0);
      joint.goal = splat(start[2]) + shift(j);
      SYNCLINE_UNROLL
      for (int i = 0; i < 3; ++i) joint.weights[i + 1] = weight(j, i);
    });
  }

  /// Calls `visit(steps done, sum of the squared changes in the last)` after each step.
  template <class Visit>
  SYNCLINE_PACKED void run(const Visit& visit) const {
    int step = 0;
    SharedFour active = load_shared(batch_.active);
    for (int span = 0; span < batch_.spans; ++span) {
      const int basis = span + 3 < batch_.bases ? span + 3 : span + 3 - batch_.bases;
      each([&](int j, Joint& joint) SYNCLINE_ON_PACKS {
        joint.weights = {{joint.weights[1], joint.weights[2], joint.weights[3], weight(j, basis)}};
      });
      for (const int end = batch_.span_ends[span]; step < end;) {
        const SharedFour next = load_shared(batch_.active + (Index{4} * ++step));
        visit(step, advance(active));
        active = next;
      }
    }
  }

  /// Calls `work(j, joint)` for each.
  template <class Work>
  SYNCLINE_PACKED void each(const Work& work) const {
    SYNCLINE_UNROLL
    for (int j = 0; j < slots(); ++j) {
      if (j < batch_.joints) work(j, joints_[j]);
    }
  }

  [[nodiscard]] SYNCLINE_PACKED int slots() const {
    return Capacity > 0 ? Capacity : batch_.joints;
  }

  // In the user's units.
  [[nodiscard]] SYNCLINE_PACKED Pack position(int j) const {
    return joints_[j].goal + joints_[j].offset;
  }
  [[nodiscard]] SYNCLINE_PACKED Pack velocity(int j) const {
    return joints_[j].velocity * splat(batch_.per_second);
  }
  [[nodiscard]] SYNCLINE_PACKED Pack acceleration(int j) const {
    return joints_[j].change * splat(batch_.per_second / batch_.seconds_per_step);
  }

 private:
  [[nodiscard]] SYNCLINE_PACKED Pack candidate(int j, int parameter) const {
    return load(batch_.candidates + (((Index{j} * batch_.parameters) + parameter) * batch_.pitch) +
                first_);
  }

  [[nodiscard]] SYNCLINE_PACKED Pack shift(int j) const {
    return batch_.learns_goal ? candidate(j, batch_.bases) : splat(0);
  }

  [[nodiscard]] SYNCLINE_PACKED Pack weight(int j, int basis) const {
    return multiply_add(
        shift(j), splat(batch_.approach[basis]),
        splat(batch_.weights[(Index{j} * batch_.bases) + basis]) + candidate(j, basis));
  }

  [[nodiscard]] SYNCLINE_PACKED Pack advance(const SharedFour& active) const {
    const Fixed<Pack, 4> bases{
        {splat(active[0]), splat(active[1]), splat(active[2]), splat(active[3])}};
    const Fixed<float, 4> by = batch_.transition;
    const int count = slots();
    Pack squares = splat(0);
    SYNCLINE_UNROLL
    for (int j = 0; j < count; ++j) {
      Joint& joint = joints_[j];
      Pack pull = splat(0) - joint.offset;
      SYNCLINE_UNROLL
      for (int i = 0; i < 4; ++i) pull = multiply_add(bases[i], joint.weights[i], pull);
      const Pack velocity = joint.velocity;
      const Pack change = multiply_add(splat(by[2]), pull, splat(by[3]) * velocity);
      joint.offset = joint.offset + multiply_add(splat(by[0]), pull, splat(by[1]) * velocity);
      joint.velocity = velocity + change;
      joint.change = change;
      squares = multiply_add(change, change, squares);
    }
    return squares;
  }

  const Rollouts& batch_;
  Index first_;
  Joint* joints_;
};

}  // namespace syncline::detail::SYNCLINE_PACKS
