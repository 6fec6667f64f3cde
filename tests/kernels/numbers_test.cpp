#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "kernels/dtype.hpp"
#include "kernels/random.hpp"
#include "tests/support/oracles.hpp"

namespace syncline::test {
namespace {

TEST(Half, EveryValueWidensExactly) {
  for (unsigned bits = 0; bits <= 0xffffU; ++bits) {
    const Half value{static_cast<std::uint16_t>(bits)};
    const auto expected = static_cast<float>(std::bit_cast<Eigen::half>(value.bits));
    const float actual = detail::to_float(value);
    ASSERT_TRUE(actual == expected || (std::isnan(actual) && std::isnan(expected))) << bits;
  }
}

TEST(Half, RoundsToNearestEven) {
  for (std::uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const float below = detail::to_float(Half{bits});
    const float tie = (below + detail::to_float(Half{static_cast<std::uint16_t>(bits + 1)})) / 2;
    for (const float value :
         {below, -below, tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 1e9F)}) {
      ASSERT_EQ(detail::to_half(value).bits, reference_half(value).bits) << value;
    }
  }
}

TEST(Random, IsUniformAcrossIndicesStreamsSeedsAndDraws) {
  constexpr int draws = 16000;
  std::array<std::array<int, 8>, 4> counts{};
  detail::Draws sequence = detail::RandomStream{}.at(0);
  for (unsigned i = 0; i < draws; ++i) {
    ++counts[0].at(detail::RandomStream{}.at(Index{i} << 32U).below(8));
    ++counts[1].at(detail::RandomStream{.stream = i}.at(0).below(8));
    ++counts[2].at(detail::RandomStream{.seed = std::uint64_t{i} << 32U}.at(0).below(8));
    ++counts[3].at(static_cast<std::size_t>(8 * sequence.uniform()));
  }
  for (const auto& histogram : counts) {
    for (const int count : histogram) EXPECT_NEAR(count, draws / 8.0, 200);
  }
}

}  // namespace
}  // namespace syncline::test
