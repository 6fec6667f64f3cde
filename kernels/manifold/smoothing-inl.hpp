// The loops of smoothing.hpp, on packs of queries. Each back end includes this after its packs, and
// the CPU once for each instruction set.

#include <array>
#include <numbers>

#include "kernels/manifold/smoothing.hpp"

namespace syncline::detail::SYNCLINE_PACKS {

inline constexpr int tile_size = PointTiles::size;
inline constexpr float beyond_reach = 1e37F;

template <int Count>
using Packs = std::array<Pack, Count>;

template <int Count>
SYNCLINE_PACKED Packs<Count> zeros() {
  Packs<Count> all;
  SYNCLINE_UNROLL
  for (int j = 0; j < Count; ++j) all[j] = splat(0);
  return all;
}

/// Calls `use(j, value)` for `Count` numbers that all queries share.
template <int Count, class Use>
SYNCLINE_PACKED void for_shared(const float* values, const Use& use) {
  SYNCLINE_UNROLL
  for (int first = 0; first < Count; first += 4) {
    const SharedFour four = load_shared(values + first);
    SYNCLINE_UNROLL
    for (int j = 0; j < 4; ++j) use(first + j, splat(four[j]));
  }
}

/// A pack of queries among the sources.
struct Queries {
  const LatentSources& sources;
  PointTiles points;
  Index tile;
  int place;
  bool leaves_out;

  [[nodiscard]] SYNCLINE_PACKED float* own(const PointTiles& table, Index k) const {
    return table.row(tile, k) + place;
  }

  [[nodiscard]] SYNCLINE_PACKED Pack square_to_box(Index box) const {
    const float* ends = sources.boxes + (2 * box * points.width);
    Pack square = splat(0);
    for (Index a = 0; a < points.width; ++a) {
      const Pack x = load(own(points, a));
      const Pack gap = most(most(splat(ends[2 * a]) - x, x - splat(ends[(2 * a) + 1])), splat(0));
      square = multiply_add(gap, gap, square);
    }
    return square;
  }

  /// Calls `use(tile)` for every `step`th tile whose box lies within `reach(box)` of some query.
  template <class Reach, class Use>
  SYNCLINE_PACKED void for_tiles(Index first, Index step, const Reach& reach,
                                 const Use& use) const {
    const Index tiles = sources.x.tiles();
    for (Index g = 0; g < sources.groups(); ++g) {
      if (!any_at_most(square_to_box(tiles + g), reach(tiles + g))) continue;
      const Index end = std::min(tiles, (g + 1) * LatentSources::group);
      for (Index t = (g * LatentSources::group) + first; t < end; t += step) {
        if (any_at_most(square_to_box(t), reach(t))) use(t);
      }
    }
  }

  /// To some sources of a tile.
  template <int Count>
  [[nodiscard]] SYNCLINE_PACKED Packs<Count> squares(Index other, int first) const {
    Packs<Count> all = zeros<Count>();
    for (Index a = 0; a < points.width; ++a) {
      const Pack x = load(own(points, a));
      for_shared<Count>(sources.x.row(other, a) + first, [&](int j, Pack source) SYNCLINE_ON_PACKS {
        all[j] = multiply_add(source - x, source - x, all[j]);
      });
    }
    const Index real = sources.x.points - (other * tile_size);
    const bool has_self = leaves_out && other == tile;
    if (!has_self && real >= tile_size) return all;
    SYNCLINE_UNROLL
    for (int j = 0; j < Count; ++j) {
      const Pack far = splat(beyond_reach);
      if (has_self)
        all[j] = if_equal(count_from(place), splat(static_cast<float>(first + j)), far, all[j]);
      if (first + j >= real) all[j] = far;
    }
    return all;
  }

  [[nodiscard]] SYNCLINE_PACKED Pack find_reach() const {
    const WeightRule rule = sources.rule;
    const Pack near = splat(rule.near());
    Pack nearest = splat(beyond_reach);
    const auto look_at = [&](Index other) SYNCLINE_ON_PACKS {
      const Packs<tile_size> all = squares<tile_size>(other, 0);
      SYNCLINE_UNROLL
      for (int j = 0; j < tile_size; ++j) nearest = least(nearest, all[j]);
    };
    if (leaves_out) look_at(tile);
    // First nearby, where most find one. Those need no nearer one.
    for (const float limit : {rule.near(), beyond_reach}) {
      const auto reach = [&](Index) SYNCLINE_ON_PACKS {
        return if_less(nearest, near, splat(-1), least(nearest, splat(limit)));
      };
      for_tiles(0, 1, reach, look_at);
    }
    const Pack usual = splat(rule.usual_reach());
    const Pack widened = rule.is_quartic ? nearest * splat(1.00002F) : nearest + usual;
    return if_less(nearest, near, usual, widened);
  }
};

/// Up to a factor for each query. The slope is -2 times the derivative by the square.
template <bool Slope>
SYNCLINE_PACKED Pack weigh(WeightRule rule, Pack reach, Pack square) {
  if (rule.is_quartic) {
    const Pack inside = most(reach - square, splat(0));
    return Slope ? inside * splat(4) : inside * inside;
  }
  return power_of_two(((reach - splat(rule.usual_reach())) - square) *
                      splat(std::numbers::log2e_v<float> / 2));
}

SYNCLINE_PACKED inline void add_to(float* target, Pack values) {
  store(load(target) + values, target);
}

SYNCLINE_PACKED inline void add_tile(const Queries& queries, Index other,
                                     const Packs<tile_size>& weights, const PointTiles& sums) {
  const PointTiles& y = queries.sources.y;
  for (Index k = 0; k < y.width; k += 4) {
    Packs<4> parts = zeros<4>();
    SYNCLINE_UNROLL
    for (int first = 0; first < tile_size; first += 4) {
      const float* values = y.row(other, k) + first;
      const std::array<SharedFour, 4> rows{load_shared(values), load_shared(values + tile_size),
                                           load_shared(values + (Index{2} * tile_size)),
                                           load_shared(values + (Index{3} * tile_size))};
      SYNCLINE_UNROLL
      for (int j = 0; j < 4; ++j) {
        SYNCLINE_UNROLL
        for (int c = 0; c < 4; ++c)
          parts[c] = multiply_add(weights[first + j], splat(rows[c][j]), parts[c]);
      }
    }
    SYNCLINE_UNROLL
    for (int c = 0; c < 4; ++c) add_to(queries.own(sums, k + c), parts[c]);
  }
  Packs<4> parts = zeros<4>();
  SYNCLINE_UNROLL
  for (int j = 0; j < tile_size; ++j) parts[j % 4] = parts[j % 4] + weights[j];
  add_to(queries.own(sums, y.width), (parts[0] + parts[1]) + (parts[2] + parts[3]));
}

SYNCLINE_PACKED inline void work(const SmoothData& kernel, Index job, int place) {
  const LatentSources& sources = kernel.sources;
  const Index layer = job / kernel.queries.tiles();
  const Index axis = (layer / sources.segments) - 1;
  const Queries queries{.sources = sources,
                        .points = kernel.queries,
                        .tile = job % kernel.queries.tiles(),
                        .place = place,
                        .leaves_out = kernel.leaves_out};
  const Pack reach = queries.find_reach();
  if (layer == 0) store(reach, kernel.reaches + (queries.tile * tile_size) + place);
  const PointTiles sums = kernel.sums.layer(layer);
  for (Index k = 0; k < sums.width; ++k) store(splat(0), queries.own(sums, k));

  const auto add = [&](Index other) SYNCLINE_ON_PACKS {
    Packs<tile_size> weights = queries.squares<tile_size>(other, 0);
    if (axis < 0) {
      SYNCLINE_UNROLL
      for (int j = 0; j < tile_size; ++j)
        weights[j] = weigh<false>(sources.rule, reach, weights[j]);
    } else {
      const Pack x = load(queries.own(queries.points, axis));
      for_shared<tile_size>(sources.x.row(other, axis), [&](int j, Pack source) SYNCLINE_ON_PACKS {
        weights[j] = weigh<true>(sources.rule, reach, weights[j]) * (source - x);
      });
    }
    add_tile(queries, other, weights, sums);
  };
  queries.for_tiles(
      layer % sources.segments, sources.segments, [&](Index) SYNCLINE_ON_PACKS { return reach; },
      add);
}

/// How much the errors at both ends of four pairs gain from the pairs' weights.
SYNCLINE_PACKED inline Packs<4> tensions(const SumForces& kernel, const Queries& queries,
                                         Pack reach, Index other, int first) {
  const PointTiles& y = kernel.sources.y;
  const auto dots = [&](const PointTiles& own, const PointTiles& others) SYNCLINE_ON_PACKS {
    Packs<4> sums = zeros<4>();
    for (Index k = 0; k < y.width; ++k) {
      const Pack value = load(queries.own(own, k));
      for_shared<4>(others.row(other, k) + first, [&](int j, Pack source) SYNCLINE_ON_PACKS {
        sums[j] = multiply_add(value, source, sums[j]);
      });
    }
    // A copy, or GCC would store the sums after each term.
    return Packs<4>{sums[0], sums[1], sums[2], sums[3]};
  };
  Packs<4> here = dots(kernel.pulls, y);
  const Packs<4> there = dots(y, kernel.pulls);
  const Packs<4> squares = queries.squares<4>(other, first);
  const Pack offset = load(queries.own(kernel.pulls, y.width));
  const SharedFour reaches = load_shared(kernel.reaches + (other * tile_size) + first);
  const WeightRule rule = kernel.sources.rule;
  for_shared<4>(kernel.pulls.row(other, y.width) + first, [&](int j,
                                                              Pack source) SYNCLINE_ON_PACKS {
    here[j] = multiply_add(weigh<true>(rule, reach, squares[j]), here[j] - offset,
                           weigh<true>(rule, splat(reaches[j]), squares[j]) * (there[j] - source));
  });
  return here;
}

SYNCLINE_PACKED inline void work(const SumForces& kernel, Index job, int place) {
  const LatentSources& sources = kernel.sources;
  const Index segment = job / sources.x.tiles();
  const Queries queries{.sources = sources,
                        .points = sources.x,
                        .tile = job % sources.x.tiles(),
                        .place = place,
                        .leaves_out = true};
  const Pack reach = load(kernel.reaches + (queries.tile * tile_size) + place);
  const PointTiles forces = kernel.forces.layer(segment);
  for (Index a = 0; a < forces.width; ++a) store(splat(0), queries.own(forces, a));

  const auto add = [&](Index other) SYNCLINE_ON_PACKS {
    Packs<tile_size> all;
    SYNCLINE_UNROLL
    for (int first = 0; first < tile_size; first += 4) {
      const Packs<4> four = tensions(kernel, queries, reach, other, first);
      SYNCLINE_UNROLL
      for (int j = 0; j < 4; ++j) all[first + j] = four[j];
    }
    for (Index a = 0; a < forces.width; ++a) {
      const Pack x = load(queries.own(sources.x, a));
      Packs<4> parts = zeros<4>();
      for_shared<tile_size>(sources.x.row(other, a), [&](int j, Pack source) SYNCLINE_ON_PACKS {
        parts[j % 4] = multiply_add(all[j], source - x, parts[j % 4]);
      });
      add_to(queries.own(forces, a), (parts[0] + parts[1]) + (parts[2] + parts[3]));
    }
  };
  queries.for_tiles(
      segment, sources.segments,
      [&](Index box) SYNCLINE_ON_PACKS { return most(reach, splat(kernel.bounds[box])); }, add);
}

SYNCLINE_PACKED inline void work(const MatchRows& kernel, Index tile, int place) {
  Pack best = splat(beyond_reach);
  Pack best_tile = splat(0);
  Pack best_place = splat(0);
  for (Index other = 0; other < kernel.candidates.tiles(); ++other) {
    for (int first = 0; first < tile_size; first += 4) {
      Packs<4> squares = zeros<4>();
      for (Index k = 0; k < kernel.queries.width; ++k) {
        const Pack value = load(kernel.queries.row(tile, k) + place);
        const Pack weight = load(kernel.weights.row(tile, k) + place);
        for_shared<4>(
            kernel.candidates.row(other, k) + first, [&](int j, Pack candidate) SYNCLINE_ON_PACKS {
              squares[j] =
                  multiply_add(weight * (candidate - value), candidate - value, squares[j]);
            });
      }
      SYNCLINE_UNROLL
      for (int j = 0; j < 4; ++j) {
        best_tile = if_less(squares[j], best, splat(static_cast<float>(other)), best_tile);
        best_place = if_less(squares[j], best, splat(static_cast<float>(first + j)), best_place);
        best = least(squares[j], best);
      }
    }
  }
  store(best_tile, kernel.matches.row(tile, 0) + place);
  store(best_place, kernel.matches.row(tile, 1) + place);
}

}  // namespace syncline::detail::SYNCLINE_PACKS
