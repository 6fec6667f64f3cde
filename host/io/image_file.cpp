#include "host/io/image_file.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "host/core/check.hpp"
#include "host/io/matrix_file.hpp"
#include "host/io/npy.hpp"
#include "host/io/tiff.hpp"
#include "host/io/vips.hpp"

namespace syncline::io {
namespace {

using detail::require;

/// libvips keeps one error message for all threads. A file that fails is read again, alone.
std::shared_mutex& vips_errors() {
  static std::shared_mutex mutex;
  return mutex;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

void require_one_page(Index pages) {
  require(pages == 1, "it is a multi-page file with {} pages; save each as a file of its own",
          pages);
}

/// libvips reads the first frame of an animated PNG and says nothing of the others.
bool is_animated_png(std::string_view bytes) {
  constexpr std::size_t signature_bytes = 8;
  constexpr std::size_t framing_bytes = 12;
  if (!bytes.starts_with("\x89PNG")) return false;
  for (std::size_t at = signature_bytes; at + framing_bytes <= bytes.size();) {
    if (bytes.substr(at + 4, 4) == "acTL") return true;
    std::size_t length = 0;
    for (const char c : bytes.substr(at, 4))
      length = (length << 8U) | static_cast<unsigned char>(c);
    at += framing_bytes + length;
  }
  return false;
}

ImageHandle open_image(const std::string& bytes, VipsFailOn strictness) {
  ImageHandle image = adopt_image(
      vips_image_new_from_buffer(bytes.data(), bytes.size(), "", "fail_on", strictness, nullptr));
  require_one_page(vips_image_get_n_pages(image.get()));
  require(!is_animated_png(bytes),
          "it is a multi-page file, an animated PNG; save each frame as a file of its own");
  return image;
}

std::string_view loader_of(const std::string& bytes) {
  const char* found = vips_foreign_find_load_buffer(bytes.data(), bytes.size());
  vips_error_clear();
  return found != nullptr ? vips_nickname_find(g_type_from_name(found)) : "";
}

ImageHandle to_grey_or_rgb(ImageHandle image) {
  switch (vips_image_get_interpretation(image.get())) {
    case VIPS_INTERPRETATION_CMYK:
    case VIPS_INTERPRETATION_LAB:
    case VIPS_INTERPRETATION_LABQ:
    case VIPS_INTERPRETATION_LABS:
    case VIPS_INTERPRETATION_XYZ:
      return apply_operation(vips_colourspace, image, VIPS_INTERPRETATION_sRGB);
    default: return image;
  }
}

Array decode(const std::string& bytes, VipsFailOn strictness, int unused_channels = 0) {
  ImageHandle image = apply_operation(vips_autorot, open_image(bytes, strictness));
  if (unused_channels > 0)
    image = apply_operation(vips_extract_band, image, 0, "n", image->Bands - unused_channels);
  image = to_grey_or_rgb(std::move(image));
  Array pixels(get_dtype(image->BandFmt), {image->Ysize, image->Xsize, image->Bands});
  const ImageHandle target = adopt_image(vips_image_new_from_memory(
      pixels.data(), pixels.bytes(), image->Xsize, image->Ysize, image->Bands, image->BandFmt));
  check_vips_status(vips_image_write(image.get(), target.get()));
  return pixels;
}

/// libjpeg merely warns of lost data, but it warns of the quirks of some cameras too.
Array decode_jpeg(const std::string& bytes, bool alone) {
  try {
    return decode(bytes, VIPS_FAIL_ON_WARNING);
  } catch (const CodecError& error) {
    const std::string_view warning = error.what();
    const auto says = [&](const char* words) { return warning.contains(words); };
    if (!alone || (says("Corrupt JPEG data") && !says("extraneous bytes"))) throw;
    vips_error_clear();
    return decode(bytes, VIPS_FAIL_ON_ERROR);
  }
}

Array decode_tiff(const Path& path, const std::string& bytes) {
  const Tiff tiff(path);
  require_one_page(tiff.pages());
  const int unused_channels = tiff.unused_channels();
  return tiff.needs_plain_reading() ? tiff.read_plain()
                                    : decode(bytes, VIPS_FAIL_ON_ERROR, unused_channels);
}

/// `options` is in the syntax of libvips' file names, such as "[Q=90]".
void encode(const Path& path, const ImageHandle& image, const std::string& options) {
  const std::string suffix = extension_of(path) + options;
  void* bytes = nullptr;
  std::size_t size = 0;
  try {
    const std::shared_lock lock(vips_errors());
    check_vips_status(
        vips_image_write_to_buffer(image.get(), suffix.c_str(), &bytes, &size, nullptr));
  } catch (const CodecError& error) {
    reject_for_vips("cannot encode it", error);
  }
  const std::unique_ptr<void, decltype(&g_free)> cleanup(bytes, g_free);
  write_whole(path, {{static_cast<const char*>(bytes), size}});
}

/// `alone` says that no other thread uses libvips, so that its error is this file's.
Array decode_any(const Path& path, const std::string& bytes, bool alone) {
  const std::string_view loader = loader_of(bytes);
  try {
    if (loader == "jpegload_buffer") return decode_jpeg(bytes, alone);
    if (loader == "tiffload_buffer") return decode_tiff(path, bytes);
    require(loader == "pngload_buffer" || loader == "webpload_buffer",
            "it is not a JPEG, PNG, TIFF or WebP image");
    return decode(bytes, VIPS_FAIL_ON_ERROR);
  } catch (const CodecError& error) {
    reject_for_vips("the image is damaged, truncated or of an unsupported kind", error);
  }
}

}  // namespace

Array read_image(const Path& path) {
  start_vips();
  const std::string bytes = read_whole(path);
  try {
    const std::shared_lock lock(vips_errors());
    return decode_any(path, bytes, false);
  } catch (const InvalidInput&) {
    const std::unique_lock lock(vips_errors());
    vips_error_clear();
    return decode_any(path, bytes, true);
  }
}

std::vector<Path> list_images(const Path& folder) {
  require(is_directory(folder), "there is no such folder");
  std::vector<Path> images =
      list_files(folder, {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp"});
  require(!images.empty(), "the folder holds no JPEG, PNG, TIFF or WebP image");
  return images;
}

ImageGrouping read_label_image(const Path& path) {
  const Array array = extension_of(path) == ".npy" ? read_npy(path) : read_image(path);
  const std::vector<Index>& shape = array.shape();
  require(array.bytes() > 0 && (shape.size() == 2 || shape.size() == 3),
          "it must hold one label per pixel");
  const Index channels = shape.size() == 3 ? shape[2] : 1;
  require(channels <= 2 || (channels <= 4 && array.dtype() == DType::uint8),
          "it must hold one label per pixel, in one channel or as an 8-bit colour");
  ImageGrouping grouping{{}, shape[0], shape[1], as_labels(array)};
  std::vector<Label>& labels = grouping.labels;
  for (Index i = 0; i < shape[0] * shape[1]; ++i) {
    const Label* pixel = &labels[i * channels];
    // A palette is read as colours. Its greys keep their values.
    const bool is_grey = channels <= 2 || (pixel[0] == pixel[1] && pixel[1] == pixel[2]);
    labels[i] = is_grey ? pixel[0] : 256 + (pixel[0] * 65536) + (pixel[1] * 256) + pixel[2];
  }
  labels.resize(shape[0] * shape[1]);
  return grouping;
}

void require_label_image_format(const Path& path) {
  require(is_one_of(extension_of(path), {".png", ".tif", ".tiff", ".npy"}),
          "the labels of an image go to a .png, .tif or .npy file");
}

void write_label_image(const Path& path, const ImageGrouping& grouping) {
  require_label_image_format(path);
  const std::string extension = extension_of(path);
  if (extension == ".npy") {
    write_npy(path, grouping.labels, {grouping.height, grouping.width});
    return;
  }
  const ImageHandle labels =
      wrap_image(image_view(grouping.labels.data(), grouping.height, grouping.width, 1));
  // Labels that continue earlier ones can lie far above their number.
  const Label highest = std::ranges::max(grouping.labels);
  const bool fits = std::in_range<std::uint16_t>(highest);
  require(fits || extension != ".png",
          "labels up to {} do not fit a 16-bit PNG; write a .tif or .npy file", highest);
  const ImageHandle narrow =
      apply_operation(vips_copy, apply_operation(vips_cast, labels, VIPS_FORMAT_USHORT),
                      "interpretation", VIPS_INTERPRETATION_GREY16);
  if (extension == ".png") {
    // With the filter "up", nearly every row of labels becomes zeros.
    encode(path, narrow, fmt::format("[filter={},compression=2]", int{VIPS_FOREIGN_PNG_FILTER_UP}));
  } else {
    encode(path, fits ? narrow : labels, "[compression=deflate]");
  }
}

void require_picture_format(const Path& path) {
  require(is_one_of(extension_of(path), {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp"}),
          "an overlay goes to a .png, .jpg, .tif or .webp file");
}

void write_picture(const Path& path, const ImageView& picture) {
  require_picture_format(path);
  const ImageHandle image =
      apply_operation(vips_copy, wrap_image(picture), "interpretation", VIPS_INTERPRETATION_sRGB);
  const std::string extension = extension_of(path);
  const char* options = "";
  if (extension == ".png") options = "[compression=2]";
  if (is_one_of(extension, {".jpg", ".jpeg", ".webp"})) options = "[Q=90]";
  encode(path, image, options);
}

}  // namespace syncline::io
