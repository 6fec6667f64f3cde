#include <algorithm>
#include <numeric>
#include <random>

#include "host/core/backends.hpp"
#include "kernels/buffer.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

namespace syncline::test {
namespace {

using detail::Buffer;
using Ints = std::vector<std::int32_t>;

SYNCLINE_TEST_SUITE(Primitives, all_devices);

TEST_P(Primitives, SortIsStableAndPutsNegativeKeysLast) {
  const auto backend = context().backends().choose({});
  std::mt19937 random(1);
  for (const int count : {1, 33, 20001}) {
    for (const int limit : {1, 7, 8, 255, 256, 70000}) {
      Ints keys(count);
      for (auto& key : keys) key = std::uniform_int_distribution(-1, limit - 1)(random);
      Ints expected(count);
      std::ranges::iota(expected, 0);
      std::ranges::stable_sort(expected, {}, [&](int i) { return static_cast<unsigned>(keys[i]); });

      const Buffer<std::int32_t> input(*backend, keys);
      const Buffer<std::int32_t> sorted(*backend, count);
      const Buffer<std::int32_t> order(*backend, count);
      backend->sort(input.data(), count, limit, sorted.data(), order.data());
      EXPECT_EQ(order.download(), expected) << count << " keys below " << limit;
      EXPECT_EQ(sorted.download(count - 1), keys[expected.back()]);
    }
  }
}

TEST_P(Primitives, ScanAndSumMatchClosedForms) {
  const auto backend = context().backends().choose({});
  constexpr int count = 1025;
  const Buffer<std::int32_t> twos(*backend, Ints(count, 2));
  const Buffer<std::int32_t> totals(*backend, count);
  backend->scan(twos.data(), count, totals.data());
  EXPECT_EQ(totals.download(0), 2);
  EXPECT_EQ(totals.download(count - 1), 2 * count);

  std::vector<double> values(Index{2} * count);
  std::ranges::iota(values, 1);
  std::array<double, 2> sums{};
  backend->sum(Buffer<double>(*backend, values).data(), count, sums);
  EXPECT_THAT(sums, testing::ElementsAre(525825, 1576450));
}

TEST_P(Primitives, SelectListsTheFlagsInOrder) {
  const auto backend = context().backends().choose({});
  for (const int period : {1, 3, 100, 2000}) {
    std::vector<std::uint8_t> flags(1025);
    Ints expected;
    for (int i = period - 1; i < std::ssize(flags); i += period) {
      flags[i] = 1;
      expected.push_back(i);
    }
    const Buffer<std::uint8_t> input(*backend, flags);
    Buffer<std::int32_t> positions(*backend, input.size());
    positions.zero();
    const Index count = backend->select(input.data(), input.size(), positions.data());
    Ints chosen = positions.download();
    chosen.resize(count);
    EXPECT_EQ(chosen, expected);
  }
}

TEST(Threads, PassOnAnException) {
  const auto work = [](detail::Range range) {
    if (range.begin == 70) throw Error("at 70");
  };
  EXPECT_THAT([&] { detail::Threads(3).for_ranges(100, 10, work); }, fails_with<Error>("at 70"));
}

}  // namespace
}  // namespace syncline::test
