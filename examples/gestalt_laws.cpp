// Groups one lattice of dots in two ways, by combining the Gestalt laws differently.

#include <iostream>
#include <syncline/syncline.hpp>
#include <vector>

int main() try {
  // The rows are tight, and the columns alternate in shade.
  std::vector<float> positions;
  std::vector<float> shades;
  for (const float y : {0.0F, 3.0F, 6.0F}) {
    for (int x = 0; x < 8; ++x) {
      positions.insert(positions.end(), {static_cast<float>(x), y});
      shades.push_back(static_cast<float>(x % 2));
    }
  }
  const syncline::Index n = std::ssize(shades);
  const syncline::MatrixView places = syncline::matrix_view(positions.data(), n, 2);

  using namespace syncline::gestalt;
  const Law by_proximity = proximity(places, 1) - 0.02;
  const Law by_shade =
      proximity(places, 3) * (similarity(syncline::matrix_view(shades.data(), n, 1), 0.3) - 0.5);

  syncline::Context context;
  std::cout << syncline::group(context, by_proximity).groups << " rows, "
            << syncline::group(context, by_shade).groups << " shades\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
