#include "host/io/image_file.hpp"

#include <tiffio.h>

#include <numeric>
#include <vips/vips8>

#include "host/io/vips.hpp"
#include "kernels/dtype.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/pictures.hpp"

namespace syncline::test {
namespace {

using testing::ElementsAre;
using vips::VImage;

class ImageFile : public InFolder {
 protected:
  /// Saves with libvips' options in brackets.
  io::Path save(const VImage& image, const std::string& name, const std::string& options = "") {
    image.write_to_file((path(name).string() + options).c_str());
    return path(name);
  }

  [[nodiscard]] VImage photo() const {
    return VImage(io::wrap_image(picture_.view()).release())
        .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_sRGB));
  }

  /// The mean difference of the file's colours from the picture's, after dividing by `gain`.
  [[nodiscard]] double error_of(const io::Path& file, double gain = 1) const {
    const io::Array read = io::read_image(file);
    EXPECT_THAT(read.shape(), ElementsAre(40, 64, testing::Ge(3)));
    double sum = 0;
    for (Index i = 0; i < std::ssize(picture_.rgb); ++i) {
      const double sample =
          detail::element_at(read.dtype(), read.data(), (i / 3 * read.shape()[2]) + (i % 3));
      sum += std::fabs((sample / gain) - picture_.rgb[i]);
    }
    return sum / static_cast<double>(picture_.rgb.size());
  }

  /// A TIFF of one pixel of floats, with what libvips would not write.
  template <class T>
  io::Path one_pixel_tiff(std::vector<T> samples, int colors, std::uint16_t extra_kind,
                          const char* description = "") {
    TIFF* file = TIFFOpen(path("pixel.tif").c_str(), "w");
    const auto channels = static_cast<int>(samples.size());
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, 1);
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, 1);
    TIFFSetField(file, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * sizeof(T)));
    TIFFSetField(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    TIFFSetField(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(file, TIFFTAG_PHOTOMETRIC, colors == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(file, TIFFTAG_IMAGEDESCRIPTION, description);
    if (channels > colors) TIFFSetField(file, TIFFTAG_EXTRASAMPLES, 1, &extra_kind);
    TIFFWriteScanline(file, samples.data(), 0, 0);
    TIFFClose(file);
    return path("pixel.tif");
  }

 private:
  Picture picture_ = landscape(40, 64);
};

TEST_F(ImageFile, ReadsEachFormatAndDepth) {
  const VImage deep = (photo() * 257)
                          .cast(VIPS_FORMAT_USHORT)
                          .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_RGB16));
  EXPECT_EQ(error_of(save(photo(), "a.png")), 0);
  EXPECT_EQ(error_of(save(photo().bandjoin(255), "alpha.png")), 0);
  EXPECT_LT(error_of(save(photo(), "palette.png", "[palette]")), 1);
  EXPECT_EQ(error_of(save(deep, "16.png"), 257), 0);
  EXPECT_EQ(error_of(save(deep, "16.tif"), 257), 0);
  EXPECT_LT(error_of(save(photo() / 255, "float.tif"), 1.0 / 255), 1e-4);
  EXPECT_EQ(error_of(save(photo(), "a.webp", "[lossless]")), 0);
  EXPECT_LT(error_of(save(photo(), "a.jpg", "[Q=95]")), 2);
  EXPECT_LT(error_of(save(photo().colourspace(VIPS_INTERPRETATION_CMYK), "cmyk.jpg", "[Q=95]")), 25)
      << "inks cannot show every colour";
  EXPECT_EQ(error_of(write("odd [1].JPG", read("a.png"))), 0)
      << "the content decides, not the name";
}

TEST_F(ImageFile, ReadsATiffAsItsTagsSay) {
  const io::Array doubles = io::read_image(one_pixel_tiff<double>({0.1, 0.2, 0.3}, 3, 0));
  EXPECT_EQ(detail::element_at(doubles.dtype(), doubles.data(), 2), 0.3);
  const auto channels = [&](const std::vector<float>& samples, int colors, std::uint16_t kind) {
    return io::read_image(one_pixel_tiff(samples, colors, kind)).shape()[2];
  };
  EXPECT_EQ(channels({1, 1, 1, 0}, 3, EXTRASAMPLE_UNASSALPHA), 4);
  EXPECT_EQ(channels({1, 1, 1, 0}, 3, EXTRASAMPLE_UNSPECIFIED), 3);
  EXPECT_THAT([&] { channels({1, 0}, 1, EXTRASAMPLE_UNSPECIFIED); },
              fails_with("neither colour nor alpha"));
  EXPECT_THAT([&] { io::read_image(one_pixel_tiff<float>({1}, 1, 0, "ImageJ=1.11a\nimages=5\n")); },
              fails_with("multi-page file with 5 pages"));
}

TEST_F(ImageFile, TellsLostJpegDataFromAHarmlessQuirk) {
  save(photo(), "a.jpg", "[Q=95]");
  const std::string whole = read("a.jpg");
  const std::size_t scan = whole.rfind("\xff\xda");
  EXPECT_LT(error_of(write("quirk.jpg", std::string(whole).insert(scan, "pad"))), 2);
  EXPECT_THAT([&] { io::read_image(write("hole.jpg", std::string(whole).erase(scan + 100, 600))); },
              fails_with("damaged"));
}

TEST_F(ImageFile, TurnsAPhotoUpright) {
  VImage sideways = photo().rot270().copy();
  sideways.set(VIPS_META_ORIENTATION, 6);
  EXPECT_LT(error_of(save(sideways, "a.jpg", "[Q=95]")), 2);
}

TEST_F(ImageFile, RefusesSeveralPages) {
  for (const std::string name : {"pages.tif", "pages.webp"}) {
    EXPECT_THAT([&] { io::read_image(save(photo(), name, "[page-height=20]")); },
                fails_with("multi-page file with 2 pages"));
  }
  save(photo(), "a.png");
  const std::string two_frames("\0\0\0\10acTL\0\0\0\2\0\0\0\0\xf3\x8d\x93\x70", 20);
  EXPECT_THAT([&] { io::read_image(write("animated.png", read("a.png").insert(33, two_frames))); },
              fails_with("multi-page"));
}

TEST_F(ImageFile, RefusesATruncatedOrForeignFile) {
  const Picture noisy = landscape(200, 200, 15);
  for (const std::string name : {"a.png", "a.jpg", "a.tif", "a.webp"}) {
    io::write_picture(path(name), noisy.view());
    const std::string whole = read(name);
    EXPECT_THROW(io::read_image(write(name, whole.substr(0, whole.size() * 3 / 4))), InvalidInput)
        << name;
  }
  EXPECT_THAT([&] { io::read_image(write("a.png", "<svg width='9' height='9'/>")); },
              fails_with("not a JPEG, PNG"));
}

TEST_F(ImageFile, LabelsKeepTheirValuesOrAreRefused) {
  const auto last_label = [&](const std::string& name, Label label) {
    io::write_label_image(path(name), {{.groups = 2, .device = "cpu"}, 1, 2, {1, label}});
    const io::Array read = io::read_image(path(name));
    return detail::element_at(read.dtype(), read.data(), 1);
  };
  EXPECT_EQ(last_label("a.png", 3), 3);
  EXPECT_EQ(last_label("a.PNG", 65535), 65535);
  EXPECT_EQ(last_label("a.tif", 300), 300);
  EXPECT_EQ(last_label("a.tif", 65536), 65536);
  EXPECT_THAT([&] { last_label("a.png", 65536); }, fails_with("up to 65536 do not fit"));
}

}  // namespace
}  // namespace syncline::test
