// Draws a pack of candidates. Include it after a definition of packs, once for each.

#include "kernels/motion/rollouts.hpp"

namespace syncline::detail::SYNCLINE_PACKS {

using FourPacks = std::array<Pack, 4>;

/// For the indices from `first` on, by the method of Box and Muller.
SYNCLINE_PACKED inline FourPacks draw_normals(const RandomStream& random, Index first) {
  std::array<std::array<float, pack_width>, 4> uniform;  // Zeroing it would take a tenth more.
  for (int lane = 0; lane < pack_width; ++lane) {
    const std::array<float, 4> four = random.four_uniforms(first + lane);
    SYNCLINE_UNROLL
    for (int i = 0; i < 4; ++i) uniform[i][lane] = four[i];
  }
  FourPacks normals{};
  SYNCLINE_UNROLL
  for (int i = 0; i < 4; i += 2) {
    const Pack radius = square_root(most(splat(-2) * logarithm(load(uniform[i].data())), splat(0)));
    const Pack turn = load(uniform[i + 1].data()) - splat(0.5F);
    const SineAndCosine way = sine_and_cosine(turn * splat(2 * std::numbers::pi_v<float>));
    normals[i] = radius * way.sine;
    normals[i + 1] = radius * way.cosine;
  }
  return normals;
}

/// One joint's parameters of a pack of rollouts. They go by fours, so that loads overlap.
class CandidateRows {
 public:
  SYNCLINE_PACKED CandidateRows(const Rollouts& batch, int joint, Index first)
      : pitch_(batch.pitch),
        start_((Index{joint} * batch.parameters * batch.pitch) + first),
        values_(batch.candidates + start_) {}

  [[nodiscard]] SYNCLINE_PACKED Index index(int parameter) const {
    return start_ + (parameter * pitch_);
  }
  [[nodiscard]] SYNCLINE_PACKED FourPacks read(int parameter) const {
    const float* const first = values_ + (parameter * pitch_);
    return {load(first), load(first + pitch_), load(first + (2 * pitch_)),
            load(first + (3 * pitch_))};
  }
  SYNCLINE_PACKED void write(int parameter, const FourPacks& four) const {
    SYNCLINE_UNROLL
    for (int i = 0; i < 4; ++i) store(four[i], values_ + ((parameter + i) * pitch_));
  }

 private:
  Index pitch_;
  Index start_;
  float* values_;
};

/// Four rows of a lower triangle, from `row` on, times the noise.
SYNCLINE_PACKED inline FourPacks correlate(const CandidateRows& rows, const float* factor, int size,
                                           int row) {
  FourPacks sums{};
  for (int column = 0; column <= row; column += 4) {
    const FourPacks noise = rows.read(column);
    SYNCLINE_UNROLL
    for (int c = 0; c < 4; ++c) {
      const SharedFour entries = load_shared(factor + (Index{column + c} * size) + row);
      SYNCLINE_UNROLL
      for (int i = 0; i < 4; ++i) sums[i] = multiply_add(splat(entries[i]), noise[c], sums[i]);
    }
  }
  return sums;
}

SYNCLINE_PACKED inline void draw_candidates(const Rollouts& batch, const PolicyNoise& noise,
                                            int joint, Index first) {
  const CandidateRows rows(batch, joint, first);
  const int size = batch.parameters;
  const auto shape_of = [&](int p) SYNCLINE_ON_PACKS {
    return load_shared(reinterpret_cast<const float*>(noise.shapes + p));
  };
  const bool is_correlated = noise.factors != nullptr;
  for (int p = 0; is_correlated && p < size; p += 4)
    rows.write(p, draw_normals(noise.random, rows.index(p)));

  Pack end_position = splat(0);
  Pack end_velocity = splat(0);
  // Backwards, so that the triangle can work in place.
  for (int p = size - 4; p >= 0; p -= 4) {
    const FourPacks four =
        is_correlated ? correlate(rows, noise.factors + (Index{joint} * size * size), size, p)
                      : draw_normals(noise.random, rows.index(p));
    rows.write(p, four);
    SYNCLINE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const SharedFour shape = shape_of(p + i);
      end_position = multiply_add(splat(-shape[1]), four[i], end_position);
      end_velocity = multiply_add(splat(-shape[2]), four[i], end_velocity);
    }
  }

  const Pack deviation = if_equal(count_from(static_cast<int>(first)), splat(0), splat(0),
                                  splat(noise.scale * noise.deviations[joint]));
  for (int p = 0; p < size; p += 4) {
    FourPacks four = rows.read(p);
    const SharedFour mean = load_shared(noise.mean + (Index{joint} * size) + p);
    SYNCLINE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const SharedFour shape = shape_of(p + i);
      const Pack kept =
          multiply_add(splat(shape[2]), end_velocity,
                       multiply_add(splat(shape[1]), end_position, splat(shape[0]) * four[i]));
      four[i] = multiply_add(deviation, kept, splat(mean[i]));
    }
    rows.write(p, four);
  }
}

}  // namespace syncline::detail::SYNCLINE_PACKS
