#pragma once

// Fixtures that run one test on several back ends.

#include <gtest/gtest.h>

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "syncline/context.hpp"

namespace syncline::test {

struct Device {
  std::string name;
  ContextOptions options;
  std::int64_t instruction_set = 0;  ///< A Highway target to force, or 0 for the best.

  friend std::ostream& operator<<(std::ostream& out, const Device& device) {
    return out << device.name;
  }
};

ContextOptions emulated_gpu(const std::string& device = "cuda");

/// A real GPU and the emulated one.
std::vector<Device> gpus();
/// The CPU and a real GPU, for jobs that would take the emulated one too long.
std::vector<Device> fast_devices();
/// Those and the emulated GPU.
std::vector<Device> all_devices();
/// Those, with the CPU once for each instruction set that it has.
std::vector<Device> all_devices_and_instruction_sets();

/// Skips a test that needs a missing GPU, or fails it if SYNCLINE_REQUIRE_GPU is set.
class OnDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override;
  void TearDown() override;
  Context& context() { return context_; }

 private:
  Context context_;
};

}  // namespace syncline::test

// NOLINTBEGIN(bugprone-macro-parentheses): `suite` is a type's name.
#define SYNCLINE_TEST_SUITE(suite, devices)                                         \
  using suite = ::syncline::test::OnDevice;                                         \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(::syncline::test::devices()), \
                           testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
