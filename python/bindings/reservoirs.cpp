// Reservoirs, and the models on them.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include "python/bindings/bindings.hpp"
#include "python/bindings/models.hpp"

namespace syncline::python {
namespace {

/// Sequences, with the array that they point to.
struct Steps {
  std::optional<Array> array;
  Sequences sequences;
};

/// A type, for the package to pass options on.
struct Units {
  ReservoirChoice choice;
};

using Output = nb::ndarray<double, nb::c_contig, nb::device::cpu>;

Units tanh_units(const Fields& given) {
  Keywords keywords(given);
  ReservoirOptions options;
  keywords.read("units", options.units);
  keywords.read("density", options.density);
  keywords.read("spectral_radius", options.spectral_radius);
  keywords.read("leak", options.leak);
  keywords.read("input_scaling", options.input_scaling);
  keywords.read("bias_scaling", options.bias_scaling);
  keywords.read("feedback_scaling", options.feedback_scaling);
  if (const nb::handle weights = keywords.take("weights"); !weights.is_none())
    options.weights.recurrent = nb::cast<const SparseMatrix&>(weights);
  keywords.read("input_weights", options.weights.input);
  keywords.read("feedback_weights", options.weights.feedback);
  keywords.read("bias", options.weights.bias);
  keywords.read("standardize", options.standardize);
  keywords.read("plasticity", options.plasticity);
  keywords.read("parallel_in_time", options.parallel_in_time);
  keywords.read("seed", options.seed);
  keywords.require_all_taken();
  return {std::move(options)};
}

Units spiking_units(const Fields& given) {
  Keywords keywords(given);
  LiquidOptions options;
  keywords.read("units", options.units);
  keywords.read("ticks", options.ticks);
  keywords.read("encoders", options.encoders);
  keywords.read("inhibitory_share", options.inhibitory_share);
  keywords.read("reach", options.reach);
  keywords.read("recurrent_scaling", options.recurrent_scaling);
  keywords.read("input_scaling", options.input_scaling);
  keywords.read("trace_ticks", options.trace_ticks);
  keywords.read("dynamic_synapses", options.dynamic_synapses);
  keywords.read("seed", options.seed);
  keywords.require_all_taken();
  return {options};
}

const ReservoirChoice& take_units(Keywords& keywords) {
  return nb::cast<const Units&>(keywords.take("reservoir")).choice;
}

void read_echo_options(Keywords& keywords, EchoStateOptions& options) {
  options.reservoir = take_units(keywords);
  keywords.read("washout", options.washout);
  keywords.read("ridge", options.ridge);
}

void read_classifier_options(Keywords& keywords, SequenceClassifierOptions& options) {
  options.reservoir = take_units(keywords);
  keywords.read("parts", options.parts);
  keywords.read("ridge", options.ridge);
}

void read_bpdc_options(Keywords& keywords, BpdcOptions& options) {
  options.reservoir = std::get<ReservoirOptions>(take_units(keywords));
  keywords.read("learning_rate", options.learning_rate);
  keywords.read("time_step", options.time_step);
  keywords.read("regularization", options.regularization);
}

void read_associative_options(Keywords& keywords, AssociativeOptions& options) {
  keywords.read("units", options.units);
  keywords.read("input_scaling", options.input_scaling);
  keywords.read("noise", options.noise);
  keywords.read("seed", options.seed);
}

/// Runs `work(options)`, which leaves the state where it ends.
template <class Work>
auto run_from(ReservoirState& state, const std::optional<Array>& teacher, const Work& work) {
  return watched([&](const ProgressCallback& progress) {
    return work(RunOptions{.state = &state,
                           .teacher = teacher ? std::optional(teacher->matrix()) : std::nullopt,
                           .progress = progress});
  });
}

NumPyArray<float> to_numpy(const ReservoirStates& states) {
  auto held = std::make_unique<std::shared_ptr<float>>(states.values);
  const nb::capsule owner(held.get(), [](void* memory) noexcept {
    delete static_cast<std::shared_ptr<float>*>(memory);
  });
  return {held.release()->get(),
          {static_cast<std::size_t>(states.rows), static_cast<std::size_t>(states.columns)},
          owner};
}

using python::to_numpy;

template <class T>
std::vector<T> vector_of(const HostArray<T>& array) {
  return {array.data(), array.data() + array.size()};
}

void bind_arguments(nb::module_& module) {
  nb::class_<Steps>(module, "Steps")
      .def_static("of",
                  [](const Array& array, std::vector<Index> lengths) {
                    return Steps{.array = array, .sequences = {array.matrix(), std::move(lengths)}};
                  })
      .def_static("without_input", [](Index rows, std::vector<Index> lengths) {
        return Steps{.array = {}, .sequences = {MatrixView{.rows = rows}, std::move(lengths)}};
      });
  nb::class_<Units>(module, "Units")
      .def_static("tanh", tanh_units)
      .def_static("spiking", spiking_units);
  nb::class_<SparseMatrix>(module, "SparseMatrix")
      .def_static("of_dense",
                  [](const HostArray<double>& dense) { return to_sparse(matrix_of(dense)); })
      .def_static("of_rows",
                  [](const HostArray<Index>& offsets, const HostArray<std::int32_t>& columns,
                     const HostArray<float>& values) {
                    return SparseMatrix{.offsets = vector_of(offsets),
                                        .columns = vector_of(columns),
                                        .values = vector_of(values)};
                  })
      .def("spectral_radius", [](const SparseMatrix& matrix, Context& context) {
        return watched(
            [&](const auto& progress) { return spectral_radius(context, matrix, progress); });
      });
  nb::class_<ReservoirState>(module, "ReservoirState")
      .def(nb::init<>())
      .def_static("of",
                  [](const HostArray<float>& values, Index age) {
                    return ReservoirState{.values = vector_of(values), .age = age};
                  })
      .def("values", [](const ReservoirState& state) { return to_numpy(state.values); })
      .def_ro("age", &ReservoirState::age);
}

void bind_bare(nb::module_& module) {
  using namespace nb::literals;
  bind_model<Reservoir>(module, "Reservoir")
      .def_static("fit",
                  [](Context& context, const Steps& u, const Units& units) {
                    return watched([&](const auto& progress) {
                      return Reservoir(context, u.sequences, units.choice, progress);
                    });
                  })
      .def("reservoir", [](const Reservoir& reservoir) { return reservoir; })
      .def("is_liquid", &Reservoir::is_liquid)
      .def("leak", &Reservoir::leak)
      .def(
          "run",
          [](const Reservoir& reservoir, const Steps& u, ReservoirState& state,
             const std::optional<Array>& teacher, bool spikes) {
            return to_numpy(run_from(state, teacher, [&](const RunOptions& options) {
              return spikes ? reservoir.spikes(u.sequences, options)
                            : reservoir.run(u.sequences, options);
            }));
          },
          "u"_a, "state"_a, "teacher"_a.none(), "spikes"_a)
      .def("test_echo_state",
           [](const Reservoir& reservoir, const Steps& u) {
             const EchoStateTest test = watched([&](const auto& progress) {
               return reservoir.test_echo_state(u.sequences.rows, progress);
             });
             return std::tuple{test.forgets, test.steps, test.distance};
           })
      .def("weights", [](const Reservoir& reservoir) {
        ReservoirWeights weights = reservoir.weights();
        return std::tuple{parts_of(std::move(weights.recurrent)),
                          to_numpy(std::move(weights.input)), to_numpy(std::move(weights.feedback)),
                          to_numpy(std::move(weights.bias))};
      });
}

void bind_echo_state_network(nb::module_& module) {
  using namespace nb::literals;
  using Model = EchoStateNetwork;
  module.def("evaluate_settings", [](Context& context, const Steps& u, const Array& y,
                                     const HostArray<double>& table, const Fields& given) {
    std::vector<ReservoirSetting> settings;
    for (const double* row = table.data(); row != table.data() + table.size(); row += 4)
      settings.push_back({.spectral_radius = row[0],
                          .leak = row[1],
                          .input_scaling = row[2],
                          .bias_scaling = row[3]});
    return to_numpy(with_options(read_echo_options, given, [&](const EchoStateOptions& options) {
      return evaluate_settings(context, u.sequences, y.matrix(), settings, options);
    }));
  });

  bind_model<Model>(module, "EchoStateNetwork")
      .def_static("fit",
                  [](Context& context, const Steps& u, const Array& y, const Fields& options) {
                    return fit_model<Model>(read_echo_options, context, options, u.sequences,
                                            y.matrix());
                  })
      .def_static("untrained",
                  [](Context& context, const Steps& u, const Array& y, const Fields& given) {
                    return with_options(
                        read_echo_options, given, [&](const EchoStateOptions& options) {
                          return Model::untrained(context, u.sequences, y.matrix(), options);
                        });
                  })
      .def(
          "predict",
          [](const Model& model, const Steps& u, ReservoirState& state,
             const std::optional<Array>& teacher) {
            return to_numpy(run_from(state, teacher, [&](const RunOptions& options) {
              return model.predict(u.sequences, options);
            }));
          },
          "u"_a, "state"_a, "teacher"_a.none())
      .def("generate",
           [](const Model& model, Index steps, ReservoirState& state) {
             return to_numpy(run_from(state, std::nullopt, [&](const RunOptions& options) {
               return model.generate(steps, options);
             }));
           })
      .def("step",
           [](Model& model, const HostArray<double>& input, const Output& output) {
             model.step(span_of(input), {output.data(), output.size()});
           })
      .def("learn",
           [](Model& model, const Steps& u, const Array& y, double forgetting) {
             return to_numpy(watched([&](const auto& progress) {
               return model.learn(u.sequences, y.matrix(), forgetting, progress);
             }));
           })
      .def("state", [](const Model& model) { return model.state(); })
      .def("reset", &Model::reset)
      .def("readout", as_array<Model>(&Model::readout))
      .def("reservoir", &Model::reservoir)
      .def("outputs", &Model::outputs)
      .def("washout", [](const Model& model) { return model.fit().washout; })
      .def("ridge", [](const Model& model) { return model.fit().ridge; })
      .def("setting", [](const Model& model) {
        const auto [radius, leak, input_scaling, bias_scaling] = model.fit().setting;
        return std::tuple{radius, leak, input_scaling, bias_scaling};
      });
}

void bind_classifier(nb::module_& module) {
  using Model = SequenceClassifier;
  bind_model<Model>(module, "SequenceClassifier")
      .def_static("fit",
                  [](Context& context, const Steps& u, const HostArray<std::int32_t>& classes,
                     const Fields& options) {
                    return fit_model<Model>(read_classifier_options, context, options, u.sequences,
                                            span_of(classes));
                  })
      .def("scores",
           [](const Model& model, const Steps& u) {
             return to_numpy(watched(
                 [&](const auto& progress) { return model.scores(u.sequences, progress); }));
           })
      .def("reservoir", &Model::reservoir)
      .def("class_count", &Model::class_count);
}

void bind_bpdc(nb::module_& module) {
  bind_regressor<BPDC>(module, "BPDC", read_bpdc_options)
      .def("learn",
           [](BPDC& model, const Array& u, const Array& y) {
             return to_numpy(watched([&](const auto& progress) {
               return model.learn(u.matrix(), y.matrix(), progress);
             }));
           })
      .def("step",
           [](BPDC& model, const HostArray<double>& input, const Output& output,
              const HostArray<double>& target) {
             model.step(span_of(input), {output.data(), output.size()}, span_of(target));
           })
      .def("reset", &BPDC::reset)
      .def("weights", as_array<BPDC>(&BPDC::weights))
      .def("reservoir", &BPDC::reservoir)
      .def("outputs", &BPDC::outputs);
}

void bind_associative(nb::module_& module) {
  using Model = AssociativeReservoir;
  bind_model<Model>(module, "AssociativeReservoir")
      .def_static("fit",
                  [](Context& context, const Array& examples, const Fields& options) {
                    return fit_model<Model>(read_associative_options, context, options,
                                            examples.matrix());
                  })
      .def("complete", [](const Model& model, const HostArray<double>& partial,
                          const HostArray<double>& near) {
        Completion found = watched([&](const auto& progress) {
          return model.complete(matrix_of(partial), matrix_of(near), progress);
        });
        return std::tuple{to_numpy(std::move(found.values)), to_numpy(std::move(found.mismatch)),
                          to_numpy(std::move(found.converged))};
      });
}

}  // namespace

void bind_reservoirs(nb::module_& module) {
  bind_arguments(module);
  bind_bare(module);
  bind_echo_state_network(module);
  bind_classifier(module);
  bind_bpdc(module);
  bind_associative(module);
}

}  // namespace syncline::python
