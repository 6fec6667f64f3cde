#include "host/grouping/dense/interaction.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/grouping/dense/symmetry.hpp"
#include "kernels/grouping/kernels.hpp"
#include "syncline/error.hpp"

namespace syncline::detail {
namespace {

constexpr float largest_int8 = 127;

bool is_storable(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float16 || dtype == DType::int8;
}

/// Whether a GPU's wide loads stay within the rows.
bool has_aligned_rows(const MatrixView& f) {
  const Index element_bytes = size_of(f.dtype);
  return reinterpret_cast<std::uintptr_t>(f.data) % row_alignment == 0 &&
         f.row_stride * element_bytes % row_alignment == 0 &&
         f.columns * element_bytes % row_alignment == 0;
}

Workload estimate(const MatrixView& f, const GroupingOptions& options) {
  const double entries = static_cast<double>(f.rows) * static_cast<double>(f.columns);
  const double seconds_per_entry = options.method == Method::clm ? 2e-8 : 5e-9;
  const bool as_it_is = is_storable(f.dtype) && options.separation.value_or(0) == 0;
  // A storage that was asked for may need a second copy.
  const Index entry_bytes =
      (as_it_is ? size_of(f.dtype) : 4) + (options.storage == Storage::automatic ? 0 : 4);
  return {.core_seconds = entries * seconds_per_entry,
          .device_bytes = entries * static_cast<double>(entry_bytes),
          .input_gpu = f.gpu};
}

class DenseField final : public Field {
 public:
  DenseField(const DenseInteraction& f, const LayerTable& activity, Label layers)
      : f_(&f), activity_(activity), layers_(layers) {}

  void compute(Range features, const LayerTable& field, bool may_round) override {
    if (!f_->columns().is_shared()) {
      multiply(features, field, may_round);
      return;
    }
    Backend& backend = f_->backend();
    const Split split = f_->columns().within(features);
    if (const Range own = split.own().shifted(features.begin); !own.empty()) {
      const Index first = own.begin - ((own.begin - f_->matrix().columns.begin) % row_alignment);
      const Index stride = table_stride(own.end - first);
      const Buffer<float> memory(backend, layers_ * stride);
      const LayerTable wider{.data = memory.data(), .stride = stride, .first = first};
      multiply({.begin = first, .end = own.end}, wider, may_round);
      backend.copy_rows(&field.at(0, own.begin), &wider.at(0, own.begin),
                        {.rows = static_cast<std::size_t>(layers_),
                         .row_bytes = own.size() * sizeof(float),
                         .target_pitch = field.stride * sizeof(float),
                         .source_pitch = stride * sizeof(float)});
    }
    split.share_columns(backend, &field.at(0, features.begin), layers_, field.stride);
  }

 private:
  void multiply(Range features, const LayerTable& field, bool may_round) const {
    f_->backend().run(LateralField{.matrix = f_->matrix(),
                                   .activity = activity_,
                                   .layers = layers_,
                                   .features = features,
                                   .field = field,
                                   .may_round = may_round});
  }

  const DenseInteraction* f_;
  LayerTable activity_;
  Label layers_;
};

/// From each rank's part of them.
void combine(std::vector<RowSummary>& rows, const Ranks& ranks) {
  std::vector<double> sums;
  std::vector<float> most;
  sums.reserve(2 * rows.size());
  most.reserve(3 * rows.size());
  for (const RowSummary& row : rows) {
    sums.insert(sums.end(), {row.strength, row.attraction});
    most.insert(most.end(), {std::isfinite(row.strength) ? row.peak : 0,
                             row.all_integers ? 0.0F : 1, row.all_halves ? 0.0F : 1});
  }
  ranks.reduce(std::span(sums), Reduction::sum);
  ranks.reduce(std::span(most), Reduction::most);
  for (std::size_t r = 0; r < rows.size(); ++r) {
    rows[r] = {.strength = static_cast<float>(sums[2 * r]),
               .attraction = static_cast<float>(sums[(2 * r) + 1]),
               .peak = most[3 * r],
               .all_integers = most[(3 * r) + 1] == 0,
               .all_halves = most[(3 * r) + 2] == 0};
  }
}

}  // namespace

DenseInteraction::DenseInteraction(Backends& backends, const MatrixColumns& f,
                                   const GroupingOptions& options)
    : Interaction(backends.choose(estimate(f.view, options), f.columns.ranks())),
      columns_(f.columns),
      separation_(options.separation.value_or(0)) {
  const MatrixSource source{.own = Source(backends, f.view), .columns = columns_};
  diagonal_ = source.diagonal();
  for (Index r = 0; r < size(); ++r) {
    if (!std::isfinite(diagonal_[r])) require_finite_row(source, r);
    diagonal_[r] -= separation_;
  }

  bool loaded = is_storable(f.view.dtype) && separation_ == 0;
  if (loaded) {
    load(source.own);
    const RowSummary all = overall();
    loaded = std::isfinite(all.strength) && in_safe_range(all.peak, all.attraction);
  }
  // This also finds and names an entry that is not finite.
  if (!loaded) load_normalized(backends, source);
  require_symmetric(*this, rows_.data(), source);
  store_as(options.storage);
}

DenseInteraction::DenseInteraction(std::shared_ptr<Backend> backend, OwnedMatrix matrix,
                                   double scale, double separation)
    : Interaction(std::move(backend)),
      columns_(matrix.view().size),
      scale_(scale),
      separation_(separation),
      diagonal_(matrix.view().size) {
  adopt(std::move(matrix));
  summarize_rows();
}

void DenseInteraction::adopt(OwnedMatrix matrix) {
  owned_ = std::move(matrix);
  matrix_ = owned_.view();
}

void DenseInteraction::load(const Source& f) {
  const MatrixView& view = f.view();
  matrix_ = DenseMatrix{.data = view.data,
                        .dtype = view.dtype,
                        .size = size(),
                        .stride = view.row_stride,
                        .columns = columns_.own()}
                .starting_at(0);
  if (!f.lies_on(backend()) || !(backend().is_host() || has_aligned_rows(view))) {
    adopt({backend(), size(), view.dtype, columns_.own()});
    f.copy_to(backend(), owned_.data(), matrix_.stride);
  }
  summarize_rows();
}

void DenseInteraction::load_normalized(Backends& backends, const MatrixSource& f) {
  owned_ = {};
  Normalized normalized = normalize(f, separation_);
  scale_ = normalized.scale;
  if (f.own.lies_on(backend())) {
    adopt(std::move(normalized.matrix));
    summarize_rows();
    return;
  }
  MatrixView copy = f.own.view();
  copy.data = normalized.matrix.data();
  copy.dtype = DType::float32;
  copy.row_stride = normalized.matrix.view().stride;
  load(Source(backends, copy));
}

void DenseInteraction::summarize_rows() {
  rows_ = Buffer<RowSummary>(backend(), size());
  backend().run(SummarizeRows{.matrix = matrix_, .rows = rows_.data()});
  if (!columns_.is_shared()) return;
  std::vector<RowSummary> rows = rows_.download();
  combine(rows, ranks());
  rows_.upload(rows);
}

RowSummary DenseInteraction::overall() const {
  RowSummary all;
  for (const RowSummary& row : rows_.download()) {
    all.strength += row.strength;
    all.attraction = std::max(all.attraction, row.attraction);
    all.peak = std::max(all.peak, row.peak);
    all.all_integers = all.all_integers && row.all_integers;
    all.all_halves = all.all_halves && row.all_halves;
  }
  return all;
}

void DenseInteraction::store_as(Storage storage) {
  const RowSummary all = overall();
  const bool fits_int8 =
      matrix_.dtype == DType::int8 || (all.all_integers && all.peak <= largest_int8);
  switch (storage) {
    case Storage::automatic:
      // A matrix is split because memory is short, and the caller's would stay beside the copy.
      if (columns_.is_shared() && backend().is_host()) return;
      try {
        if (fits_int8 || all.all_halves) convert(fits_int8 ? DType::int8 : DType::float16, 1);
      } catch (const OutOfMemory&) {
        return;  // The copy would only have made it faster.
      }
      return;
    case Storage::float32: convert(DType::float32, 1); return;
    case Storage::float16:
      convert(DType::float16, all.all_halves ? 1 : std::ldexp(1.0F, 14 - std::ilogb(all.peak)));
      if (!all.all_halves) summarize_rows();
      return;
    case Storage::int8:
      convert(DType::int8, fits_int8 ? 1 : largest_int8 / all.peak);
      if (!fits_int8) summarize_rows();
      return;
  }
}

void DenseInteraction::convert(DType dtype, float factor) {
  if (dtype == matrix_.dtype) return;
  OwnedMatrix copy(backend(), size(), dtype, columns_.own());
  backend().run(ConvertBlock{.source = matrix_,
                             .rows = {.begin = 0, .end = size()},
                             .columns = columns_.own(),
                             .factor = factor,
                             .target = copy.data(),
                             .target_dtype = dtype,
                             .target_stride = copy.view().stride});
  adopt(std::move(copy));
  scale_ *= factor;
}

void DenseInteraction::sweep(const OscillatorSweep& request) const {
  backend().run(SweepOscillators{request, matrix_});
  columns_.share(backend(), request.tallies);
}

std::unique_ptr<Field> DenseInteraction::field(const LayerTable& activity, Label layers) const {
  return std::make_unique<DenseField>(*this, activity, layers);
}

double DenseInteraction::measure_support(const Partition& partition) const {
  LabelSorter sorter(backend(), size());
  const Census<1> census(backend(), size());
  backend().run(MeasureSupport{.matrix = matrix_,
                               .members = sorter.sort(partition),
                               .labels = partition.labels.data(),
                               .half_support = census.column(0)});
  return census.totals(ranks())[0];
}

}  // namespace syncline::detail
