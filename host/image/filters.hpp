#pragma once

#include "host/network/layer.hpp"
#include "kernels/image/color.hpp"

namespace syncline::detail {

/// The least factor that reduces an extent to this area, when that is counted in whole square
/// blocks.
int reduction_for(Extent full, double area, int block = 1);

/// Resampled, in CIELAB.
Raster<Color> to_lab(Backend& backend, const SourceImage& source, Extent extent);

/// `source` and `target` may be the same.
void blur(Backend& backend, const Maps& source, const Maps& target, float sigma);

/// Gabor filters in eight orientations: the even ones, and then the odd ones.
LayerWeights gabor_filters(double wavelength);

}  // namespace syncline::detail
