// Making kernels and combining them.

#include "syncline/kernel.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "host/core/check.hpp"
#include "host/regression/parameters.hpp"

namespace syncline {
namespace {

using detail::require;

constexpr int max_degree = 64;

void require_valid(const KernelFactor& factor) {
  for (const double length : factor.lengths) {
    require(length >= 1e-150, "a kernel has the length {}; lengths must be positive", length);
  }
  const double order = factor.order;
  const bool is_polynomial = factor.kind == KernelKind::polynomial;
  std::string_view shape = factor.kind == KernelKind::periodic ? "period" : "constant";
  if (factor.kind == KernelKind::rational_quadratic) shape = "alpha";
  require(std::isfinite(factor.shape) && (factor.shape > 0 || (is_polynomial && factor.shape == 0)),
          "a kernel has the {} {}; it must be positive and finite",
          is_polynomial ? "offset" : shape, factor.shape);
  require(factor.kind != KernelKind::matern || order == 0.5 || order == 1.5 || order == 2.5,
          "nu is {}; use 0.5, 1.5 or 2.5, or for infinity the Gaussian kernel", order);
  require(!is_polynomial || (order >= 1 && order <= max_degree && order == std::floor(order)),
          "the degree is {}; use 1 to {}", order, max_degree);
  require(factor.kind <= KernelKind::polynomial, "there is no kind of kernel {}",
          static_cast<int>(factor.kind));
}

void require_small(std::size_t factors, std::size_t products) {
  require(factors <= Kernel::max_factors && products <= Kernel::max_products,
          "multiplied out, the kernel has {} products of {} factors; the limits are {} and {}",
          products, factors, Kernel::max_products, Kernel::max_factors);
}

/// The factors of both, and b's products by their place among those.
std::pair<std::vector<KernelFactor>, std::vector<std::uint32_t>> join(const Kernel& a,
                                                                      const Kernel& b) {
  std::vector<KernelFactor> factors = a.factors();
  factors.insert(factors.end(), b.factors().begin(), b.factors().end());
  require_small(factors.size(), b.products().size());
  std::vector<std::uint32_t> products = b.products();
  for (std::uint32_t& product : products) product <<= a.factors().size();
  return {std::move(factors), std::move(products)};
}

Kernel single(KernelKind kind, std::vector<double> lengths, double shape = 1, double order = 0) {
  return Kernel({{.kind = kind, .lengths = std::move(lengths), .shape = shape, .order = order}});
}

}  // namespace

Kernel::Kernel(double constant) : Kernel({{.shape = constant}}, {1}) {}

Kernel::Kernel(std::vector<KernelFactor> factors, std::vector<std::uint32_t> products)
    : factors_(std::move(factors)), products_(std::move(products)) {
  require_small(factors_.size(), products_.size());
  require(!products_.empty(), "the kernel has no products");
  for (const std::uint64_t product : products_) {
    require(product != 0 && product >> factors_.size() == 0,
            "a product of the kernel names no factor, or a missing one");
  }
  std::ranges::for_each(factors_, require_valid);
}

std::vector<double> Kernel::parameters() const {
  std::vector<double> values;
  for (const detail::Parameter& parameter : detail::list_parameters(*this))
    values.push_back(parameter.value);
  return values;
}

Kernel Kernel::with_parameters(const std::vector<double>& values) const {
  const std::vector<detail::Parameter> all = detail::list_parameters(*this);
  require(values.size() == all.size(), "the kernel has {} parameters, but there are {} values",
          all.size(), values.size());
  std::vector<KernelFactor> factors = factors_;
  for (std::size_t i = 0; i < all.size(); ++i) {
    KernelFactor& factor = factors[all[i].factor];
    (all[i].is_shape() ? factor.shape : factor.lengths[all[i].length]) = values[i];
  }
  return Kernel(std::move(factors), products_);
}

Kernel operator+(const Kernel& a, const Kernel& b) {
  auto [factors, products] = join(a, b);
  products.insert(products.begin(), a.products().begin(), a.products().end());
  return Kernel(std::move(factors), std::move(products));
}

Kernel operator*(const Kernel& a, const Kernel& b) {
  auto [factors, rights] = join(a, b);
  std::vector<std::uint32_t> products;
  for (const std::uint32_t left : a.products()) {
    for (const std::uint32_t right : rights) products.push_back(left | right);
  }
  return Kernel(std::move(factors), std::move(products));
}

namespace kernels {

Kernel gaussian(std::vector<double> lengths) {
  return single(KernelKind::gaussian, std::move(lengths));
}

Kernel matern(double nu, std::vector<double> lengths) {
  return single(KernelKind::matern, std::move(lengths), 1, nu);
}

Kernel rational_quadratic(double alpha, std::vector<double> lengths) {
  return single(KernelKind::rational_quadratic, std::move(lengths), alpha);
}

Kernel periodic(double period, std::vector<double> lengths) {
  return single(KernelKind::periodic, std::move(lengths), period);
}

Kernel polynomial(int degree, double offset, std::vector<double> lengths) {
  return single(KernelKind::polynomial, std::move(lengths), offset, degree);
}

Kernel linear(std::vector<double> lengths) { return polynomial(1, 0, std::move(lengths)); }

Kernel fixed(const Kernel& kernel, bool lengths, bool shape) {
  std::vector<KernelFactor> factors = kernel.factors();
  for (KernelFactor& factor : factors) {
    factor.fixed_lengths = lengths;
    factor.fixed_shape = shape;
  }
  return Kernel(std::move(factors), kernel.products());
}

}  // namespace kernels
}  // namespace syncline
