#include "host/image/filters.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "kernels/image/kernels.hpp"

namespace syncline::detail {

int reduction_for(Extent full, double area, int block) {
  int factor = 1;
  while (static_cast<double>(full.reduced(factor * block).area() * block * block) > area) ++factor;
  return factor;
}

Raster<Color> to_lab(Backend& backend, const SourceImage& source, Extent extent) {
  const Raster<Color> rgb(backend, extent);
  Raster<Color> lab(backend, extent);
  backend.run(Resample{.source = source, .rgb = rgb.plane});
  backend.run(ConvertToLab{.rgb = rgb.plane, .lab = lab.plane});
  return lab;
}

void blur(Backend& backend, const Maps& source, const Maps& target, float sigma) {
  const OwnedMaps between(backend, source.extent, source.channels);
  Blur kernel{.source = source,
              .target = between.view,
              .vertical = false,
              .radius = std::min(Blur::max_radius, static_cast<int>(std::ceil(2 * sigma))),
              .weights = {}};
  float total = 0;
  for (int i = 0; i <= kernel.radius; ++i) {
    kernel.weights[i] = std::exp(-0.5F * static_cast<float>(i * i) / (sigma * sigma));
    total += i == 0 ? kernel.weights[i] : 2 * kernel.weights[i];
  }
  for (float& weight : kernel.weights) weight /= total;
  backend.run(kernel);
  kernel.source = between.view;
  kernel.target = target;
  kernel.vertical = true;
  backend.run(kernel);
}

LayerWeights gabor_filters(double wavelength) {
  const double sigma = std::min(0.55 * wavelength, 2.3);
  const int radius = std::min(4, static_cast<int>(std::ceil(2 * sigma)));
  LayerWeights bank{.side = (2 * radius) + 1, .inputs = 1, .outputs = 2 * orientation_count};
  const auto for_each_tap = [&](const auto& use) {
    for (int y = -radius, tap = 0; y <= radius; ++y) {
      for (int x = -radius; x <= radius; ++x)
        use(tap++, y, x, std::exp(-((x * x) + (y * y)) / (2 * sigma * sigma)));
    }
  };
  for (int k = 0; k < orientation_count; ++k) {
    const std::complex<double> frequency =
        std::polar(2 * std::numbers::pi / wavelength, std::numbers::pi * k / orientation_count);
    const auto wave = [&](int y, int x) {
      return std::polar(1.0, (x * frequency.real()) + (y * frequency.imag()));
    };
    double total = 0;
    std::complex<double> sum;
    for_each_tap([&](int /*tap*/, int y, int x, double window) {
      total += window;
      sum += window * wave(y, x);
    });
    for_each_tap([&](int tap, int y, int x, double window) {
      // Without its mean, a filter is blind to the level.
      const std::complex<double> value = window / total * (wave(y, x) - (sum / total));
      bank.weight(tap, k) = static_cast<float>(value.real());
      bank.weight(tap, orientation_count + k) = static_cast<float>(value.imag());
    });
  }
  return bank;
}

}  // namespace syncline::detail
