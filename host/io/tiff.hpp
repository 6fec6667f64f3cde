#pragma once

#include <cstdint>
#include <memory>

#include "host/io/array.hpp"
#include "host/io/files.hpp"

struct tiff;

namespace syncline::io {

/// What libvips does not tell of a TIFF file, or cannot read of it.
class Tiff {
 public:
  explicit Tiff(const Path& path);

  /// Counts the frames of an ImageJ stack too, which may all lie behind one page.
  [[nodiscard]] Index pages() const;

  /// The channels after the colours that are declared not to be alpha, which libvips takes them
  /// for. Throws if they are all that a grey image has to show.
  [[nodiscard]] int unused_channels() const;

  /// Whether the samples are of 64 bits or float16.
  [[nodiscard]] bool needs_plain_reading() const;
  /// Reads such samples, if they are laid out as NumPy's users write them.
  [[nodiscard]] Array read_plain() const;

 private:
  template <class T = std::uint16_t>
  [[nodiscard]] T field(std::uint32_t tag) const;

  std::unique_ptr<tiff, void (*)(tiff*)> file_;
};

}  // namespace syncline::io
