// The C++ side of python_calls.py, which loads this to time both sides on the same arrays.

#include <chrono>

#include "syncline/syncline.hpp"

namespace {

using namespace syncline;

template <class Call>
double seconds_of(const Call& call) {
  static Context context({.device = "cpu"});
  const auto start = std::chrono::steady_clock::now();
  call(context);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

extern "C" {

SYNCLINE_API double time_group(const float* f, Index rows, Index columns) {
  return seconds_of([&](Context& context) { group(context, matrix_view(f, rows, columns)); });
}

SYNCLINE_API double time_group_features(const float* x, Index rows, Index columns) {
  return seconds_of([&](Context& context) { group(context, feature_view(x, rows, columns)); });
}

SYNCLINE_API double time_group_image(const std::uint8_t* rgb, Index height, Index width) {
  return seconds_of(
      [&](Context& context) { group_image(context, image_view(rgb, height, width, 3)); });
}
}
