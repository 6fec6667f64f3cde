#pragma once

#include <memory>
#include <vector>

#include "host/core/backends.hpp"
#include "host/core/source.hpp"
#include "host/grouping/dense/matrix_input.hpp"
#include "host/grouping/dense/owned_matrix.hpp"
#include "host/grouping/interaction.hpp"
#include "kernels/grouping/matrix.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// An interaction that is held as an N x N matrix. Ranks split its columns, and each keeps all
/// arrays of length N.
class DenseInteraction final : public Interaction {
 public:
  /// Checks the caller's matrix and stores it on the device that suits the job. If it lies there
  /// and needs no conversion, it is read in place.
  DenseInteraction(Backends& backends, const MatrixColumns& f, const GroupingOptions& options);
  DenseInteraction(Backends& backends, const MatrixView& f, const GroupingOptions& options)
      : DenseInteraction(backends, take_columns(f, Ranks::alone()), options) {}

  /// Uses a matrix that Syncline has built on `backend`, as `scale` times the caller's interaction
  /// less `separation`.
  DenseInteraction(std::shared_ptr<Backend> backend, OwnedMatrix matrix, double scale = 1,
                   double separation = 0);

  [[nodiscard]] const DenseMatrix& matrix() const { return matrix_; }
  [[nodiscard]] const Split& columns() const { return columns_; }
  /// Copies the matrix to another storage, if it is not in that one.
  void store_as(Storage storage);

  [[nodiscard]] Index size() const override { return columns_.total(); }
  [[nodiscard]] const Ranks& ranks() const override { return columns_.ranks(); }
  [[nodiscard]] double scale() const override { return scale_; }
  [[nodiscard]] double separation() const override { return separation_; }

  [[nodiscard]] Buffer<RowSummary> summarize() const override { return rows_.clone(); }
  [[nodiscard]] std::vector<double> diagonal() const override { return diagonal_; }
  void sweep(const OscillatorSweep& request) const override;
  [[nodiscard]] std::unique_ptr<Field> field(const LayerTable& activity,
                                             Label layers) const override;

  [[nodiscard]] double measure_support(const Partition& partition) const override;
  bool split_unconnected(Partition& partition) const override;
  [[nodiscard]] std::unique_ptr<LocalSearch> local_search(Search& search, Partition& partition,
                                                          double ground_worth) const override;

  [[nodiscard]] bool is_relaxed_whole() const override { return true; }
  [[nodiscard]] Outcome form_groups(Search& search, const Partition* start) const override;
  double escape(Search& search, Partition& partition, double support, bool formed) const override;

 private:
  void load(const Source& f);
  void load_normalized(Backends& backends, const MatrixSource& f);
  void adopt(OwnedMatrix matrix);
  void summarize_rows();
  [[nodiscard]] RowSummary overall() const;
  void convert(DType dtype, float factor);

  Split columns_;
  DenseMatrix matrix_;
  double scale_ = 1;
  double separation_;
  OwnedMatrix owned_;  ///< Empty while `matrix_` is the caller's.
  Buffer<RowSummary> rows_;
  std::vector<double> diagonal_;
};

}  // namespace syncline::detail
