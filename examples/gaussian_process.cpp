// Learns a curve from ten points, and says how sure it is between and beyond them.

#include <cmath>
#include <iostream>
#include <syncline/syncline.hpp>

int main() try {
  syncline::Matrix x{.rows = 10, .columns = 1};
  syncline::Matrix y = x;
  for (syncline::Index r = 0; r < x.rows; ++r) {
    x(r, 0) = 0.6 * static_cast<double>(r);
    y(r, 0) = 20 + (5 * std::sin(x(r, 0)));
  }

  syncline::Context context;
  const syncline::GaussianProcess process(context, x, y);
  const syncline::Matrix queries{.rows = 2, .columns = 1, .values = {1.57, 8}};
  const auto [mean, variance] = process.predict_with_variance(queries);

  std::cout.precision(3);
  for (syncline::Index r = 0; r < queries.rows; ++r) {
    std::cout << "At " << queries(r, 0) << ": " << mean(r, 0) << " +- " << std::sqrt(variance(r, 0))
              << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
