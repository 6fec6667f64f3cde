#pragma once

#include <string>

#include "host/cli/steps.hpp"
#include "syncline/learning.hpp"

namespace syncline::cli {

struct LearnArguments {
  std::string images;
  std::string features;
  std::string labels;
  std::string output;
  ContextOptions context;
  LearningOptions options;
  bool json = false;
};

ExitCode run_learn(const LearnArguments& arguments);

}  // namespace syncline::cli
