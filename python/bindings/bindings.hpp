#pragma once

// The parts of the module `_core`. It checks no shapes and documents little: the package does both.

#include <nanobind/nanobind.h>

namespace syncline::python {

void bind_arrays(nanobind::module_& module);
void bind_context(nanobind::module_& module);
void bind_dynamics(nanobind::module_& module);
void bind_gestalt(nanobind::module_& module);
void bind_grouping(nanobind::module_& module);
void bind_kernel_methods(nanobind::module_& module);
void bind_learning(nanobind::module_& module);
void bind_manifolds(nanobind::module_& module);
void bind_motion(nanobind::module_& module);
void bind_objectives(nanobind::module_& module);
void bind_regression(nanobind::module_& module);
void bind_reservoirs(nanobind::module_& module);

}  // namespace syncline::python
