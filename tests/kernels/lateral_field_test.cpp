#include <random>

#include "host/grouping/dense/interaction.hpp"
#include "host/grouping/partition.hpp"
#include "kernels/grouping/kernels.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/oracles.hpp"

namespace syncline::test {
namespace {

using namespace detail;

SYNCLINE_TEST_SUITE(LateralFieldKernel, all_devices_and_instruction_sets);

// A single step covers the exact product of all columns. A run uses these blocks and roundings.
TEST_P(LateralFieldKernel, MatchesTheSumOnAnyBlock) {
  constexpr Index size = 333;
  constexpr Label layers = 5;
  constexpr Index stride = table_stride(size);
  std::mt19937 random(1);
  std::vector<float> x(layers * stride);
  for (float& value : x)
    value = std::max(0.0F, std::uniform_real_distribution(-2.0F, 1.0F)(random));

  for (const Storage storage : {Storage::float32, Storage::float16, Storage::int8}) {
    Square f = matrix_for(storage, size, 2);
    for (Index r = 0; r < size; ++r) f(r, r) = 1e30F;
    const DenseInteraction stored(context().backends(), f.view(), {.storage = storage});
    const Buffer<float> activity(stored.backend(), x);
    for (const bool may_round : {false, true}) {
      for (const Range block : {Range{0, 64}, Range{80, 91}, Range{128, size}}) {
        Buffer<float> field(stored.backend(), activity.size());
        field.zero();
        stored.backend().run(LateralField{.matrix = stored.matrix(),
                                          .activity = {.data = activity.data(), .stride = stride},
                                          .layers = layers,
                                          .features = block,
                                          .field = {.data = field.data(), .stride = stride},
                                          .may_round = may_round});
        const std::vector<float> actual = field.download();
        for (Index i = 0; i < layers * size; ++i) {
          const Index row = i / size * stride;
          const Index r = i % size;
          double expected = 0;
          double magnitude = 0;
          for (Index s = 0; s < size && r >= block.begin && r < block.end; ++s) {
            const double term = s == r ? 0 : double{f(s, r)} * x[row + s];
            expected += term;
            magnitude += std::fabs(term);
          }
          ASSERT_NEAR(actual[row + r], expected, magnitude * (may_round ? 1e-3 : 1e-6)) << i;
        }
      }
    }
  }
}

}  // namespace
}  // namespace syncline::test
