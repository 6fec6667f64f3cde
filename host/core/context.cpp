#include "syncline/context.hpp"

#include "host/core/backends.hpp"

namespace syncline {

std::string_view version() { return SYNCLINE_VERSION; }

Context::Context(const ContextOptions& options)
    : backends_(std::make_unique<detail::Backends>(options)) {}
Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;
Context::~Context() = default;

int Context::threads() const { return backends_->cpu().threads().count(); }

HardwareInfo Context::hardware() const { return backends_->hardware(); }

void* Context::stream(int gpu) const { return backends_->gpu(gpu)->native_stream(); }

}  // namespace syncline
