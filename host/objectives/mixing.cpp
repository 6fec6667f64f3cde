#include "host/objectives/mixing.hpp"

#include <Eigen/LU>
#include <cmath>
#include <limits>

#include "host/algebra/symmetric_eigen.hpp"
#include "kernels/objectives/reductions.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {
namespace {

using Eigen::MatrixXd;
using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

MatrixXd copy_of(const Matrix& matrix) {
  return Rows::Map(matrix.values.data(), matrix.rows, matrix.columns);
}

void assign(Matrix& target, const MatrixXd& source) {
  Rows::Map(target.values.data(), target.rows, target.columns) = source;
}

MatrixXd unpack(std::span<const double> symmetric, Index order) {
  MatrixXd full(order, order);
  for (Index k = 0; k < order; ++k) {
    for (Index l = 0; l <= k; ++l) full(k, l) = full(l, k) = symmetric[pair_place(k, l)];
  }
  return full;
}

/// Applies a function to the eigenvalues.
MatrixXd function_of(const MatrixXd& symmetric, double (*function)(double)) {
  const Eigenpairs spectrum = decompose_symmetric(symmetric);
  const MatrixXd scaled =
      spectrum.vectors * spectrum.values.cwiseMax(0).unaryExpr(function).asDiagonal();
  return scaled * spectrum.vectors.transpose();
}

/// Descends the mean of a soft |s| that is steeper below 0, less log |det|, by the natural gradient
/// (Amari 1998). The sources s are `white * unmixing`. Returns the loss.
double separate(const MatrixXd& white, MatrixXd& unmixing) {
  constexpr double even = 2.5;
  constexpr double odd = 1.5;
  constexpr double softness = 0.1;
  constexpr double rate = 0.05;
  constexpr int rounds = 400;
  const auto tasks = static_cast<double>(white.rows());
  for (int round = 0;; ++round) {
    const MatrixXd sources = white * unmixing;
    const Eigen::ArrayXXd sizes = (sources.array().square() + (softness * softness)).sqrt();
    if (round == rounds) {
      return (((even * sizes.sum()) - (odd * sources.sum())) / tasks) -
             std::log(std::abs(unmixing.determinant()));
    }
    const MatrixXd slopes = (even * sources.array() / sizes) - odd;
    const MatrixXd pressure = sources.transpose() * slopes;
    const MatrixXd change = unmixing * pressure;
    unmixing += rate * (unmixing - (change / tasks));
  }
}

}  // namespace

void balance_primitives(Matrix& dictionary, std::span<const double> moments, Index tasks,
                        std::span<const double> penalties) {
  const auto count = static_cast<double>(tasks);
  const MatrixXd whitened =
      copy_of(dictionary) * function_of(unpack(moments, dictionary.columns) / count,
                                        [](double moment) { return std::sqrt(moment); });
  const MatrixXd priced =
      Eigen::VectorXd::Map(penalties.data(), dictionary.rows).asDiagonal() * whitened / count;
  assign(dictionary, whitened * function_of(whitened.transpose() * priced, [](double price) {
                       return std::sqrt(2 / (1 + std::sqrt(1 + (4 * price))));
                     }));
}

void unmix_primitives(Matrix& dictionary, const Matrix& coefficients, std::uint64_t seed) {
  constexpr int starts = 4;
  // Balanced coefficients have the mean square 1 if they are needed, and near 0 if not.
  constexpr double least_square = 0.05;
  const MatrixXd mixed = copy_of(coefficients);
  const auto tasks = static_cast<double>(mixed.rows());
  const Eigenpairs spectrum = decompose_symmetric(MatrixXd(mixed.transpose() * mixed) / tasks);
  const Index needed = (spectrum.values.array() > least_square).count();
  if (needed == 0) return;
  const MatrixXd axes = spectrum.vectors.rightCols(needed);
  const Eigen::VectorXd sizes = spectrum.values.tail(needed).cwiseSqrt();
  const MatrixXd white = mixed * MatrixXd(axes * sizes.cwiseInverse().asDiagonal());

  MatrixXd best = MatrixXd::Identity(needed, needed);
  double least = std::numeric_limits<double>::infinity();
  for (int start = 0; start < starts; ++start) {
    Draws draws = RandomStream{.seed = seed, .stream = 1}.at(start);
    MatrixXd unmixing(needed, needed);
    for (double& entry : unmixing.reshaped()) entry = draws.normal();
    for (auto column : unmixing.colwise())
      column /= std::copysign(column.norm(), white.colwise().sum().dot(column));
    if (const double loss = separate(white, unmixing); loss < least) {
      least = loss;
      best = unmixing.colwise().normalized();
    }
  }
  MatrixXd mixture = MatrixXd::Zero(dictionary.columns, dictionary.columns);
  mixture.leftCols(needed) =
      MatrixXd(MatrixXd(axes * sizes.asDiagonal()) * MatrixXd(best.inverse().transpose()));
  assign(dictionary, copy_of(dictionary) * mixture);
}

int rank_of(std::span<const double> symmetric, Index order) {
  const Eigen::ArrayXd values = decompose_symmetric(unpack(symmetric, order)).values;
  return static_cast<int>((values > 1e-10 * values.maxCoeff()).count());
}

}  // namespace syncline::detail
