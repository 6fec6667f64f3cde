#include <numbers>

#include "kernels/algebra/cpu/blas.hpp"
#include "tests/support/reservoirs.hpp"

namespace syncline::test {
namespace {

SparseMatrix drawn(const ReservoirOptions& options) {
  Context context({.device = "cpu"});
  return Reservoir(context, column_of({0}), options).weights().recurrent;
}

/// By LAPACK, which the library uses only for small parts and as a last resort.
double direct_radius(const SparseMatrix& matrix) {
  Matrix dense{.rows = std::ssize(matrix.offsets) - 1, .columns = std::ssize(matrix.offsets) - 1};
  for (Index r = 0; r < dense.rows; ++r) {
    for (Index e = matrix.offsets[r]; e < matrix.offsets[r + 1]; ++e)
      dense(r, matrix.columns[e]) = matrix.values[e];
  }
  return detail::largest_eigenvalue_magnitude(dense);
}

template <class Entry>
double radius_of(Index size, const Entry& entry) {
  Context context({.device = "cpu"});
  return spectral_radius(context, to_sparse(table_of(size, size, entry)));
}

TEST(SpectralRadius, OfDrawnReservoirsIsAsAsked) {
  for (const auto& [units, density] : {std::pair{10, 0.02}, {90, 1.0}, {120, 0.012}, {200, 0.05}}) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const ReservoirOptions options{
          .units = units, .density = density, .spectral_radius = 0.95, .seed = seed};
      EXPECT_NEAR(direct_radius(drawn(options)), 0.95, 1e-6) << units << " units, seed " << seed;
    }
  }
}

TEST(SpectralRadius, ASeedFixesTheWeights) {
  EXPECT_EQ(drawn({.units = 100, .seed = 3}).values, drawn({.units = 100, .seed = 3}).values);
  EXPECT_NE(drawn({.units = 100, .seed = 3}).values, drawn({.units = 100, .seed = 4}).values);
  EXPECT_EQ(drawn({.units = 100, .density = 0.035}).values.size(), 350);
}

TEST(SpectralRadius, OfMatricesWithAClosedForm) {
  constexpr Index n = 150;
  const auto next = [](Index r, Index c, Index offset) {
    return c == (r + offset) % n ? 1.0 : 0.0;
  };
  EXPECT_EQ(radius_of(n, [](Index r, Index c) { return c == r + 1 ? 1 : 0; }), 0);
  EXPECT_NEAR(radius_of(n, [](Index r, Index c) { return c >= r ? -static_cast<double>(r) : 0; }),
              n - 1, 1e-9);
  EXPECT_NEAR(
      radius_of(n, [&](Index r, Index c) { return next(r, c, 1) * (r % 2 == 0 ? 0.5 : 8); }), 2,
      1e-9);
  EXPECT_NEAR(radius_of(n, [&](Index r, Index c) { return next(r, c, 1) + (0.5 * next(r, c, 7)); }),
              1.5, 1e-6);
  EXPECT_NEAR(radius_of(n, [](Index, Index) { return 1e10; }) / 1e10, n, 1e-4);
  EXPECT_NEAR(radius_of(n, [](Index r, Index c) { return std::abs(r - c) == 1 ? 1 : 0; }),
              2 * std::cos(std::numbers::pi / (n + 1)), 1e-6);
  // Orthogonal: every eigenvalue is the largest.
  EXPECT_NEAR(radius_of(n,
                        [](Index r, Index c) {
                          const auto angle =
                              std::numbers::pi * static_cast<double>(r * ((2 * c) + 1)) / (2 * n);
                          return std::cos(angle) * std::sqrt((r == 0 ? 1.0 : 2.0) / n);
                        }),
              1, 1e-6);
}

}  // namespace
}  // namespace syncline::test
