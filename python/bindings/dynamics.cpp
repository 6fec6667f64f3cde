#include <optional>

#include "python/bindings/bindings.hpp"
#include "python/bindings/calls.hpp"
#include "python/bindings/options.hpp"
#include "python/bindings/results.hpp"

namespace syncline::python {
namespace {

using namespace nb::literals;

/// One of the dynamics, with the arrays that it may be reading in place.
template <class Dynamics>
class Stepper {
 public:
  Stepper(Context& context, Interaction f, const Fields& given)
      : f_(std::move(f)), dynamics_(start(context, given)) {}

  /// Calls a method, or a function of the dynamics.
  template <class Work, class... Arguments>
  auto change(Work work, const Arguments&... arguments) {
    return turns_.change(nb::none(), [&] { return std::invoke(work, dynamics_, arguments...); });
  }

  template <class Work, class... Arguments>
  auto read(Work work, const Arguments&... arguments) {
    return turns_.read([&] { return std::invoke(work, std::as_const(dynamics_), arguments...); });
  }

  Fields run(nb::handle progress) {
    return fields_of(turns_.change(progress, [&] { return dynamics_.run(); }));
  }

  void set_interaction(Context& context, const Interaction& f) {
    change([&](Dynamics& dynamics) { dynamics.set_interaction(context, f.view); });
    f_ = f;
  }

 private:
  Dynamics start(Context& context, const Fields& given) {
    Keywords keywords(given);
    const GroupingOptions options = read_dynamics_options(keywords, turns_.callback());
    return turns_.change(nb::none(), [&] { return Dynamics(context, f_.view, options); });
  }

  Turns turns_;
  Interaction f_;
  Dynamics dynamics_;
};

template <class Dynamics>
nb::class_<Stepper<Dynamics>> bind_stepper(nb::module_& module, const char* name) {
  using Self = Stepper<Dynamics>;
  return nb::class_<Self>(module, name)
      .def(nb::init<Context&, Interaction, const Fields&>())
      .def("run", &Self::run, "progress"_a.none())
      .def("set_interaction", &Self::set_interaction)
      .def("labels", [](Self& self) { return to_numpy(self.read(&Dynamics::labels)); });
}

void bind_oscillators(nb::module_& module) {
  using Network = KuramotoNetwork;
  using Self = Stepper<Network>;
  bind_stepper<Network>(module, "KuramotoNetwork")
      .def("step", [](Self& self) { return self.change(&Network::step); })
      .def("phases", [](Self& self) { return to_numpy(self.read(&Network::phases)); })
      .def("label_count", [](Self& self) { return self.read(&Network::label_count); })
      .def("set_phases",
           [](Self& self, const HostArray<float>& phases) {
             self.change(&Network::set_phases, span_of(phases));
           })
      .def("set_labels", [](Self& self, const HostArray<Label>& labels) {
        self.change(&Network::set_labels, span_of(labels));
      });
}

void bind_layers(nb::module_& module) {
  using Model = CompetitiveLayerModel;
  using Self = Stepper<Model>;
  bind_stepper<Model>(module, "CompetitiveLayerModel")
      .def("step", [](Self& self, double time_step,
                      double temperature) { self.change(&Model::step, time_step, temperature); })
      .def("stable_time_step",
           [](Self& self, double temperature) {
             return self.read(&Model::stable_time_step, temperature);
           })
      .def("critical_temperature",
           [](Self& self) { return self.read(&Model::critical_temperature); })
      .def("inhibition", [](Self& self) { return self.read(&Model::inhibition); })
      .def("layer_count", [](Self& self) { return self.read(&Model::layer_count); })
      .def("activity", [](Self& self) { return to_numpy(self.read(&Model::activity)); })
      .def("set_activity", [](Self& self, const HostArray<float>& activity) {
        self.change(&Model::set_activity, span_of(activity));
      });
}

}  // namespace

void bind_dynamics(nb::module_& module) {
  bind_oscillators(module);
  bind_layers(module);
}

}  // namespace syncline::python
