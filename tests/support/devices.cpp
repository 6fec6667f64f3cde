#include "tests/support/devices.hpp"

#include <hwy/targets.h>

#include <cstdlib>
#include <filesystem>

#include "syncline/error.hpp"

namespace syncline::test {

ContextOptions emulated_gpu(const std::string& device) {
  // The module lies beside the test program, also in a bundle.
  const auto directory = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return {.device = device, .cuda_module = directory / SYNCLINE_EMULATED_MODULE};
}

std::vector<Device> fast_devices() {
  return {{.name = "cpu", .options = {.device = "cpu"}},
          {.name = "gpu", .options = {.device = "cuda"}}};
}

std::vector<Device> all_devices() {
  std::vector<Device> devices = fast_devices();
  devices.push_back({.name = "emulated", .options = emulated_gpu()});
  return devices;
}

std::vector<Device> gpus() {
  std::vector<Device> devices = all_devices();
  std::erase_if(devices, [](const Device& device) { return device.name == "cpu"; });
  return devices;
}

std::vector<Device> all_devices_and_instruction_sets() {
  std::vector<Device> devices = all_devices();
  const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (std::size_t i = 1; i < targets.size(); ++i) {
    devices.push_back({.name = std::string("cpu_") + hwy::TargetName(targets[i]),
                       .options = {.device = "cpu"},
                       .instruction_set = targets[i]});
  }
  return devices;
}

void OnDevice::SetUp() {
  hwy::SetSupportedTargetsForTest(GetParam().instruction_set);
  try {
    context_ = Context(GetParam().options);
  } catch (const DeviceError& error) {
    if (GetParam().name != "gpu" || std::getenv("SYNCLINE_REQUIRE_GPU") != nullptr) throw;
    GTEST_SKIP() << error.what();
  }
}

void OnDevice::TearDown() { hwy::SetSupportedTargetsForTest(0); }

}  // namespace syncline::test
