#pragma once

// What the fragments of C++ in the docs take for granted.

#include <cstdint>
#include <syncline/syncline.hpp>
#include <utility>
#include <vector>

#include "kernels/portable.hpp"
#include "tests/support/curves.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/pictures.hpp"
#include "tests/support/vectors.hpp"

namespace syncline::test {

/// Each fragment is the body of a method of a class that derives from this.
struct Given {
  Context context;
  Index n = 40;
  Index m = n;
  Index d = 8;
  std::vector<Label> y = shuffled_groups(4, 10, 1);

  Square<> matrix = planted_matrix(y, 0, 1);
  std::vector<float> f = matrix.entries;
  MatrixView view = matrix.view();
  MatrixView f0 = view;
  MatrixView f1 = view;
  std::vector<Index> offsets = compress(matrix).offsets;
  std::vector<std::int32_t> columns = compress(matrix).columns;
  std::vector<float> values = compress(matrix).values;

  std::vector<float> x = planted_vectors(y, d, 0.1F).elements;
  std::vector<float> z = x;
  MatrixView positions = matrix_view(x.data(), n, d);
  MatrixView colours = positions;
  MatrixView inputs = positions;
  MatrixView queries = positions;
  MatrixView targets = matrix_view(y.data(), n, 1);
  std::vector<double> rows = crossing_circles(1).rows;

  Index height = 48;
  Index width = 64;
  Picture picture = landscape(height, width, 5);
  const std::uint8_t* rgb = picture.rgb.data();
  const std::uint8_t* pixels = rgb;
  ImageView frame = picture.view();
  ImageView other = frame;
  ImageGrouping previous = group_image(context, frame);
  std::vector<std::pair<ImageView, std::vector<Label>>> examples{{frame, picture.truth}};
};

}  // namespace syncline::test
