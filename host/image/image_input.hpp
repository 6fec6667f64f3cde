#pragma once

#include "host/core/source.hpp"
#include "kernels/image/color.hpp"
#include "syncline/array.hpp"

namespace syncline::detail {

inline constexpr Index max_pixels = Index{1} << 30U;

/// The caller's image, known to be neither empty nor too large, and finite.
class ImageInput {
 public:
  ImageInput(Backends& backends, const ImageView& image);

  [[nodiscard]] const ImageView& given() const { return given_; }
  /// A copy, if the image is on a GPU.
  [[nodiscard]] const ImageView& on_host() const { return on_host_; }

 private:
  HostCopies copies_;
  ImageView given_;
  ImageView on_host_;
};

/// Describes a valid image in host memory, with the range that its samples really use. A type's
/// range says little: 16-bit files often hold 8 or 12 bits, and floats run to 1, 255 or anything.
SourceImage describe(const ImageView& image);

}  // namespace syncline::detail
