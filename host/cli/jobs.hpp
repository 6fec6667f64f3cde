#pragma once

#include <vector>

#include "host/cli/group.hpp"
#include "host/io/files.hpp"

namespace syncline::cli {

/// One input, and where its results go.
struct Job {
  io::Path input;
  io::Path labels;
  io::Path overlay;  ///< Empty if none is wanted.
};

/// Throws unless the output's folder is there, after making it if asked to.
void prepare_folder(const io::Path& output, bool make);

/// Names every output and makes the folders for them. Throws, before any work is done, if one has
/// an unknown format or no folder, or would overwrite an input or another output.
std::vector<Job> plan_jobs(const GroupArguments& arguments);

}  // namespace syncline::cli
