#pragma once

#include "host/io/array.hpp"
#include "host/io/files.hpp"
#include "syncline/image.hpp"

namespace syncline::io {

/// Reads a single-page JPEG, PNG, TIFF or WebP file as height x width x channels: upright, grey or
/// RGB, with any alpha, in the file's own type of sample.
Array read_image(const Path& path);

/// The images in a folder, in order. Throws if there are none.
std::vector<Path> list_images(const Path& folder);

/// Reads an image or a .npy file of labels. In a colour image each colour is a label, and black is
/// 0.
ImageGrouping read_label_image(const Path& path);

/// Throws unless `write_label_image` knows the path's extension.
void require_label_image_format(const Path& path);

/// Writes a 16-bit .png file, a .tif file of 16 bits or else 32, or a .npy file.
void write_label_image(const Path& path, const ImageGrouping& grouping);

/// Throws unless `write_picture` knows the path's extension.
void require_picture_format(const Path& path);

/// Writes an 8-bit image as .png, .jpg, .tif or .webp.
void write_picture(const Path& path, const ImageView& picture);

}  // namespace syncline::io
