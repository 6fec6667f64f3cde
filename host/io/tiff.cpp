#include "host/io/tiff.hpp"

#include <tiffio.h>

#include <algorithm>
#include <string_view>

#include "host/core/check.hpp"
#include "host/io/text.hpp"

namespace syncline::io {

using detail::require;

namespace {

/// Opens a file whose errors and warnings libtiff does not print. Returns null on failure.
TIFF* open_silently(const Path& path) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  const auto discard = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), discard, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), discard, nullptr);
  return TIFFOpenExt(path.c_str(), "rm", options.get());
}

}  // namespace

Tiff::Tiff(const Path& path) : file_(open_silently(path), TIFFClose) {
  require(file_ != nullptr, "the image is damaged or truncated: its TIFF directory cannot be read");
}

template <class T>
T Tiff::field(std::uint32_t tag) const {
  T value{};
  TIFFGetFieldDefaulted(file_.get(), tag, &value);
  return value;
}

Index Tiff::pages() const {
  const char* description = field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  std::string_view lines = description != nullptr ? description : "";
  double frames = 1;
  for (const bool is_stack = lines.starts_with("ImageJ="); is_stack && !lines.empty();) {
    constexpr std::string_view key = "images=";
    const std::string_view line = take_line(lines);
    if (line.starts_with(key)) frames = parse_number(line.substr(key.size())).value_or(1);
  }
  const Index stacked = frames > 1 && frames < 1e15 ? static_cast<Index>(frames) : 1;
  return std::max<Index>(stacked, TIFFNumberOfDirectories(file_.get()));
}

int Tiff::unused_channels() const {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(file_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  const int unused = count > 0 && kinds[0] != EXTRASAMPLE_UNSPECIFIED ? count - 1 : count;
  const int channels = field(TIFFTAG_SAMPLESPERPIXEL);
  if (channels == 3 && count == 2) return 0;  // Three plain channels can be seen as colours.
  require(unused == 0 || channels - count >= 3,
          "it has {} channels that are neither colour nor alpha; save one as grey, or three as RGB",
          channels);
  return unused;
}

bool Tiff::needs_plain_reading() const {
  const int bits = field(TIFFTAG_BITSPERSAMPLE);
  const int format = field(TIFFTAG_SAMPLEFORMAT);
  return format <= SAMPLEFORMAT_IEEEFP &&
         (bits == 64 || (bits == 16 && format == SAMPLEFORMAT_IEEEFP));
}

Array Tiff::read_plain() const {
  const int bits = field(TIFFTAG_BITSPERSAMPLE);
  const int photometric = field(TIFFTAG_PHOTOMETRIC);
  const int channels = field(TIFFTAG_SAMPLESPERPIXEL);
  require((photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_RGB) &&
              (channels == 1 || field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) &&
              field(TIFFTAG_ORIENTATION) == ORIENTATION_TOPLEFT && TIFFIsTiled(file_.get()) == 0 &&
              unused_channels() == 0,
          "its {}-bit samples are read only from upright grey or RGB strips; save it as float32",
          bits);

  DType dtype = field(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT ? DType::int64 : DType::uint64;
  if (field(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP)
    dtype = bits == 16 ? DType::float16 : DType::float64;
  const auto height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  Array pixels(dtype, {height, field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), channels});
  for (std::uint32_t row = 0; row < height; ++row) {
    require(
        TIFFReadScanline(file_.get(), pixels.data() + (pixels.bytes() / height * row), row, 0) == 1,
        "the image is damaged or truncated at row {}", row);
  }
  return pixels;
}

}  // namespace syncline::io
