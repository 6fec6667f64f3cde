#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/cli/launch.hpp"
#include "host/cli/steps.hpp"
#include "syncline/grouping.hpp"
#include "syncline/learning.hpp"

namespace syncline::cli {

struct GroupArguments {
  std::vector<std::string> images;  ///< Files, or folders of them.
  std::string matrix;
  std::string features;
  std::string edges;
  std::optional<Cue> cue;
  std::string model;
  std::string start;
  bool sequence = false;
  std::string output;
  std::string overlay;
  std::string checkpoint;
  double checkpoint_seconds = CheckpointOptions().seconds;
  ContextOptions context;
  Metric metric = Metric::cosine;
  GroupingOptions options;
  bool json = false;
};

ExitCode run_group(const GroupArguments& arguments, const Launch& launch);

}  // namespace syncline::cli
