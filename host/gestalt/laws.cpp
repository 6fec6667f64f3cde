// Making laws and combining them. A law is kept as a sum of products.

#include <Eigen/LU>
#include <cmath>
#include <limits>
#include <utility>

#include "host/core/check.hpp"
#include "host/core/source.hpp"
#include "host/gestalt/cholesky_2x2.hpp"
#include "host/gestalt/edges.hpp"
#include "host/gestalt/law_factor.hpp"
#include "host/gestalt/loops.hpp"
#include "host/grouping/sparse/input.hpp"
#include "syncline/contours.hpp"
#include "syncline/gestalt.hpp"

namespace syncline::gestalt {
namespace {

using namespace detail;

constexpr std::size_t max_terms = 1024;
constexpr double proximity_reach = 3;

void require_positive(double value, std::string_view name) {
  require(value >= 1e-30 && value <= 1e30, "the {} is {}; it must be positive and finite", name,
          value);
}

void require_few_terms(std::size_t count) {
  require(count <= max_terms, "multiplied out, the law has {} terms; the limit is {}", count,
          max_terms);
}

Law law_of(LawFactor factor) {
  return Law(
      {{.coefficient = 1, .factors = {std::make_shared<const LawFactor>(std::move(factor))}}});
}

Law nearness(Points points, double scale, double reach) {
  require_positive(scale, "scale");
  for (double& coordinate : points.coordinates) coordinate /= scale;
  const Index size = points.size();
  return law_of({.size = size, .rule = Nearness{.points = std::move(points), .reach = reach}});
}

bool is_closed(std::span<const Edgel> contour) {
  const Points points = positions_of(contour);
  const auto places = Eigen::Matrix2Xd::Map(points.coordinates.data(), 2, points.size());
  Eigen::Matrix2Xd round = places.colwise() - places.rowwise().mean();
  const Eigen::Matrix2d scatter = round.lazyProduct(round.transpose());
  // The noise of a straight line would surround its middle too.
  if (!(scatter.determinant() > 0.003 * scatter.trace() * scatter.trace())) return false;
  round = factorize_cholesky(scatter).inverse().eval().lazyProduct(round).eval();
  std::vector<double> directions;
  directions.reserve(contour.size());
  for (const auto& place : round.colwise()) directions.push_back(std::atan2(place.y(), place.x()));
  return surround(std::move(directions));
}

}  // namespace

Law::Law(double constant) : terms_{{.coefficient = constant, .factors = {}}} {}

Law::Law(std::vector<LawTerm> terms) : terms_(std::move(terms)) {}

Law operator+(const Law& a, const Law& b) {
  require_few_terms(a.terms().size() + b.terms().size());
  std::vector<LawTerm> terms = a.terms();
  terms.insert(terms.end(), b.terms().begin(), b.terms().end());
  return Law(std::move(terms));
}

Law operator*(const Law& a, const Law& b) {
  require_few_terms(a.terms().size() * b.terms().size());
  std::vector<LawTerm> terms;
  for (const LawTerm& left : a.terms()) {
    for (const LawTerm& right : b.terms()) {
      LawTerm& product = terms.emplace_back(left);
      product.coefficient *= right.coefficient;
      product.factors.insert(product.factors.end(), right.factors.begin(), right.factors.end());
    }
  }
  return Law(std::move(terms));
}

Law proximity(const MatrixView& positions, double scale) {
  return nearness(read_points(positions, "positions"), scale, proximity_reach);
}

Law similarity(const MatrixView& attributes, double scale) {
  return nearness(read_points(attributes, "attributes"), scale,
                  std::numeric_limits<double>::infinity());
}

Law continuation(const EdgeView& edges, double tolerance, double bend) {
  require_positive(tolerance, "tolerance");
  require_positive(bend, "bend");
  return law_of({.size = edges.elements.rows,
                 .rule = Continuation{.edgels = read_edges(edges),
                                      .tolerance = static_cast<float>(tolerance),
                                      .bend = static_cast<float>(bend)}});
}

Law closure(Context& context, const EdgeView& edges, const ProgressCallback& progress) {
  const std::vector<Edgel> edgels = read_edges({HostCopies(context.backends())(edges.elements)});
  const Grouping found = group(context, edges, {.progress = progress});
  std::vector<std::vector<Edgel>> contours(found.groups);
  for (std::size_t r = 0; r < edgels.size(); ++r) {
    if (found.labels[r] != ground_label) contours[found.labels[r]].push_back(edgels[r]);
  }
  std::vector<bool> closed;
  closed.reserve(contours.size());
  for (const std::vector<Edgel>& contour : contours) closed.push_back(is_closed(contour));

  // On a line where each closed contour is one point, and all other elements lie apart.
  Points places;
  for (Index r = 0; r < std::ssize(edgels); ++r) {
    const Label label = found.labels[r];
    places.coordinates.push_back(
        static_cast<double>(label != ground_label && closed[label] ? label : -1 - r));
  }
  return nearness(std::move(places), 1, 0.5);
}

Law custom(Index count, std::function<double(Index, Index)> function) {
  require(count > 0 && count <= max_sparse_features, "count is {}; use 1 to {}", count,
          max_sparse_features);
  require(function != nullptr, "the function is empty");
  return law_of({.size = count, .rule = std::move(function)});
}

}  // namespace syncline::gestalt
