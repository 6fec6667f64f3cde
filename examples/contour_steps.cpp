// Lets the oscillators sort two crossing circles out of clutter, and draws their steps.
//
//     contour_steps > steps.svg

#include <cmath>
#include <iostream>
#include <numbers>
#include <random>
#include <syncline/syncline.hpp>
#include <vector>

namespace {

constexpr double side = 240;
constexpr double pi = std::numbers::pi;

/// Rows of x, y and the angle.
std::vector<double> make_elements() {
  std::vector<double> rows;
  for (const double centre : {95, 145}) {
    for (int i = 0; i < 44; ++i) {
      const double t = 2 * pi * i / 44;
      rows.insert(rows.end(),
                  {centre + (75 * std::cos(t)), centre + (75 * std::sin(t)), t + (pi / 2)});
    }
  }
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same picture each time.
  std::uniform_real_distribution<double> uniform(0.02, 0.98);
  for (int i = 0; i < 200; ++i)
    rows.insert(rows.end(), {side * uniform(random), side * uniform(random), pi * uniform(random)});
  return rows;
}

/// A colour for each label, and grey for the ground.
void draw_panel(int panel, const std::string& title, const std::vector<double>& rows,
                const std::vector<syncline::Label>& labels) {
  std::cout << "<g transform='translate(" << panel * (side + 10) << ",0)' stroke-width='2.5'>\n"
            << "<text x='4' y='258' font-family='sans-serif' font-size='14'>" << title
            << "</text>\n";
  for (std::size_t r = 0; r < labels.size(); ++r) {
    const double dx = 8 * std::cos(rows[(3 * r) + 2]);
    const double dy = 8 * std::sin(rows[(3 * r) + 2]);
    std::cout << "<path d='M" << rows[3 * r] - (dx / 2) << ' ' << rows[(3 * r) + 1] - (dy / 2)
              << 'l' << dx << ' ' << dy << "' stroke='hsl(" << (210 + (137 * labels[r])) % 360
              << (labels[r] == syncline::ground_label ? ",0%,85%" : ",80%,45%") << ")'/>\n";
  }
  std::cout << "</g>\n";
}

}  // namespace

int main() try {
  const std::vector<double> rows = make_elements();
  syncline::Context context;
  const syncline::SparseMatrix f = syncline::contour_interaction(
      context, syncline::edge_view(rows.data(), std::ssize(rows) / 3));
  syncline::KuramotoNetwork network(context, f.view(), {.ground = syncline::contour_ground});

  std::cout << "<svg xmlns='http://www.w3.org/2000/svg' width='990' height='265'>\n"
            << "<rect width='100%' height='100%' fill='white'/>\n";
  int panel = 0;
  for (int step = 0; step <= 12; ++step) {
    if (step == 0 || step == 3 || step == 12)
      draw_panel(panel++, "Step " + std::to_string(step), rows, network.labels());
    network.step();
  }
  const syncline::Grouping result = network.run();
  draw_panel(panel, "Finished: " + std::to_string(result.groups) + " contours", rows,
             result.labels);
  std::cout << "</svg>\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
