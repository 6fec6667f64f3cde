#include "host/grouping/spectrum.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>
#include <span>

namespace syncline::detail {
namespace {

constexpr Index min_steps = 6;
constexpr Index max_steps = 24;
constexpr double settled_change = 0.01;

Eigen::VectorXd multiply(const Interaction& f, const Eigen::VectorXd& vector) {
  const Eigen::VectorXf rounded = vector.cast<float>();
  const Buffer<float> input(f.backend(), std::span(rounded.data(), rounded.size()));
  const Buffer<float> output(f.backend(), f.size());
  f.field({.data = input.data(), .stride = f.size()}, 1)
      ->compute({.end = f.size()}, {.data = output.data(), .stride = f.size()}, true);
  return Eigen::VectorXf::Map(output.download().data(), f.size()).cast<double>();
}

}  // namespace

Spectrum estimate_spectrum(const Interaction& f) {
  Eigen::VectorXd current(f.size());
  for (Index r = 0; r < f.size(); ++r) current[r] = RandomStream{}.at(r).uniform() - 0.5;
  current.normalize();
  Eigen::VectorXd previous = Eigen::VectorXd::Zero(f.size());
  Eigen::VectorXd diagonal(max_steps);
  Eigen::VectorXd beside(max_steps);
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;

  Spectrum ends;
  for (Index step = 0; step < max_steps; ++step) {
    Eigen::VectorXd next = multiply(f, current);
    const double reach = next.norm();
    diagonal[step] = next.dot(current);
    next -= (diagonal[step] * current) + ((step > 0 ? beside[step - 1] : 0) * previous);
    beside[step] = next.norm();

    // The solver's test for a negligible entry is not scale-free.
    const double unit = reach > 0 ? reach : 1;
    solver.computeFromTridiagonal(diagonal.head(step + 1) / unit, beside.head(step) / unit,
                                  Eigen::EigenvaluesOnly);
    const double before = ends.highest;
    ends = {.lowest = unit * solver.eigenvalues()[0], .highest = unit * solver.eigenvalues()[step]};
    const bool settled = step + 1 >= min_steps && ends.highest - before <= settled_change * before;
    const bool exhausted = beside[step] <= 1e-6 * reach;
    if (settled || exhausted) break;
    previous = current;
    current = next / beside[step];
  }
  return ends;
}

}  // namespace syncline::detail
