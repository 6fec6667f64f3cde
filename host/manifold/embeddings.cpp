#include "host/manifold/embeddings.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>

#include "host/manifold/rows.hpp"
#include "kernels/algebra/cpu/blas.hpp"

namespace syncline::detail {
namespace {

constexpr Index most_landmarks = 48;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double least_eigenvalue = 1e-10;  // Of the largest.

OwnedBlock centred(const Algebra& algebra, const Matrix& rows) {
  OwnedBlock block = algebra.upload(rows);
  Moments().absorb(algebra, block);
  return block;
}

Matrix products_of(const Algebra& algebra, const Block& rows) {
  return algebra.download(algebra.product(rows, rows.transposed()));
}

/// The leading eigenvectors as columns, each times its eigenvalue to this power.
Matrix scaled_eigenvectors(Matrix symmetric, Index count, double power) {
  Matrix columns{.rows = symmetric.rows, .columns = count};
  const Index found = std::min(count, symmetric.rows);
  const LeadingEigenpairs pairs = find_leading_eigenpairs(std::move(symmetric), found);
  for (Index k = 0; k < found && pairs.values[k] > least_eigenvalue * std::fabs(pairs.values[0]);
       ++k) {
    for (Index r = 0; r < columns.rows; ++r)
      columns(r, k) = pairs.vectors(k, r) * std::pow(pairs.values[k], power);
  }
  return columns;
}

using Links = std::vector<std::vector<std::pair<Index, double>>>;

void link(Links& links, const Matrix& squares, Index a, Index b) {
  links[a].emplace_back(b, std::sqrt(squares(a, b)));
  links[b].emplace_back(a, std::sqrt(squares(a, b)));
}

/// By Prim's algorithm.
void link_shortest_tree(Links& links, const Matrix& squares) {
  std::vector<Index> outside = count_to(squares.rows);
  std::vector<std::pair<double, Index>> nearest(squares.rows, {infinity, 0});
  for (auto next = outside.begin(); outside.size() > 1;) {
    const Index joined = *next;
    *next = outside.back();
    outside.pop_back();
    for (const Index r : outside) nearest[r] = std::min(nearest[r], {squares(joined, r), joined});
    next = std::ranges::min_element(outside, {}, [&](Index r) { return nearest[r].first; });
    link(links, squares, *next, nearest[*next].second);
  }
}

Links link_neighbours(const Matrix& squares, Index neighbours) {
  const std::vector<double> reach = nth_nearest(squares, neighbours);
  Links links(squares.rows);
  for (Index a = 0; a < squares.rows; ++a) {
    for (Index b = 0; b < a && std::ssize(links[a]) < neighbours; ++b) {
      if (squares(a, b) <= std::min(reach[a], reach[b])) link(links, squares, a, b);
    }
  }
  link_shortest_tree(links, squares);
  return links;
}

/// By Dijkstra's algorithm.
std::vector<double> distances_from(const Links& links, Index source) {
  using Entry = std::pair<double, Index>;
  std::vector<double> distances(links.size(), infinity);
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  for (queue.emplace(distances[source] = 0, source); !queue.empty();) {
    const auto [distance, node] = queue.top();
    queue.pop();
    if (distance > distances[node]) continue;
    for (const auto& [other, length] : links[node]) {
      if (distance + length < distances[other])
        queue.emplace(distances[other] = distance + length, other);
    }
  }
  return distances;
}

}  // namespace

Matrix principal_components(const Algebra& algebra, const Matrix& rows, Index count) {
  const OwnedBlock block = centred(algebra, rows);
  if (rows.rows < rows.columns) return scaled_eigenvectors(products_of(algebra, block), count, 0.5);
  const Matrix axes = scaled_eigenvectors(products_of(algebra, block.transposed()), count, 0);
  return algebra.download(algebra.product(block, algebra.upload(axes)));
}

Matrix squared_distances(const Algebra& algebra, const Matrix& rows) {
  Matrix squares = products_of(algebra, centred(algebra, rows));
  std::vector<double> norms(rows.rows);
  for (Index r = 0; r < rows.rows; ++r) norms[r] = squares(r, r);
  for (Index a = 0; a < rows.rows; ++a) {
    for (Index b = 0; b < rows.rows; ++b)
      squares(a, b) = std::max(0.0, norms[a] + norms[b] - (2 * squares(a, b)));
  }
  return squares;
}

std::vector<double> nth_nearest(const Matrix& squares, Index n) {
  std::vector<double> found(squares.rows);
  std::vector<double> nearest(std::min(n + 1, squares.columns));
  for (Index r = 0; r < squares.rows; ++r) {
    std::ranges::partial_sort_copy(
        std::span(squares.values).subspan(r * squares.columns, squares.columns), nearest);
    found[r] = nearest.back();
  }
  return found;
}

Matrix isomap(const Algebra& algebra, const Matrix& squares, Index neighbours, Index count) {
  const Links links = link_neighbours(squares, neighbours);
  const Index size = std::min(most_landmarks, squares.rows);
  // Each landmark is the point farthest from those before.
  std::vector<Index> landmarks;
  std::vector<double> gaps(squares.rows, infinity);
  Matrix halves{.rows = squares.rows, .columns = size};
  for (Index l = 0; l < size; ++l) {
    landmarks.push_back(std::ranges::max_element(gaps) - gaps.begin());
    const std::vector<double> distances = distances_from(links, landmarks.back());
    for (Index r = 0; r < squares.rows; ++r) {
      gaps[r] = std::min(gaps[r], distances[r]);
      halves(r, l) = -0.5 * distances[r] * distances[r];
    }
  }
  const OwnedBlock among = centred(algebra, select_rows(halves, landmarks));
  const Matrix products = algebra.download(centred(algebra, algebra.download(among.transposed())));
  return algebra.download(algebra.product(
      centred(algebra, halves), algebra.upload(scaled_eigenvectors(products, count, -0.5))));
}

}  // namespace syncline::detail
