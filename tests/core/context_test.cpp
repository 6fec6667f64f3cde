#include "syncline/context.hpp"

#include <future>

#include "host/core/backends.hpp"
#include "kernels/buffer.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "syncline/grouping.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/problems.hpp"

namespace syncline::test {
namespace {

TEST(Context, NamesABadOption) {
  for (const std::string device : {"gpu", "", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_THAT([&] { Context({.device = device}); }, fails_with("the device is '" + device + "'"));
  }
  EXPECT_THAT([] { Context({.threads = -1}); }, fails_with("threads is -1"));
}

TEST(Context, AskingForAMissingGpuIsAnError) {
  EXPECT_THAT([] { Context({.device = "cuda", .cuda_module = "/no/module.so"}); },
              fails_with<DeviceError>("/no/module.so"));
  EXPECT_THAT([] { Context(emulated_gpu("cuda:2")); }, fails_with<DeviceError>("'cuda:2'"));
}

TEST(Context, ListsTheHardware) {
  const HardwareInfo with = Context(emulated_gpu("auto")).hardware();
  ASSERT_EQ(with.gpus.size(), 2);
  EXPECT_EQ(with.gpus[0].name, "Emulated GPU");
  EXPECT_EQ(with.gpus[0].compute_capability, 75);
  EXPECT_EQ(with.why_no_gpu, "");

  const HardwareInfo without = Context({.threads = 3, .cuda_module = "/no/module.so"}).hardware();
  EXPECT_EQ(without.threads, 3);
  EXPECT_THAT(without.why_no_gpu, testing::HasSubstr("did not load"));
}

TEST(Context, SaysWhyAListedGpuCannotBeUsed) {
  const Context other(emulated_gpu());
  const auto gpu = other.backends().gpu(0);
  const detail::Buffer<std::byte> all_memory(*gpu, static_cast<Index>(gpu->free_bytes()));
  const HardwareInfo hardware = Context(emulated_gpu("auto")).hardware();
  EXPECT_EQ(hardware.gpus.size(), 2);
  EXPECT_THAT(hardware.why_no_gpu, testing::HasSubstr("only 0 MB is free"));
}

TEST(Context, AutoTakesTheGpuWhenTheJobRepaysItAndFits) {
  ContextOptions options = emulated_gpu("auto");
  options.threads = 1;
  const Context context(options);
  const auto chosen = [&](double seconds, double bytes) {
    return context.backends().choose({.core_seconds = seconds, .device_bytes = bytes})->name();
  };
  EXPECT_EQ(chosen(0.1, 1e6), "cpu");
  EXPECT_EQ(chosen(10, 1e6), "cuda:0");
  EXPECT_EQ(chosen(0.1, 1e6), "cuda:0") << "its start-up is paid by now";
  EXPECT_EQ(chosen(1e-4, 1e6), "cpu");
  EXPECT_EQ(chosen(10, 1e12), "cpu");
}

TEST(Context, AutoTakesTheCpuIfTheModuleIsMissing) {
  const Context context({.cuda_module = "/no/module.so"});
  EXPECT_EQ(context.backends().choose({.core_seconds = 1e6})->name(), "cpu");
}

TEST(Context, RecoversWhenTheDeviceRunsOutOfMemory) {
  Context context(emulated_gpu());
  const auto truth = shuffled_groups(4, 25, 1);
  const Square f = planted_matrix(truth, 0, 1);
  EXPECT_THAT([&] { group(context, f.view(), {.method = Method::clm, .labels = 1'000'000}); },
              fails_with<OutOfMemory>("on cuda:0"));
  EXPECT_EQ(group(context, f.view()).groups, 4);
}

TEST(Context, RefusesMoreMemoryThanTheHostHas) {
  EXPECT_THAT([] { detail::allocate_host_memory(std::size_t{1} << 50U, "the matrix"); },
              fails_with<OutOfMemory>("the matrix needs 1125899.91 GB"));
}

TEST(Context, AThousandCanShareAGpu) {
  std::vector<Context> contexts;
  while (contexts.size() < 1000) contexts.emplace_back(emulated_gpu());
  contexts.erase(contexts.begin());
  EXPECT_EQ(group(contexts.back(), gaussian_matrix(8, 1).view()).device, "cuda:0");
}

TEST(Context, TwoOnTwoThreadsDoNotDisturbEachOther) {
  const Square f = gaussian_matrix(80, 1);
  for (const ContextOptions& options : {ContextOptions{.device = "cpu"}, emulated_gpu("cuda:1")}) {
    const auto job = [&] {
      Context context(options);
      return group(context, f.view());
    };
    const Grouping alone = job();
    auto other = std::async(std::launch::async, job);
    EXPECT_EQ(job().labels, alone.labels);
    EXPECT_EQ(other.get().labels, alone.labels);
    EXPECT_EQ(alone.device, options.device);
  }
}

}  // namespace
}  // namespace syncline::test
