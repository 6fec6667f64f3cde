// Fits an echo state network to a lagging sensor, and uses it in a control loop.

#include <array>
#include <cmath>
#include <iostream>
#include <syncline/syncline.hpp>

namespace {

double temperature(double t) { return 60 + (10 * std::sin(0.05 * t)) + (4 * std::sin(0.13 * t)); }

}  // namespace

int main() try {
  constexpr int steps = 2000;
  syncline::Matrix readings{.rows = steps, .columns = 1};
  syncline::Matrix truth = readings;
  double sensor = 60;
  for (int t = 0; t < steps; ++t) {
    truth(t, 0) = temperature(t);
    readings(t, 0) = sensor += 0.1 * (truth(t, 0) - sensor);
  }

  syncline::Context context;
  syncline::EchoStateNetwork network(context, readings, truth);

  // It goes on from where the training ended, and allocates nothing.
  double worst = 0;
  for (int t = steps; t < steps + 500; ++t) {
    sensor += 0.1 * (temperature(t) - sensor);
    std::array<double, 1> estimate{};
    network.step(std::array{sensor}, estimate);
    worst = std::max(worst, std::fabs(estimate[0] - temperature(t)));
  }
  std::cout << std::fixed;
  std::cout.precision(2);
  std::cout << "Worst error: " << worst << " degrees\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
