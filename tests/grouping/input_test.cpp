// The matrices and options that are accepted, and the messages for those that are not.

#include <cmath>
#include <limits>

#include "host/grouping/dense/interaction.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/oracles.hpp"

namespace syncline::test {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

template <class T>
Square<T> as(const Square<>& f) {
  return f.map([](float value) { return static_cast<T>(value); });
}

SYNCLINE_TEST_SUITE(MatrixInput, all_devices_and_instruction_sets);

TEST_P(MatrixInput, EveryElementTypeAndStrideGivesTheSameResult) {
  const Square f = matrix_for(Storage::int8, 45, 1);
  const Grouping expected = group(context(), f.view(), {.storage = Storage::float32});
  const auto expect_same = [&](const MatrixView& view, double separation = 0) {
    const Grouping result = group(context(), view, {.separation = separation});
    EXPECT_EQ(result.labels, expected.labels);
    EXPECT_EQ(result.support, expected.support);
  };
  expect_same(as<std::int8_t>(f).view());
  expect_same(as<std::int64_t>(f).view());
  expect_same(as<double>(f).view());
  expect_same(f.map(reference_half).view());
  expect_same(as<std::uint8_t>(f.map([](float v) { return v + 128; })).view(), 128);

  Square padded = Square(50).map([](float) { return std::nanf(""); });
  for (Index i = 0; i < f.size * f.size; ++i) padded(i / f.size, i % f.size) = f.entries[i];
  expect_same({.data = padded.entries.data(), .rows = 45, .columns = 45, .row_stride = 50});
}

TEST_P(MatrixInput, IsNarrowedUnaskedOnlyWhereThatIsExact) {
  const auto stored_with = [&](float entry) {
    Square f = matrix_for(Storage::int8, 37, 1);
    f(5, 5) = 0.1F;
    f.set_pair(36, 2, entry);
    return detail::DenseInteraction(context().backends(), f.view(), {}).matrix().dtype;
  };
  EXPECT_EQ(stored_with(-127), DType::int8);
  EXPECT_EQ(stored_with(128), DType::float16);
  EXPECT_EQ(stored_with(0.5F), DType::float16);
  for (const float entry : {0.1F, 2049.0F, 65536.0F, 1e-9F})
    EXPECT_EQ(stored_with(entry), DType::float32) << entry;
}

TEST_P(MatrixInput, IsRoundedToNarrowStorageAtAnyScale) {
  const auto truth = shuffled_groups(3, 21, 1);
  const Square noise = gaussian_matrix(63, 1);
  for (const double scale : {1e-9, 1e9}) {
    const Square f = symmetric(63, [&](Index a, Index b) {
      return scale * ((truth[a] == truth[b] ? 1 : -1) + (0.5 * noise(a, b)));
    });
    for (const auto& [storage, error] :
         {std::pair(Storage::float16, 1e-4), {Storage::int8, 2e-3}}) {
      const Grouping result = group(context(), f.view(), {.storage = storage});
      EXPECT_EQ(adjusted_rand_index(result.labels, truth), 1);
      EXPECT_NEAR(result.support / support_of(f, truth), 1, error);
    }
  }
}

TEST_P(MatrixInput, NamesTheFirstEntryThatIsNotFinite) {
  for (const auto& [value, name] : {std::pair(std::nanf(""), "NaN"), {-infinity, "infinity"}}) {
    for (const Index column : {3, 40, 66}) {
      Square f = gaussian_matrix(67, 1);
      f(40, column) = f(50, 1) = value;
      const auto named = fails_with(name + (" at row 40, column " + std::to_string(column)));
      if (column == 40) f(50, 1) = 0;
      EXPECT_THAT([&] { group(context(), f.view()); }, named);
      EXPECT_THAT([&] { group(context(), as<double>(f).view()); }, named);
      EXPECT_THAT([&] { group(context(), f.map(reference_half).view()); }, named);
    }
  }
}

TEST_P(MatrixInput, NamesAnAsymmetricEntryAnywhere) {
  for (const auto& [row, column] :
       {std::pair(0, 1), {21, 150}, {130, 255}, {77, 300}, {299, 300}}) {
    Square f = matrix_for(Storage::int8, 301, 1);
    f(row, column) = 7;
    f(column, row) = 8;
    const auto named = fails_with("not symmetric: row " + std::to_string(row) + ", column " +
                                  std::to_string(column) + " holds 7, but");
    EXPECT_THAT([&] { group(context(), f.view()); }, named);
    EXPECT_THAT([&] { group(context(), f.map(reference_half).view()); }, named);
    EXPECT_THAT([&] { group(context(), as<std::int8_t>(f).view()); }, named);
  }
}

TEST_P(MatrixInput, AcceptsAsymmetryAtRoundingLevel) {
  // All ties, so that the differences could send features in circles.
  Square f = planted_matrix(shuffled_groups(1, 70, 1), 0.5, 1);
  f.set_pair(3, 4, 0);
  std::mt19937 random(1);
  for (float& entry : f.entries) entry += std::uniform_real_distribution(-1e-6F, 1e-6F)(random);
  const Grouping result = group(context(), f.view());
  EXPECT_TRUE(result.converged);
  EXPECT_NEAR(result.support, support_of(f, result.labels), 1e-3);
}

TEST(MatrixRange, AHugeEntryHidesNeitherAsymmetryNorTheOtherEntries) {
  Context context;
  Square f = as<double>(planted_matrix(shuffled_groups(3, 10, 1), 0, 1));
  f.set_pair(0, 9, 1e60);
  EXPECT_THAT([&] { group(context, f.view()); }, fails_with("too wide a range"));
  f.set_pair(0, 9, -1e8);
  f(0, 5) = -f(5, 0);
  EXPECT_THAT([&] { group(context, f.view()); }, fails_with("not symmetric: row 0, column 5"));
}

TEST(MatrixShape, IsChecked) {
  Context context;
  const float entry = 0;
  const auto with = [&](MatrixView view) { return [&context, view] { group(context, view); }; };
  EXPECT_THAT(with(matrix_view(&entry, 0, 0)), fails_with("empty"));
  EXPECT_THAT(with(matrix_view(&entry, 3, 4)),
              fails_with("not square: it has 3 rows and 4 columns"));
  EXPECT_THAT(with(matrix_view(&entry, 2'000'000, 2'000'000)), fails_with("the limit is 1000000"));
  EXPECT_THAT(with(matrix_view<float>(nullptr, 2, 2)), fails_with("no data"));
  EXPECT_THAT(with({.data = &entry, .rows = 2, .columns = 2}), fails_with("row_stride is 0"));
}

TEST(GroupingOptions, AreChecked) {
  Context context;
  const Square f(2);
  const auto with = [&](const GroupingOptions& options) {
    return [&, options] { group(context, f.view(), options); };
  };
  EXPECT_THAT(with({.labels = 0}), fails_with("labels is 0"));
  EXPECT_THAT(with({.separation = infinity}), fails_with("separation is inf"));
  EXPECT_THAT(with({.ground = -1}), fails_with("ground is -1"));
  EXPECT_THAT(with({.max_steps = -1}), fails_with("max_steps is -1"));
  EXPECT_THAT(with({.kuramoto = {.update_share = 0}}), fails_with("update_share is 0"));
  EXPECT_THAT(with({.clm = ClmOptions{.cooling = 1}}), fails_with("cooling is 1"));
}

}  // namespace
}  // namespace syncline::test
