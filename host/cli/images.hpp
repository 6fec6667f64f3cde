#pragma once

#include <span>

#include "host/cli/jobs.hpp"

namespace syncline::cli {

/// Reads, groups and writes several images at once, and reports them in their order. One that
/// fails does not stop the others.
ExitCode run_images(const Context& context, const detail::Ranks& ranks, std::span<const Job> jobs,
                    const GroupArguments& arguments, const std::optional<InteractionModel>& model);

}  // namespace syncline::cli
