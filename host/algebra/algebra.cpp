// Copies, sums and products.

#include "host/algebra/algebra.hpp"

#include <algorithm>
#include <numeric>

#include "host/core/check.hpp"
#include "kernels/cpu/host_memory.hpp"

namespace syncline::detail {
namespace {

bool is_empty(const Block& block) { return block.rows == 0 || block.columns == 0; }

}  // namespace

void Algebra::report(std::string_view stage, Index step) {
  position_ = {.stage = stage, .step = static_cast<int>(step)};
  pulse();
}

void Algebra::pulse() const { detail::report(progress_, position_.stage, position_.step); }

void Algebra::pulse(const Block& result, Index depth) const {
  constexpr double long_operation = 1e9;
  if (static_cast<double>(result.rows * result.columns) * static_cast<double>(depth) >
      long_operation)
    pulse();
}

Index Algebra::batch_rows(Index width, bool meets_square) const {
  // What stays in the CPU's cache, or fills a GPU.
  const Index entries = backend_->is_host() ? Index{1} << 19U : Index{1} << 24U;
  const Index least = Index{backend_->is_host() ? 64 : 256} * (meets_square ? 8 : 1);
  return std::clamp<Index>(entries / width, least, entries / 32);
}

OwnedBlock Algebra::filled(Index rows, Index columns, double value) const {
  OwnedBlock result = block(rows, columns);
  combine({.target = result, .constant = value});
  return result;
}

OwnedBlock Algebra::copy(const Block& source) const {
  OwnedBlock result = block(source.rows, source.columns);
  combine({.target = result, .source = source});
  return result;
}

OwnedBlock Algebra::stack(const Block& top, const Block& bottom) const {
  OwnedBlock result = block(top.rows + bottom.rows, bottom.columns);
  combine({.target = result.some_rows({.begin = 0, .end = top.rows}), .source = top});
  combine({.target = result.some_rows({.begin = top.rows, .end = result.rows}), .source = bottom});
  return result;
}

OwnedBlock Algebra::pick_rows(const Block& source, std::span<const std::int32_t> indices) const {
  const Buffer<std::int32_t> list(*backend_, indices);
  OwnedBlock result = block(list.size(), source.columns);
  backend_->run(PickRows{.source = source, .indices = list.data(), .target = result});
  return result;
}

OwnedBlock Algebra::upload(const Matrix& matrix) const {
  const Buffer<double> rows(*backend_, matrix.values);
  return copy(
      Block{.data = rows.data(), .rows = matrix.columns, .columns = matrix.rows}.transposed());
}

OwnedBlock Algebra::upload(std::span<const double> values) const {
  OwnedBlock result = block(std::ssize(values), 1);
  backend_->upload(result.data, values.data(), values.size_bytes());
  return result;
}

Matrix Algebra::download(const Block& source) const {
  require_host_memory(8.0 * static_cast<double>(source.rows) * static_cast<double>(source.columns),
                      "the result");
  Matrix result{.rows = source.rows, .columns = source.columns};
  download(source, result.values.data());
  return result;
}

void Algebra::download(const Block& source, double* host_target) const {
  if (is_empty(source)) return;
  const Index size = source.rows * source.columns;
  const Buffer<double> rows =
      backend_->is_host() ? Buffer<double>() : Buffer<double>(*backend_, size);
  const Block target{.data = backend_->is_host() ? host_target : rows.data(),
                     .rows = source.columns,
                     .columns = source.rows};
  // Along the longer side.
  if (source.rows > source.columns) {
    combine({.target = target.transposed(), .source = source});
  } else {
    combine({.target = target, .source = source.transposed()});
  }
  if (!backend_->is_host()) backend_->download(host_target, rows.data(), size * sizeof(double));
}

void Algebra::combine(const Combine& operation) const {
  if (!is_empty(operation.target)) backend_->run(operation);
}

void Algebra::rescale(const Block& target, const Block& factors) const {
  backend_->run(Rescale{.target = target, .source = factors});
}

void Algebra::standardize(const Block& target, std::span<const double> offsets,
                          std::span<const double> factors) const {
  if (!offsets.empty()) {
    combine({.target = target,
             .kept = 1,
             .source = upload(offsets).repeated(target.rows).transposed(),
             .factor = -1});
  }
  if (!factors.empty()) rescale(target, upload(factors).repeated(target.rows).transposed());
}

std::vector<double> Algebra::sum_columns(const Block& stored, bool squares) const {
  return backend_output<double>(*backend_, stored.columns, [&](double* sums) {
    backend_->run(SumColumns{.source = stored, .squares = squares, .sums = sums});
  });
}

double Algebra::sum_of_squares(const Block& stored) const {
  const std::vector<double> parts = squares(stored);
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

double Algebra::trace(const Block& matrix) const { return sums(copy(matrix.diagonal()))[0]; }

void Algebra::mirror(const Block& matrix) const {
  const OwnedBlock lower = block(matrix.rows, matrix.rows);
  combine({.target = lower, .source = matrix, .lower = true});
  combine({.target = matrix, .source = lower});
  combine({.target = lower.diagonal()});
  combine({.target = matrix, .kept = 1, .source = lower.transposed()});
}

void Algebra::multiply(const Multiply& product) const {
  pulse(product.result, product.left.columns);
  backend_->run(product);
}

OwnedBlock Algebra::product(const Block& left, const Block& right) const {
  OwnedBlock result = block(left.rows, right.columns);
  multiply({.left = left, .right = right, .result = result});
  return result;
}

void Algebra::multiply_self(const MultiplySelf& product) const {
  pulse(product.result, product.left.columns);
  backend_->run(product);
}

}  // namespace syncline::detail
