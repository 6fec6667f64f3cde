#include "host/regression/kernel_function.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "host/core/check.hpp"
#include "host/regression/parameters.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/regression/kernels.hpp"

namespace syncline {
namespace detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::string lengths_name(Index factor) { return fmt::format("kernel_lengths_{}", factor); }

}  // namespace

std::vector<double> natural_lengths(KernelKind kind, const Moments& inputs) {
  std::vector<double> lengths = inputs.spreads();
  const std::vector<double> means = inputs.means();
  // At these, two usual rows are neither alike nor unrelated, however many inputs there are.
  const double crowding = std::sqrt(static_cast<double>(lengths.size()));
  for (std::size_t k = 0; k < lengths.size(); ++k) {
    if (kind == KernelKind::polynomial) lengths[k] = std::hypot(lengths[k], means[k]);
    lengths[k] = crowding * (kind == KernelKind::periodic ? 1 : lengths[k]);
  }
  return lengths;
}

Kernel with_lengths(const Kernel& kernel, const Moments& inputs, double share) {
  std::vector<KernelFactor> factors = kernel.factors();
  for (KernelFactor& factor : factors) {
    if (factor.kind == KernelKind::constant || !factor.lengths.empty()) continue;
    factor.lengths = natural_lengths(factor.kind, inputs);
    for (double& length : factor.lengths)
      length *= factor.kind == KernelKind::polynomial ? 1 : share;
  }
  return Kernel(std::move(factors), kernel.products());
}

KernelFunction::KernelFunction(Backend& backend, Kernel kernel, Index inputs)
    : backend_(&backend), kernel_(std::move(kernel)), products_(backend, kernel_.products()) {
  std::vector<Factor> factors;
  std::vector<double> weights;
  for (const KernelFactor& factor : kernel_.factors()) {
    factors.push_back({.kind = factor.kind, .shape = factor.shape, .order = factor.order});
    const Index given = std::ssize(factor.lengths);
    const bool is_constant = factor.kind == KernelKind::constant;
    require(is_constant ? given == 0 : given == 1 || given == inputs,
            "a kernel has {} lengths, but there are {} inputs; give one, or one for each", given,
            inputs);
    for (Index k = 0; k < inputs; ++k)
      weights.push_back(is_constant ? 0 : std::pow(factor.lengths[given == 1 ? 0 : k], -2));
  }
  factors_ = Buffer<Factor>(backend, factors);
  weights_ = Buffer<double>(backend, weights);
  view_ = {.factors = factors_.data(),
           .weights = weights_.data(),
           .products = products_.data(),
           .factor_count = static_cast<int>(factors_.size()),
           .product_count = static_cast<int>(products_.size()),
           .inputs = inputs};
}

void KernelFunction::fill(const Block& a, const Block& b, const Block& matrix, Pairs pairs) const {
  if (a.rows > 0)
    backend_->run(
        EvaluateKernel{{.kernel = view_, .a = a, .b = b, .pairs = pairs, .matrix = matrix}});
}

OwnedBlock KernelFunction::between(const Block& a, const Block& b) const {
  OwnedBlock matrix(*backend_, a.rows, b.rows);
  fill(a, b, matrix);
  return matrix;
}

OwnedBlock KernelFunction::diagonal(const Block& rows) const {
  OwnedBlock column(*backend_, rows.rows, 1);
  fill(rows, rows, column, Pairs::diagonal);
  return column;
}

void KernelFunction::add_gradient(const Block& a, const Block& b, const Block& weights, Pairs pairs,
                                  std::vector<double>& gradient) const {
  const Algebra algebra(*backend_);
  const OwnedBlock shares = algebra.filled(b.rows, view_.slots(), 0);
  backend_->run(DifferentiateKernel{
      {.kernel = view_, .a = a, .b = b, .pairs = pairs, .matrix = weights}, shares});
  const std::vector<double> slots = algebra.sums(shares);
  auto next = gradient.begin();
  for (const Parameter& parameter : list_parameters(kernel_)) {
    const auto own = slots.begin() + (parameter.factor * (view_.inputs + 1));
    if (parameter.is_shape()) {
      *next++ += own[view_.inputs];
    } else if (kernel_.factors()[parameter.factor].lengths.size() == 1) {
      *next++ += std::accumulate(own, own + view_.inputs, 0.0);
    } else {
      *next++ += own[parameter.length];
    }
  }
}

void write_kernel(io::NpzWriter& archive, const Kernel& kernel) {
  Matrix table{.rows = 0, .columns = 5};
  for (const KernelFactor& factor : kernel.factors()) {
    std::vector<double> lengths = factor.lengths;
    std::ranges::replace(lengths, infinity, 0);
    if (!lengths.empty()) archive.add(lengths_name(table.rows), lengths);
    table.values.insert(table.values.end(),
                        {static_cast<double>(factor.kind), factor.shape, factor.order,
                         factor.fixed_lengths ? 1.0 : 0.0, factor.fixed_shape ? 1.0 : 0.0});
    ++table.rows;
  }
  archive.add("kernel_factors", table);
  archive.add("kernel_products",
              std::vector<double>(kernel.products().begin(), kernel.products().end()));
}

Kernel read_kernel(const io::NpzReader& archive) {
  const Matrix table = archive.matrix("kernel_factors", io::any_extent, 5);
  std::vector<KernelFactor> factors;
  for (Index f = 0; f < table.rows; ++f) {
    const auto kind = static_cast<KernelKind>(std::clamp(table(f, 0), 0.0, 255.0));
    std::vector<double> lengths =
        kind == KernelKind::constant ? std::vector<double>() : archive.vector(lengths_name(f));
    std::ranges::replace(lengths, 0, infinity);
    factors.push_back({.kind = kind,
                       .lengths = std::move(lengths),
                       .shape = table(f, 1),
                       .order = table(f, 2),
                       .fixed_lengths = table(f, 3) != 0,
                       .fixed_shape = table(f, 4) != 0});
  }
  std::vector<std::uint32_t> products;
  for (const double bits : archive.vector("kernel_products"))
    products.push_back(static_cast<std::uint32_t>(std::clamp(bits, 0.0, 0x1p32 - 1)));
  return Kernel(std::move(factors), std::move(products));
}

}  // namespace detail

Matrix kernel_matrix(Context& context, const Kernel& kernel, const MatrixView& a,
                     const MatrixView& b) {
  using namespace detail;
  const double pairs = static_cast<double>(a.rows) * static_cast<double>(b.rows);
  const auto backend =
      context.backends().choose({.core_seconds = 1e-10 * pairs * static_cast<double>(a.columns),
                                 .device_bytes = 8 * pairs,
                                 .input_gpu = a.gpu});
  const Algebra algebra(*backend);
  const Table first(*backend, a, "a");
  first.require_rows();
  const OwnedBlock left = first.read();
  const OwnedBlock right = Table(*backend, b, "b", a.columns).read();
  const KernelFunction function(*backend, with_lengths(kernel, moments_of(algebra, left)),
                                a.columns);
  // Transposed, it has the layout of the result.
  require_host_memory(8 * pairs, "the kernel matrix");
  return {.rows = a.rows,
          .columns = b.rows,
          .values = backend_output<double>(*backend, a.rows * b.rows, [&](double* entries) {
            function.fill(right, left, {.data = entries, .rows = b.rows, .columns = a.rows});
          })};
}

}  // namespace syncline
