#include "host/manifold/data_frame.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/core/quantile.hpp"
#include "host/manifold/rows.hpp"

namespace syncline::detail {
namespace {

constexpr Index most_measured_rows = 4000;

/// The root mean square, with the largest twentieth cut down to thrice the next.
double robust_size(std::vector<double> squares) {
  const double limit = 9 * quantile(squares, 0.95);
  double sum = 0;
  for (const double square : squares) sum += limit > 0 ? std::min(square, limit) : square;
  // The largest must stay within what the kernels can hold.
  return std::sqrt(
      std::max(sum / static_cast<double>(squares.size()), 1e-14 * std::ranges::max(squares)));
}

/// Whether at most one other row is within reach.
bool is_alone(const Matrix& y, Index row, double reach) {
  int near = 0;
  for (Index r = 0; r < y.rows && near <= 2; ++r) {
    double square = 0;
    for (Index c = 0; c < y.columns; ++c) square += (y(r, c) - y(row, c)) * (y(r, c) - y(row, c));
    near += square < reach * reach ? 1 : 0;
  }
  return near <= 2;
}

}  // namespace

DataFrame DataFrame::of(const Matrix& y, bool standardizes) {
  const Matrix sample = select_rows(y, sample_rows(y.rows, most_measured_rows));
  DataFrame frame;
  for (Index c = 0; c < y.columns; ++c) {
    std::vector<double> values = column_of(sample, c);
    const double centre = frame.centres.emplace_back(quantile(values, 0.5));
    for (double& value : values) value = (value - centre) * (value - centre);
    frame.scales.push_back(robust_size(std::move(values)));
  }
  const double largest = std::ranges::max(frame.scales);
  const double common = largest > 0 ? largest : 1;
  for (double& scale : frame.scales) {
    if (!standardizes || scale == 0) scale = common;
  }
  frame.error_unit = standardizes ? 1 : common * common;
  return frame;
}

Matrix DataFrame::own(Matrix given) const {
  for (Index r = 0; r < given.rows; ++r) {
    for (Index c = 0; c < given.columns; ++c) given(r, c) = (given(r, c) - centres[c]) / scales[c];
  }
  return given;
}

Matrix DataFrame::given(Matrix own) const {
  for (Index r = 0; r < own.rows; ++r) {
    for (Index c = 0; c < own.columns; ++c) own(r, c) = centres[c] + (scales[c] * own(r, c));
  }
  return own;
}

std::vector<Index> find_outliers(const Matrix& y) {
  constexpr Index least_rows = 10;
  constexpr double least_jump = 2;      // From one radius to the next.
  constexpr double least_distance = 3;  // In the radius that holds nine tenths.
  constexpr Index most_checked = 200;
  if (y.rows < least_rows) return {};
  std::vector<double> radii(y.rows);
  for (Index r = 0; r < y.rows; ++r) {
    for (Index c = 0; c < y.columns; ++c) radii[r] += y(r, c) * y(r, c);
    radii[r] = std::sqrt(radii[r]);
  }
  std::vector<Index> order = count_to(y.rows);
  std::ranges::sort(order, {}, [&](Index r) { return radii[r]; });
  const double usual = radii[order[(9 * (y.rows - 1)) / 10]];
  const std::span farthest = std::span(order).last(std::max<Index>(1, y.rows / 20));
  std::vector<Index> outliers;
  bool is_past_gap = false;
  for (const Index& r : farthest) {
    is_past_gap =
        is_past_gap || radii[r] > std::max(least_jump * radii[*(&r - 1)], least_distance * usual);
    const bool is_checked = radii[r] > least_jump * usual && &farthest.back() - &r < most_checked;
    if (usual > 0 && (is_past_gap || (is_checked && is_alone(y, r, 0.75 * usual))))
      outliers.push_back(r);
  }
  std::ranges::sort(outliers);
  return outliers;
}

}  // namespace syncline::detail
