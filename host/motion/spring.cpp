#include "host/motion/spring.hpp"

#include "host/algebra/table.hpp"
#include "host/core/check.hpp"
#include "kernels/cpu/subnormals.hpp"

namespace syncline::detail {

void Spring::check() const {
  require(bases >= 4 && bases <= 1000, "there are {} bases; use 4 to 1,000", bases);
  require(stiffness >= 10 && stiffness <= 1e6, "the stiffness is {}; use 10 to 1,000,000",
          stiffness);
}

Matrix spring_responses(const Spring& spring) {
  const FlushSubnormals flushing;
  const Index columns = spring.bases + 2;
  const int steps = 2 * spring.cells();
  const double damping = spring.damping();
  int step = 0;
  const auto accelerate = [&](double share, const double* x, const double* v, double* a) {
#pragma omp simd
    for (Index c = 0; c < columns; ++c) a[c] = -(spring.stiffness * x[c]) - (damping * v[c]);
    const ActiveBases active = spring.active((step + share) / steps);
    for (int i = 0; i < 4; ++i)
      a[spring.wrapped(active.first + i)] += spring.stiffness * active.values[i];
  };

  RungeKutta state(columns);
  state.x[spring.bases] = 1;
  state.v[spring.bases + 1] = 1;
  accelerate(0, state.x.data(), state.v.data(), state.a.data());
  Matrix responses = make_matrix(steps + 2, columns);
  for (;; ++step) {
    if (step % 2 == 0) {
      std::ranges::copy(state.x, &responses(step, 0));
      std::ranges::copy(state.v, &responses(step + 1, 0));
    }
    if (step == steps) return responses;
    state.step(1.0 / steps, accelerate);
  }
}

}  // namespace syncline::detail
