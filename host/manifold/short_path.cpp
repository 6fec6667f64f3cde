#include "host/manifold/short_path.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace syncline::detail {
namespace {

constexpr int most_sweeps = 10;

using Path = std::vector<Index>;

/// For each end, the nearest of another piece. End 2p is the front of piece p, and 2p + 1 its back.
std::vector<Index> choose_ends(const Matrix& squares, const std::vector<Path>& pieces) {
  const Index count = 2 * std::ssize(pieces);
  std::vector<Index> ends;
  for (const Path& piece : pieces) ends.insert(ends.end(), {piece.front(), piece.back()});
  std::vector<Index> choices(count);
  for (Index a = 0; a < count; ++a) {
    Index& best = choices[a] = a < 2 ? 2 : 0;
    for (Index b = 0; b < count; ++b) {
      if (b / 2 != a / 2 && squares(ends[a], ends[b]) < squares(ends[a], ends[best])) best = b;
    }
  }
  return choices;
}

/// Joins pieces by their nearest ends, in rounds of those that choose each other.
Path join_greedily(const Matrix& squares) {
  std::vector<Path> pieces(squares.rows);
  for (Index r = 0; r < squares.rows; ++r) pieces[r] = {r};
  while (pieces.size() > 1) {
    const std::vector<Index> choices = choose_ends(squares, pieces);
    std::vector<bool> joined(pieces.size());
    for (Index a = 0; a < std::ssize(choices); ++a) {
      const Index b = choices[a];
      if (choices[b] != a || joined[a / 2] || joined[b / 2]) continue;
      joined[a / 2] = joined[b / 2] = true;
      Path& first = pieces[a / 2];
      Path& second = pieces[b / 2];
      if (a % 2 == 0) std::ranges::reverse(first);
      if (b % 2 == 1) std::ranges::reverse(second);
      first.insert(first.end(), second.begin(), second.end());
      second.clear();
    }
    // Rounding or ties can keep all from choosing each other.
    if (std::erase(pieces, Path()) > 0) continue;
    pieces.front().insert(pieces.front().end(), pieces.back().begin(), pieces.back().end());
    pieces.pop_back();
  }
  return pieces.front();
}

/// Reverses stretches where that shortens it. Returns whether any did.
bool untangle(const Matrix& squares, Path& path) {
  const Index size = std::ssize(path);
  const auto length = [&](Index a, Index b) {
    return a < 0 || b >= size ? 0 : std::sqrt(squares(path[a], path[b]));
  };
  bool changed = false;
  for (Index first = 0; first < size; ++first) {
    for (Index last = first + 1; last < size; ++last) {
      if (length(first - 1, last) + length(first, last + 1) >=
          0.999 * (length(first - 1, first) + length(last, last + 1)))
        continue;
      std::reverse(path.begin() + first, path.begin() + last + 1);
      changed = true;
    }
  }
  return changed;
}

}  // namespace

Matrix rank_on_short_path(const Matrix& squares) {
  Path path = join_greedily(squares);
  int sweeps = 0;
  while (sweeps < most_sweeps && untangle(squares, path)) ++sweeps;
  Matrix ranks{.rows = squares.rows, .columns = 1};
  for (Index k = 0; k < squares.rows; ++k) ranks(path[k], 0) = static_cast<double>(k);
  return ranks;
}

}  // namespace syncline::detail
