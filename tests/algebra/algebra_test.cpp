#include "host/algebra/algebra.hpp"

#include "host/algebra/minimize.hpp"
#include "host/core/backends.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/tables.hpp"

namespace syncline::test {
namespace {

using detail::Algebra;
using detail::Block;
using detail::OwnedBlock;

SYNCLINE_TEST_SUITE(Float64, all_devices);

TEST_P(Float64, MultipliesInEveryLayout) {
  const auto backend = context().backends().choose({});
  const Algebra algebra(*backend);
  const auto store = [&](const Matrix& table, bool flipped) {
    return algebra.upload(flipped ? transposed(table) : table);
  };
  const auto view = [](const Block& stored, bool flipped) {
    return flipped ? stored.transposed() : stored;
  };
  for (const auto& [rows, depth, columns] :
       {std::array<Index, 3>{1, 1, 1}, {1, 7, 5}, {9, 1, 1}, {5, 33, 1}, {1, 8, 1}, {700, 9, 65}}) {
    const Matrix a = random_table(rows, depth, 1);
    const Matrix b = random_table(depth, columns, 2);
    for (unsigned flips = 0; flips < 8; ++flips) {
      const auto flipped = [&](unsigned bit) { return (flips >> bit & 1U) != 0; };
      const OwnedBlock result = store(random_table(rows, columns, 3), flipped(2));
      algebra.multiply({.left = view(store(a, flipped(0)), flipped(0)),
                        .right = view(store(b, flipped(1)), flipped(1)),
                        .result = view(result, flipped(2))});
      ASSERT_THAT(algebra.download(view(result, flipped(2))), is_near(times(a, b), 1e-12))
          << rows << flips;
    }
  }
}

TEST_P(Float64, FactorizesSolvesAndInverts) {
  const auto backend = context().backends().choose({});
  const Algebra algebra(*backend);
  // The last is halved on every back end.
  for (const Index size : {1, 31, 97, 790}) {
    const Matrix root = random_table(size, 5, 1);
    const Matrix matrix = plus_diagonal(times(root, transposed(root)), 1);
    const OwnedBlock factor = algebra.upload(matrix);
    const std::optional<double> log_determinant =
        algebra.factorize(factor, algebra.download(factor.diagonal()).values);
    const Inverse small = invert(plus_diagonal(times(transposed(root), root), 1));
    EXPECT_NEAR(log_determinant.value_or(-1), small.log_determinant, 1e-9);

    for (const Index columns : {1, 3}) {
      const Matrix solution = random_table(size, columns, 2);
      const OwnedBlock target = algebra.upload(times(matrix, solution));
      algebra.solve_both(factor, target);
      EXPECT_THAT(algebra.download(target), is_near(solution, 1e-9)) << size;
    }
    algebra.invert(factor);
    algebra.mirror(factor);
    // By Woodbury's identity.
    const Matrix taken = times(times(root, small.matrix), transposed(root));
    const Matrix inverse =
        table_of(size, size, [&](Index r, Index c) { return (r == c ? 1 : 0) - taken(r, c); });
    EXPECT_LT(root_mean_square(algebra.download(factor), inverse), 1e-12) << size;
  }
}

TEST_P(Float64, RefusesToFactorizeWhatIsNotClearlyDefinite) {
  const auto backend = context().backends().choose({});
  const Algebra algebra(*backend);
  for (const double corner : {2.0, 1.0, 1 - 1e-16}) {
    const Matrix matrix{.rows = 2, .columns = 2, .values = {1, corner, corner, 1}};
    EXPECT_FALSE(algebra.factorize(algebra.upload(matrix), std::vector{1.0, 1.0}));
  }
}

TEST(Minimize, FindsAValleysEndWithinTheBoxAndCountsItsSteps) {
  const detail::Objective valley = [](std::span<const double> p, std::span<double> gradient) {
    const double off = p[1] - (p[0] * p[0]);
    gradient[0] = (2 * (p[0] - 1)) - (400 * p[0] * off);
    gradient[1] = 200 * off;
    return std::pow(p[0] - 1, 2) + (100 * off * off);
  };
  const auto near = [](double x) {
    return testing::Pointwise(testing::DoubleNear(1e-2), {x, x * x});
  };
  EXPECT_THAT(detail::minimize(valley, {-1, 1}, {{-2, -2}, {2, 2}}, 1e-6, 200).point, near(1));
  EXPECT_THAT(detail::minimize(valley, {-1, 1}, {{-2, -2}, {0.5, 2}}, 1e-6, 200).point, near(0.5));
  const detail::Minimum cut = detail::minimize(valley, {-1, 1}, {{-2, -2}, {2, 2}}, 1e-6, 5);
  EXPECT_LT(detail::minimize(valley, {2, -2}, {{-2, -2}, {2, 2}}, 10, 200).value, 10);
  EXPECT_EQ(cut.evaluations, 5);
  EXPECT_FALSE(cut.converged);
  EXPECT_NEAR(detail::maximize_on_line([](double x) { return x - std::exp(x - 1.234); }, -20, 9, 2),
              1.234, 1e-3);
}

}  // namespace
}  // namespace syncline::test
