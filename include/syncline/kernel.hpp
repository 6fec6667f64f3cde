#pragma once

// Kernel functions, for Gaussian processes and the other kernel methods.
//
//     using namespace syncline::kernels;
//     syncline::Kernel k = 4 * gaussian({50}) + gaussian({90}) * periodic(1, {1.3});
//
// With r the distance of two rows after each input is divided by its length, all but the polynomial
// ones are 1 at r = 0. There is one length for all inputs, or one for each. An empty list takes one
// for each from the data, and an infinite length leaves its input out.

#include <cstdint>
#include <vector>

#include "syncline/array.hpp"
#include "syncline/context.hpp"
#include "syncline/export.hpp"

namespace syncline {

enum class KernelKind : std::uint8_t {
  constant,
  gaussian,
  matern,
  rational_quadratic,
  periodic,
  polynomial,
};

/// One of the functions that a kernel is made of.
struct KernelFactor {
  KernelKind kind = KernelKind::constant;
  std::vector<double> lengths{};
  double shape = 1;  ///< The constant, alpha, the period, or the polynomial's offset.
  double order = 0;  ///< Matern's nu, or the polynomial's degree. It is never tuned.
  /// Tuning leaves these as they are.
  bool fixed_lengths = false;
  bool fixed_shape = false;

  bool operator==(const KernelFactor&) const = default;
};

/// A sum of products of factors. Kernels and positive numbers add and multiply.
class SYNCLINE_API Kernel {
 public:
  static constexpr int max_factors = 32;
  static constexpr int max_products = 32;

  Kernel(double constant);
  /// Each product has a bit for each of its factors.
  explicit Kernel(std::vector<KernelFactor> factors, std::vector<std::uint32_t> products = {1});

  [[nodiscard]] const std::vector<KernelFactor>& factors() const { return factors_; }
  [[nodiscard]] const std::vector<std::uint32_t>& products() const { return products_; }

  /// What tuning may change: each factor's finite lengths and then its shape, unless they are
  /// fixed.
  [[nodiscard]] std::vector<double> parameters() const;
  [[nodiscard]] Kernel with_parameters(const std::vector<double>& values) const;

  bool operator==(const Kernel&) const = default;

 private:
  std::vector<KernelFactor> factors_;
  std::vector<std::uint32_t> products_;
};

SYNCLINE_API Kernel operator+(const Kernel& a, const Kernel& b);
SYNCLINE_API Kernel operator*(const Kernel& a, const Kernel& b);

/// The kernel of each row of `a` with each row of `b`. Lengths from the data come from `a`.
SYNCLINE_API Matrix kernel_matrix(Context& context, const Kernel& kernel, const MatrixView& a,
                                  const MatrixView& b);

namespace kernels {

/// exp(-r^2 / 2).
SYNCLINE_API Kernel gaussian(std::vector<double> lengths = {});
/// Rougher than the Gaussian. `nu` is 0.5, 1.5 or 2.5.
SYNCLINE_API Kernel matern(double nu = 2.5, std::vector<double> lengths = {});
/// (1 + r^2 / (2 alpha))^-alpha: Gaussians of many lengths.
SYNCLINE_API Kernel rational_quadratic(double alpha = 1, std::vector<double> lengths = {});
/// exp(-2 sum of sin^2(pi d / period) / length^2), over each input's difference d.
SYNCLINE_API Kernel periodic(double period, std::vector<double> lengths = {1});
/// (x . x' + offset)^degree.
SYNCLINE_API Kernel polynomial(int degree, double offset = 1, std::vector<double> lengths = {1});
/// x . x'.
SYNCLINE_API Kernel linear(std::vector<double> lengths = {1});

/// The same kernel, whose lengths and shapes tuning leaves as they are.
SYNCLINE_API Kernel fixed(const Kernel& kernel, bool lengths = true, bool shape = true);

}  // namespace kernels
}  // namespace syncline
