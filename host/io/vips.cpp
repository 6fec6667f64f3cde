#include "host/io/vips.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "host/core/check.hpp"
#include "host/io/text.hpp"
#include "kernels/dtype.hpp"

namespace syncline::io {
namespace {

using Format = std::pair<VipsBandFormat, DType>;
constexpr std::array<Format, 8> formats{{
    {VIPS_FORMAT_UCHAR, DType::uint8},
    {VIPS_FORMAT_CHAR, DType::int8},
    {VIPS_FORMAT_USHORT, DType::uint16},
    {VIPS_FORMAT_SHORT, DType::int16},
    {VIPS_FORMAT_UINT, DType::uint32},
    {VIPS_FORMAT_INT, DType::int32},
    {VIPS_FORMAT_FLOAT, DType::float32},
    {VIPS_FORMAT_DOUBLE, DType::float64},
}};

}  // namespace

void start_vips() {
  static std::once_flag started;
  std::call_once(started, [] {
    // Warnings, such as on a TIFF's private tags, would clutter standard error.
    g_log_set_handler(
        "VIPS", G_LOG_LEVEL_WARNING, [](const char*, GLogLevelFlags, const char*, void*) {},
        nullptr);
    if (VIPS_INIT("syncline") != 0) throw Error(vips_error_buffer());
    // The cache would keep images on memory that has been freed since.
    vips_cache_set_max(0);
    // With several workers, a decoder's error is sometimes lost. The codecs are sequential anyway.
    vips_concurrency_set(1);
  });
}

void check_vips_status(int status) {
  if (status != 0) throw CodecError();
}

ImageHandle adopt_image(VipsImage* image) {
  if (image == nullptr) throw CodecError();
  return ImageHandle(image);
}

void reject_for_vips(std::string_view context, const CodecError& error) {
  std::string_view lines = error.what();
  const std::string reason(take_line(lines));
  vips_error_clear();
  detail::reject("{}: {}", context, reason);
}

DType get_dtype(VipsBandFormat format) {
  const auto* entry = std::ranges::find(formats, format, &Format::first);
  detail::require(entry != formats.end(), "its samples are complex numbers");
  return entry->second;
}

ImageHandle wrap_image(const ImageView& image) {
  start_vips();
  const auto* entry = std::ranges::find(formats, image.dtype, &Format::second);
  detail::require(entry != formats.end(), "image files cannot hold this type of sample");
  const Index bytes = image.height * image.width * image.channels * detail::size_of(image.dtype);
  return adopt_image(vips_image_new_from_memory(
      image.data, static_cast<std::size_t>(bytes), static_cast<int>(image.width),
      static_cast<int>(image.height), image.channels, entry->first));
}

}  // namespace syncline::io
