#include "host/cli/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "syncline/error.hpp"

namespace syncline::cli {
namespace {

using Json = nlohmann::ordered_json;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds progress_interval{200};
constexpr const char* wipe_line = "\r\033[K";

std::string text_of(const Json& object) {
  // A file's name need not be UTF-8.
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void print_json(const Json& object) { print_line(text_of(object)); }

}  // namespace

void print_line(const std::string& line) {
  if (!(std::cout << line << '\n' << std::flush)) throw Error("cannot write to standard output");
}

void print_error(std::string_view message) noexcept {
  std::cerr << "syncline: " << message << '\n';
}

std::string describe_result(const std::string& input, const std::string& output,
                            const GroupingSummary& result, double seconds, bool json) {
  if (json) {
    return text_of({{"input", input},
                    {"output", output},
                    {"groups", result.groups},
                    {"support", result.support},
                    {"separation", result.separation},
                    {"steps", result.steps},
                    {"converged", result.converged},
                    {"device", result.device},
                    {"ranks", result.ranks},
                    {"seconds", seconds}});
  }
  return fmt::format("{}: {} group{} in {:.3f} s on {}{}{}, written to {}", input, result.groups,
                     result.groups == 1 ? "" : "s", seconds, result.device,
                     result.ranks > 1 ? fmt::format(" with {} ranks", result.ranks) : "",
                     result.converged ? "" : " (not converged)", output);
}

void print_learned(const std::string& output, const InteractionModel& model, Index examples,
                   double seconds, bool json) {
  const std::optional<Cue> cue = model.cue();
  const std::string_view input = cue ? name_of(*cue) : "features";
  const std::string_view learner = model.learner() == Learner::network ? "network" : "prototypes";
  if (json) {
    print_json({{"output", output},
                {"input", input},
                {"learner", learner},
                {"examples", examples},
                {"seconds", seconds}});
    return;
  }
  print_line(fmt::format("{} for {}, learned from {} example{} in {:.1f} s, written to {}", learner,
                         input, examples, examples == 1 ? "" : "s", seconds, output));
}

void print_hardware(const HardwareInfo& hardware, bool json) {
  Json devices = Json::array({{{"device", "cpu"}}});
  std::string text = fmt::format("syncline {}\ncpu: {} threads, {} vector instructions", version(),
                                 hardware.threads, hardware.vector_instructions);
  for (const GpuInfo& gpu : hardware.gpus) {
    const std::string device = fmt::format("cuda:{}", devices.size() - 1);
    const std::string capability =
        fmt::format("{}.{}", gpu.compute_capability / 10, gpu.compute_capability % 10);
    text += fmt::format("\n{}: {}, {:.1f} GB, compute capability {}", device, gpu.name,
                        static_cast<double>(gpu.memory_bytes) / 1e9, capability);
    devices.push_back({{"device", device},
                       {"name", gpu.name},
                       {"memory_bytes", gpu.memory_bytes},
                       {"compute_capability", capability}});
  }
  if (!hardware.why_no_gpu.empty())
    text += fmt::format("\ncuda: not available: {}", hardware.why_no_gpu);

  if (json) {
    print_json({{"version", version()},
                {"threads", hardware.threads},
                {"vector_instructions", hardware.vector_instructions},
                {"devices", devices},
                {"why_no_gpu", hardware.why_no_gpu}});
  } else {
    print_line(text);
  }
}

ProgressLine::ProgressLine() : due_(Clock::now() + progress_interval) {}

ProgressLine::~ProgressLine() {
  if (shown_) std::cerr << wipe_line;
}

ProgressCallback ProgressLine::callback() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [this](const Progress& progress) {
    if (Clock::now() >= due_) {
      std::cerr << wipe_line << progress.stage << ": step " << progress.step;
      due_ = Clock::now() + progress_interval;
      shown_ = true;
    }
    return true;
  };
}

}  // namespace syncline::cli
