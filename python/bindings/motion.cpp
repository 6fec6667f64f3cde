// Movement primitives, costs and the search for better policies.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include "python/bindings/bindings.hpp"
#include "python/bindings/models.hpp"

namespace syncline::python {
namespace {

using Doubles = HostArray<double>;
using Links = std::vector<std::array<double, 4>>;

NumPyArray<double> copy_of(std::span<const double> values) {
  return to_numpy(std::vector(values.begin(), values.end()));
}

std::span<const double> span_or_none(const std::optional<Doubles>& values) {
  return values ? span_of(*values) : std::span<const double>();
}

DmpOptions read_dmp_options(const Fields& given) {
  Keywords keywords(given);
  DmpOptions options;
  keywords.read("n_basis", options.bases);
  keywords.read("regression", options.regression);
  keywords.read("stiffness", options.stiffness);
  keywords.read("rhythmic", options.rhythmic);
  keywords.read("period", options.period);
  return options;
}

DMP fit_dmp(Context& context, const std::vector<std::tuple<Doubles, Doubles, Doubles>>& shown,
            const Fields& given) {
  std::vector<Demonstration> demonstrations;
  demonstrations.reserve(shown.size());
  for (const auto& [times, positions, orientations] : shown) {
    demonstrations.push_back({.times = {times.data(), times.data() + times.size()},
                              .positions = matrix_of(positions),
                              .orientations = matrix_of(orientations)});
  }
  const DmpOptions options = read_dmp_options(given);
  return unlocked([&] { return DMP(context, demonstrations, options); });
}

DMP adapt(const DMP& dmp, const Fields& given) {
  Keywords keywords(given);
  DmpTarget target;
  keywords.read("start", target.start);
  keywords.read("goal", target.goal);
  keywords.read("duration", target.duration);
  keywords.read("amplitude", target.amplitude);
  target.start_orientation =
      nb::cast<std::optional<Quaternion>>(keywords.take("start_orientation"));
  target.goal_orientation = nb::cast<std::optional<Quaternion>>(keywords.take("goal_orientation"));
  return dmp.adapted(target);
}

/// Its coupling needs the GIL.
MovementOptions read_movement_options(const Fields& given) {
  Keywords keywords(given);
  MovementOptions options;
  keywords.read("start_velocity", options.start_velocity);
  keywords.read("lag_tolerance", options.lag_tolerance);
  for (const nb::handle obstacle : keywords.take("obstacles")) {
    Sphere& sphere = options.obstacles.emplace_back();
    convert("an obstacle's centre", obstacle[0], sphere.centre);
    convert("an obstacle's radius", obstacle[1], sphere.radius);
  }
  if (const nb::handle function = keywords.take("coupling"); !function.is_none()) {
    options.coupling = [held = nb::borrow(function)](const MovementState& state,
                                                     std::span<double> acceleration) {
      const auto more =
          nb::cast<Doubles>(held(state.time, copy_of(state.position), copy_of(state.velocity)));
      for (std::size_t j = 0; j < acceleration.size(); ++j) acceleration[j] += more.data()[j];
    };
  }
  return options;
}

auto roll_out(const DMP& dmp, const Doubles& times, const Fields& given,
              const std::optional<Doubles>& goals) {
  const MovementOptions options = read_movement_options(given);
  const auto work = [&] {
    return dmp.rollout(span_of(times), options, goals ? matrix_of(*goals) : Matrix());
  };
  Trajectory path = options.coupling ? work() : unlocked(work);
  return std::vector{
      to_numpy(std::move(path.times)),        to_numpy(std::move(path.positions)),
      to_numpy(std::move(path.velocities)),   to_numpy(std::move(path.accelerations)),
      to_numpy(std::move(path.orientations)), to_numpy(std::move(path.angular_velocities))};
}

void bind_primitives(nb::module_& module) {
  using namespace nb::literals;
  bind_stored<DMP>(module, "DMP")
      .def("inputs", &DMP::joints)
      .def("device", [](const DMP&) { return std::string("cpu"); })
      .def_static("fit", fit_dmp)
      .def_static("reach",
                  [](Context& context, const std::vector<double>& start,
                     const std::vector<double>& goal, double duration, const Fields& given) {
                    return DMP::reach(context, start, goal, duration, read_dmp_options(given));
                  })
      .def("adapted", adapt)
      .def("times", [](const DMP& dmp, double step) { return to_numpy(dmp.times(step)); })
      .def("rollout", roll_out, "times"_a, "options"_a, "goals"_a.none())
      .def("duration", &DMP::duration)
      .def("start", &DMP::start)
      .def("goal", &DMP::goal)
      .def("goal_orientation", &DMP::goal_orientation)
      .def("weights", [](const DMP& dmp) { return to_numpy(dmp.weights()); })
      .def("with_weights", [](const DMP& dmp, const Doubles& weights) {
        return dmp.with_weights(matrix_of(weights));
      });

  nb::class_<Movement>(module, "Movement")
      .def_static("start",
                  [](const DMP& dmp, const Fields& given) {
                    return Movement(dmp, read_movement_options(given));
                  })
      .def(
          "step",
          [](Movement& movement, double time_step, const std::optional<Doubles>& actual) {
            movement.step(time_step, span_or_none(actual));
            return copy_of(movement.position());
          },
          "time_step"_a, "actual"_a.none())
      .def(
          "set_goal",
          [](Movement& movement, const Doubles& goal, const std::optional<Doubles>& velocity) {
            movement.set_goal(span_of(goal), span_or_none(velocity));
          },
          "goal"_a, "velocity"_a.none())
      .def("set_goal_orientation", &Movement::set_goal_orientation)
      .def("position", [](const Movement& own) { return copy_of(own.position()); })
      .def("velocity", [](const Movement& own) { return copy_of(own.velocity()); })
      .def("acceleration", [](const Movement& own) { return copy_of(own.acceleration()); })
      .def("orientation", &Movement::orientation)
      .def("angular_velocity", &Movement::angular_velocity)
      .def("progress", &Movement::progress)
      .def("is_finished", &Movement::is_finished);
}

Arm arm_of(const Links& links) {
  Arm arm;
  arm.links.reserve(links.size());
  for (const auto& [length, twist, offset, angle] : links)
    arm.links.push_back({.length = length, .twist = twist, .offset = offset, .angle = angle});
  return arm;
}

/// The times, and a view of [kind, rollout, time, joint] that keeps the batch's memory.
auto to_trajectory_tuple(const Trajectories& batch) {
  using Held = std::shared_ptr<const float>;
  auto held = std::make_unique<Held>(batch.values);
  const nb::capsule owner(held.get(),
                          [](void* memory) noexcept { delete static_cast<Held*>(memory); });
  const Index time_stride = batch.joints * batch.pitch;
  const nb::ndarray<nb::numpy, const float> values(
      held.release()->get(),
      {3, static_cast<std::size_t>(batch.rollouts), batch.times.size(),
       static_cast<std::size_t>(batch.joints)},
      owner, {std::ssize(batch.times) * time_stride, 1, time_stride, batch.pitch});
  return std::pair{to_numpy(batch.times), values};
}

Cost of_batches(const nb::object& function) {
  return costs::of_batches([function](const Trajectories& batch) {
    return locked([&] {
      auto [times, values] = to_trajectory_tuple(batch);
      return matrix_of(nb::cast<Doubles>(function(times, values)));
    });
  });
}

void bind_costs(nb::module_& module) {
  using Point = std::vector<double>;
  module.def("arm_end_points", [](const Links& links, const Doubles& joints) {
    const Arm arm = arm_of(links);
    Matrix points{.rows = joints.shape_ptr()[0], .columns = 3};
    const std::size_t count = joints.shape(1);
    for (Index i = 0; i < points.rows; ++i)
      std::ranges::copy(arm.end_point(span_of(joints).subspan(i * count, count)), &points(i, 0));
    return to_numpy(std::move(points));
  });
  nb::class_<Cost>(module, "Cost")
      .def(nb::init<>())
      .def_static("via_point",
                  [](double time, const Point& position, const Links& links) {
                    return costs::via_point(time, position, arm_of(links));
                  })
      .def_static("goal", [](const Point& position,
                             const Links& links) { return costs::goal(position, arm_of(links)); })
      .def_static("obstacle",
                  [](const Point& centre, double radius, const Links& links) {
                    return costs::obstacle({.centre = centre, .radius = radius}, arm_of(links));
                  })
      .def_static("acceleration", costs::acceleration)
      .def_static("joint_limits", costs::joint_limits)
      .def_static("deviation", costs::deviation)
      .def_static("of_batches", of_batches)
      .def("plus", [](const Cost& a, const Cost& b) { return a + b; })
      .def("times", [](const Cost& cost, double factor) { return factor * cost; });
}

/// A search, on which calls take turns.
struct Searcher {
  Searcher(Context& context, const DMP& dmp, const Cost& cost, const Fields& given)
      : search(start(context, dmp, cost, given)) {}

  template <class Work>
  auto change(const Work& work) {
    return turns.change(nb::none(), work);
  }

  PolicySearch start(Context& context, const DMP& dmp, const Cost& cost, const Fields& given) {
    Keywords keywords(given);
    PolicySearchOptions options{.progress = turns.callback()};
    keywords.read("optimizer", options.optimizer);
    keywords.read("rollouts", options.rollouts);
    keywords.read("steps", options.steps);
    keywords.read("exploration", options.exploration);
    keywords.read("decay", options.decay);
    keywords.read("temperature", options.temperature);
    keywords.read("elites", options.elites);
    keywords.read("learn_goal", options.learns_goal);
    keywords.read("seed", options.seed);
    return unlocked([&] { return PolicySearch(context, dmp, cost, options); });
  }

  Turns turns;
  PolicySearch search;
};

void bind_search(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Searcher>(module, "PolicySearch")
      .def(nb::init<Context&, const DMP&, const Cost&, const Fields&>())
      .def(
          "run",
          [](Searcher& own, nb::handle updates, nb::handle progress) {
            int count = 0;
            convert("updates", updates, count);
            own.turns.change(progress, [&] { own.search.run(count); });
          },
          "updates"_a, "progress"_a.none())
      .def("ask",
           [](Searcher& searcher) {
             return to_trajectory_tuple(searcher.change([&] { return searcher.search.ask(); }));
           })
      .def("tell",
           [](Searcher& own, const Doubles& told) {
             own.change([&] { own.search.tell(matrix_of(told)); });
           })
      .def("candidate",
           [](Searcher& own, Index k) {
             return own.turns.read([&] { return own.search.candidate(k); });
           })
      .def("best", [](Searcher& own) { return own.turns.read([&] { return own.search.best(); }); })
      .def("mean", [](Searcher& own) { return own.turns.read([&] { return own.search.mean(); }); })
      .def("curve",
           [](Searcher& own) {
             LearningCurve curve = own.turns.read([&] { return own.search.curve(); });
             return std::pair{to_numpy(std::move(curve.mean)), to_numpy(std::move(curve.best))};
           })
      .def("device", [](const Searcher& own) { return own.search.device(); });
}

}  // namespace

void bind_motion(nb::module_& module) {
  bind_primitives(module);
  bind_costs(module);
  bind_search(module);
}

}  // namespace syncline::python
