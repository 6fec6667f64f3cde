#include "host/core/source.hpp"

#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {

MatrixView rows_of(const MatrixView& matrix, Range rows) {
  MatrixView part = matrix;
  part.data = static_cast<const std::byte*>(matrix.data) +
              (rows.begin * matrix.row_stride * size_of(matrix.dtype));
  part.rows = rows.size();
  return part;
}

void copy_elements(Backend& mover, const MatrixView& source, void* target, Index stride) {
  const auto bytes = [&](Index count) {
    return static_cast<std::size_t>(count * size_of(source.dtype));
  };
  mover.copy_rows(target, source.data,
                  {.rows = static_cast<std::size_t>(source.rows),
                   .row_bytes = bytes(source.columns),
                   .target_pitch = bytes(stride),
                   .source_pitch = bytes(source.row_stride)});
}

std::vector<double> Source::row(Index r) const {
  return line(r * view_.row_stride, view_.columns, 1);
}

std::vector<double> Source::column(Index k) const { return line(k, view_.rows, view_.row_stride); }

std::vector<double> Source::diagonal() const { return line(0, view_.rows, view_.row_stride + 1); }

std::vector<double> Source::line(Index first, Index count, Index step) const {
  MatrixView line = view_;
  line.data = static_cast<const std::byte*>(view_.data) + (first * size_of(view_.dtype));
  line.columns = 1;
  line.row_stride = step;
  return Source(holder_, line).rows(nullptr, count);
}

std::vector<double> Source::rows(const std::int32_t* indices, Index count) const {
  return backend_output<double>(*holder_, count * view_.columns, [&](double* target) {
    holder_->run(
        ReadRows<double>{.source = view_, .rows = count, .indices = indices, .target = target});
  });
}

void Source::copy_to(Backend& backend, void* target, Index stride) const {
  copy_elements(backend.is_host() ? *holder_ : backend, view_, target, stride);
}

Buffer<std::byte> Source::copy_to(Backend& backend) const {
  Buffer<std::byte> copy(backend, view_.rows * view_.columns * size_of(view_.dtype));
  copy_to(backend, copy.data(), view_.columns);
  return copy;
}

MatrixView HostCopies::operator()(MatrixView view) {
  const bool has_data =
      view.data != nullptr && view.rows > 0 && view.columns > 0 && view.row_stride >= view.columns;
  if (view.gpu != host_memory && has_data) {
    view.data = copies_.emplace_back(Source(*backends_, view).copy_to(backends_->cpu())).data();
    view.row_stride = view.columns;
  }
  view.gpu = host_memory;
  return view;
}

SparseView HostCopies::operator()(SparseView view) {
  const auto fetch = [&](const void*& data, DType dtype, Index count) {
    data = (*this)(MatrixView{.data = data,
                              .dtype = dtype,
                              .rows = count,
                              .columns = 1,
                              .row_stride = 1,
                              .gpu = view.gpu})
               .data;
  };
  fetch(view.offsets, view.offset_dtype, view.size + 1);
  fetch(view.columns, view.column_dtype, view.entries);
  fetch(view.values, view.dtype, view.entries);
  view.gpu = host_memory;
  return view;
}

ImageView HostCopies::operator()(ImageView view) {
  const Index row = view.width * view.channels;
  view.data = (*this)(MatrixView{.data = view.data,
                                 .dtype = view.dtype,
                                 .rows = view.height,
                                 .columns = row,
                                 .row_stride = row,
                                 .gpu = view.gpu})
                  .data;
  view.gpu = host_memory;
  return view;
}

}  // namespace syncline::detail
