#include "syncline/context.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "python/bindings/bindings.hpp"
#include "python/bindings/calls.hpp"
#include "python/bindings/options.hpp"

namespace syncline::python {

void bind_context(nb::module_& module) {
  using namespace nb::literals;
  module.def("version", version);

  nb::class_<GpuInfo>(module, "GpuInfo")
      .def_ro("name", &GpuInfo::name)
      .def_ro("memory_bytes", &GpuInfo::memory_bytes)
      .def_ro("compute_capability", &GpuInfo::compute_capability);

  nb::class_<HardwareInfo>(module, "HardwareInfo")
      .def_ro("threads", &HardwareInfo::threads)
      .def_ro("vector_instructions", &HardwareInfo::vector_instructions)
      .def_ro("gpus", &HardwareInfo::gpus)
      .def_ro("why_no_gpu", &HardwareInfo::why_no_gpu);

  nb::class_<Context>(module, "Context")
      .def(
          "__init__",
          [](Context* self, const std::string& device, nb::handle threads, const std::string& file,
             std::optional<int> communicator) {
            ContextOptions options{
                .device = device, .cuda_module = file, .communicator = communicator};
            convert("threads", threads, options.threads);
            unlocked([&] { new (self) Context(options); });
          },
          "device"_a, "threads"_a, "cuda_module"_a, "communicator"_a.none())
      .def("hardware", &Context::hardware, nb::call_guard<Unlock>())
      .def("start_gpu", [](const Context& context, int gpu) {
        return reinterpret_cast<std::uintptr_t>(unlocked([&] { return context.stream(gpu); }));
      });
}

}  // namespace syncline::python
