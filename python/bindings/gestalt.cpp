#include <nanobind/operators.h>

#include <memory>

#include "python/bindings/bindings.hpp"
#include "python/bindings/calls.hpp"
#include "python/bindings/options.hpp"
#include "python/bindings/results.hpp"

namespace syncline::python {

void bind_gestalt(nb::module_& module) {
  using gestalt::Law;
  nb::class_<Law> law(
      module, "Law",
      "A value for each pair of features. Laws and numbers add, subtract and multiply.");
  // NOLINTBEGIN(misc-redundant-expression): `self` stands for either operand.
  law.def(nb::self + nb::self).def(nb::self - nb::self).def(nb::self * nb::self).def(-nb::self);
  // NOLINTEND(misc-redundant-expression)
  law.def(nb::self + double()).def(nb::self - double()).def(nb::self * double());
  law.def(double() + nb::self).def(double() - nb::self).def(double() * nb::self);
  law.attr("__array_ufunc__") = nb::none();  // Else NumPy would make arrays of laws.

  const nb::call_guard<Unlock> unlock;
  module.def(
      "proximity",
      [](const Array& x, double scale) { return gestalt::proximity(x.matrix(), scale); }, unlock);
  module.def(
      "similarity",
      [](const Array& x, double scale) { return gestalt::similarity(x.matrix(), scale); }, unlock);
  module.def(
      "continuation",
      [](const Array& edges, double tolerance, double bend) {
        return gestalt::continuation({edges.matrix()}, tolerance, bend);
      },
      unlock);
  module.def("closure", [](Context& context, const Array& edges) {
    Watcher watcher;
    return unlocked(
        [&] { return gestalt::closure(context, {edges.matrix()}, watcher.callback()); });
  });
  module.def("custom", [](Index count, nb::typed<nb::callable, double(Index, Index)> function) {
    // Laws are copied without the GIL, and always end with it.
    const auto held = std::make_shared<nb::object>(std::move(function));
    return gestalt::custom(count, [held](Index a, Index b) {
      return locked([&] { return nb::cast<double>((*held)(a, b)); });
    });
  });
  module.def("evaluate", [](Context& context, const Law& chosen) {
    Watcher watcher;
    LawInteraction result = unlocked([&] { return evaluate(context, chosen, watcher.callback()); });
    return nb::make_tuple(parts_of(std::move(result.matrix)), result.separation);
  });
}

}  // namespace syncline::python
