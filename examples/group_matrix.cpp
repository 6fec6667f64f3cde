// Groups points on a line: near ones attract each other and far ones repel.

#include <cmath>
#include <iostream>
#include <syncline/syncline.hpp>
#include <vector>

int main() try {
  const std::vector<float> points{0.1F, 5.0F, 0.3F, 9.1F, 5.2F, 0.2F, 8.9F};
  std::vector<float> f;
  for (const float a : points) {
    for (const float b : points) f.push_back(1 - std::fabs(a - b));
  }

  syncline::Context context;
  const syncline::Index n = std::ssize(points);
  const syncline::Grouping result = syncline::group(context, syncline::matrix_view(f.data(), n, n));

  std::cout << result.groups << " groups:";
  for (const syncline::Label label : result.labels) std::cout << ' ' << label;
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
