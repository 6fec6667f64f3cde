#pragma once

// The caller's arrays, in host memory or on a GPU.

#include <cstddef>
#include <memory>
#include <vector>

#include "host/core/backends.hpp"
#include "kernels/buffer.hpp"
#include "kernels/portable.hpp"
#include "syncline/array.hpp"

namespace syncline::detail {

MatrixView rows_of(const MatrixView& matrix, Range rows);

/// Copies the elements as they are, to rows that start `stride` elements apart. Each side is on the
/// host or on `mover`.
void copy_elements(Backend& mover, const MatrixView& source, void* target, Index stride);

/// A valid matrix of the caller's, with the back end that can read it in place.
class Source {
 public:
  Source(Backends& backends, const MatrixView& view)
      : Source(backends.holder(view.gpu, view.data), view) {}
  Source(std::shared_ptr<Backend> holder, const MatrixView& view)
      : holder_(std::move(holder)), view_(view) {}

  [[nodiscard]] const MatrixView& view() const { return view_; }
  [[nodiscard]] Backend& holder() const { return *holder_; }
  [[nodiscard]] bool lies_on(const Backend& backend) const { return &backend == holder_.get(); }

  [[nodiscard]] Source part(Range rows) const { return {holder_, rows_of(view_, rows)}; }

  [[nodiscard]] std::vector<double> row(Index r) const;
  [[nodiscard]] std::vector<double> column(Index k) const;
  [[nodiscard]] std::vector<double> diagonal() const;
  /// The rows that an array in the holder's memory lists, one after another.
  [[nodiscard]] std::vector<double> rows(const std::int32_t* indices, Index count) const;

  /// As `copy_elements` does.
  void copy_to(Backend& backend, void* target, Index stride) const;
  /// The same without gaps.
  [[nodiscard]] Buffer<std::byte> copy_to(Backend& backend) const;

 private:
  [[nodiscard]] std::vector<double> line(Index first, Index count, Index step) const;

  std::shared_ptr<Backend> holder_;
  MatrixView view_;
};

/// Gives views in host memory, for what only the host computes. It keeps the copies that this
/// takes, and must outlive the views. A view without data is left to its reader to refuse.
class HostCopies {
 public:
  explicit HostCopies(Backends& backends) : backends_(&backends) {}

  MatrixView operator()(MatrixView view);
  SparseView operator()(SparseView view);
  ImageView operator()(ImageView view);

 private:
  Backends* backends_;
  std::vector<Buffer<std::byte>> copies_;
};

}  // namespace syncline::detail
