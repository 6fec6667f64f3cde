#include <nanobind/nanobind.h>

#include <exception>

#include "python/bindings/bindings.hpp"
#include "syncline/error.hpp"

namespace {

namespace nb = nanobind;

void raise(PyObject* type, const std::exception& error) {
  // A message may quote a file's name, which need not be UTF-8.
  PyErr_SetObject(type, nb::steal(PyUnicode_DecodeFSDefault(error.what())).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const syncline::InvalidInput& error) {
    raise(PyExc_ValueError, error);
  } catch (const syncline::OutOfMemory& error) {
    raise(PyExc_MemoryError, error);
  } catch (const syncline::Error& error) {
    raise(PyExc_RuntimeError, error);
  }
}

}  // namespace

NB_MODULE(_core, module) {
  using namespace syncline::python;
  // Objects that a program still holds when it ends are no fault of its.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_arrays(module);
  bind_context(module);
  bind_learning(module);
  bind_gestalt(module);
  bind_grouping(module);
  bind_dynamics(module);
  bind_kernel_methods(module);
  bind_regression(module);
  bind_reservoirs(module);
  bind_manifolds(module);
  bind_motion(module);
  bind_objectives(module);
}
