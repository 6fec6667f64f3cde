#include "host/cli/launch.hpp"

#include <cstdlib>
#include <filesystem>
#include <string>

#include "host/core/check.hpp"
#include "host/io/text.hpp"

namespace syncline::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// How many processes Open MPI's, MPICH's or Slurm's launcher has started.
double count_launched() {
  std::string_view count = variable("OMPI_COMM_WORLD_SIZE");
  if (count.empty()) count = variable("PMI_SIZE");
  if (count.empty() && !variable("PMIX_RANK").empty()) count = variable("SLURM_STEP_NUM_TASKS");
  return io::parse_number(count).value_or(1);
}

}  // namespace

Launch::Launch(std::span<char* const> words) {
  const double launched = count_launched();
  if (launched <= 1 || variable("SYNCLINE_MPI") == "0") return;
  detail::require(detail::has_mpi_module(),
                  "{} processes were launched, but this build has no MPI; build it where that is, "
                  "or set SYNCLINE_MPI=0 if each has a job of its own",
                  launched);
  const detail::MpiModule& module = detail::load_mpi_module();
  const int world = module.start();
  auto all = std::make_shared<const detail::Ranks>(world);
  detail::require(all->count() == launched,
                  "{} processes were launched, but MPI finds {}; use the launcher of the MPI that "
                  "Syncline was built with",
                  launched, all->count());
  module_ = &module;
  std::string command = std::filesystem::current_path();
  for (const char* word : words.subspan(1)) command.append(1, '\0').append(word);
  if (!all->agree_on(command)) return;
  ranks_ = std::move(all);
  communicator_ = world;
}

Launch::~Launch() {
  ranks_.reset();
  if (module_ != nullptr) module_->stop();
}

}  // namespace syncline::cli
