#include "syncline/kernel.hpp"

#include <limits>
#include <numbers>

#include "syncline/gaussian_process.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/tables.hpp"

namespace syncline::test {
namespace {

using namespace kernels;

SYNCLINE_TEST_SUITE(Kernels, all_devices_and_instruction_sets);

constexpr double infinity = std::numeric_limits<double>::infinity();

TEST_P(Kernels, HaveTheirFormulas) {
  const Matrix a = random_table(3, 2, 1);
  const Matrix b = random_table(131, 2, 2);
  const std::vector lengths{0.7, 2.0};
  const auto check = [&](const Kernel& kernel, const auto& formula) {
    const Matrix expected = table_of(a.rows, b.rows, [&](Index i, Index j) {
      const double r =
          std::hypot((a(i, 0) - b(j, 0)) / lengths[0], (a(i, 1) - b(j, 1)) / lengths[1]);
      return formula(r, i, j);
    });
    EXPECT_THAT(kernel_matrix(context(), kernel, a, b), is_near(expected, 1e-12));
  };
  const auto bell = [](double r, auto...) { return std::exp(-r * r / 2); };
  const auto dot = [&](double, Index i, Index j) {
    return (a(i, 0) * b(j, 0)) + (a(i, 1) * b(j, 1));
  };
  check(gaussian(lengths), bell);
  check(matern(0.5, lengths), [](double r, auto...) { return std::exp(-r); });
  check(matern(1.5, lengths),
        [](double r, auto...) { return (1 + (std::sqrt(3) * r)) * std::exp(-std::sqrt(3) * r); });
  check(matern(2.5, lengths), [](double r, auto...) {
    return (1 + (std::sqrt(5) * r) + (5 * r * r / 3)) * std::exp(-std::sqrt(5) * r);
  });
  check(rational_quadratic(0.8, lengths),
        [](double r, auto...) { return std::pow(1 + (r * r / 1.6), -0.8); });
  check(periodic(0.3, {infinity, 1.5}), [&](double, Index i, Index j) {
    return std::exp(-2 * std::pow(std::sin(std::numbers::pi * (a(i, 1) - b(j, 1)) / 0.3) / 1.5, 2));
  });
  check(linear(), dot);
  check(polynomial(3, 0.5), [&](auto... pair) { return std::pow(dot(pair...) + 0.5, 3); });
  check((2 + linear()) * (gaussian(lengths) + 3) + gaussian({1e-9}),
        [&](auto... pair) { return (2 + dot(pair...)) * (bell(pair...) + 3); });
}

TEST_P(Kernels, GiveTheGradientOfTheEvidence) {
  Matrix x = random_table(37, 2, 1);
  x(1, 0) = x(0, 0);
  x(1, 1) = x(0, 1);
  const Matrix y = targets_for(x, 2, 0.1);
  const Kernel mixed = (1.5 * gaussian({1, 2}) + matern(0.5, {1.2})) * periodic(2.5, {1, 3}) +
                       matern(1.5, {infinity, 1}) * fixed(0.5) + rational_quadratic(0.7, {2, 1}) +
                       0.1 * polynomial(2, 0.5, {1, 2}) + linear() * matern(2.5, {2, 3});
  const std::vector<double> parameters = mixed.parameters();
  ASSERT_EQ(parameters.size(), 18);
  for (const Matrix& points : {Matrix(), random_table(9, 2, 2)}) {
    const auto evidence = [&](std::size_t changed, double logarithm) {
      std::vector<double> values = parameters;
      values.push_back(0.05);
      values[changed] *= std::exp(logarithm);
      const double noise = values.back();
      values.pop_back();
      return log_evidence(
          context(), x, y,
          {.kernel = mixed.with_parameters(values), .noise = noise, .inducing_points = points});
    };
    const std::vector<double> gradient = evidence(0, 0).gradient;
    ASSERT_EQ(gradient.size(), parameters.size() + 1);
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      const double difference = (evidence(i, 1e-5).value - evidence(i, -1e-5).value) / 2e-5;
      EXPECT_NEAR(gradient[i], difference, 1e-6 * (1 + std::fabs(difference)))
          << i << " of " << points.rows;
    }
  }
}

TEST(Kernel, NamesWhatIsWrong) {
  EXPECT_THAT([] { gaussian({1, 0}); }, fails_with("the length 0"));
  EXPECT_THAT([] { matern(2); }, fails_with("nu is 2"));
  EXPECT_THAT([] { periodic(-1); }, fails_with("the period -1"));
  EXPECT_THAT([] { polynomial(0); }, fails_with("the degree is 0"));
  EXPECT_THAT([] { -1 * gaussian(); }, fails_with("the constant -1"));
  EXPECT_THAT([] { Kernel({{}}, {2}); }, fails_with("a missing one"));
  const Kernel six = gaussian() + 1 + 2 + 3 + 4 + 5;
  EXPECT_THAT([&] { six* six; }, fails_with("36 products of 12 factors"));
  Context context;
  const Matrix x = random_table(2, 3, 1);
  EXPECT_THAT([&] { kernel_matrix(context, gaussian({1, 2}), x, x); },
              fails_with("2 lengths, but there are 3 inputs"));
}

}  // namespace
}  // namespace syncline::test
