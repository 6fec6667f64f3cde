#pragma once

// Helpers for libvips' C API. The libvips that the wheel bundles has no C++ API.

#include <vips/vips.h>

#include <memory>
#include <stdexcept>
#include <string_view>

#include "syncline/array.hpp"

namespace syncline::io {

/// A failed libvips call. `what()` is libvips' error buffer, with one message per line.
class CodecError : public std::runtime_error {
 public:
  CodecError() : std::runtime_error(vips_error_buffer()) {}
};

struct ImageDeleter {
  void operator()(VipsImage* image) const noexcept { g_object_unref(image); }
};
using ImageHandle = std::unique_ptr<VipsImage, ImageDeleter>;

/// Initializes libvips, once per process.
void start_vips();

/// Throws `CodecError` if `status` is not 0.
void check_vips_status(int status);

/// Takes ownership of `image`. Throws `CodecError` if it is null.
ImageHandle adopt_image(VipsImage* image);

/// Calls a libvips operation of the form `operation(input, &output, arguments..., NULL)`.
template <class Operation, class... Arguments>
ImageHandle apply_operation(Operation operation, const ImageHandle& input, Arguments... arguments) {
  VipsImage* output = nullptr;
  check_vips_status(operation(input.get(), &output, arguments..., nullptr));
  return ImageHandle(output);
}

/// Throws `InvalidInput` with `context` and the first message of `error`.
[[noreturn]] void reject_for_vips(std::string_view context, const CodecError& error);

/// Throws `InvalidInput` if `format` has no `DType`.
DType get_dtype(VipsBandFormat format);

/// A libvips image that refers to the memory of `image`.
ImageHandle wrap_image(const ImageView& image);

}  // namespace syncline::io
