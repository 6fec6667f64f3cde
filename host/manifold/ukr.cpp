#include "syncline/ukr.hpp"

#include <numeric>

#include "host/core/backends.hpp"
#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/manifold/data_frame.hpp"
#include "host/manifold/projection.hpp"
#include "host/manifold/ukr_fit.hpp"

namespace syncline {

using namespace detail;

struct detail::UkrModel {
  UkrModel(std::shared_ptr<Backend> own_backend, DataFrame own_frame, Matrix own_y,
           Layout own_layout, UkrKernel kernel)
      : backend(std::move(own_backend)),
        frame(std::move(own_frame)),
        y(std::move(own_y)),
        layout(std::move(own_layout)),
        smoother(*backend, y, kernel) {
    smoother.place(layout.embed());
  }

  /// Of rows in the frame.
  [[nodiscard]] Matrix project(Algebra& algebra, const Matrix& rows) const {
    return (projector ? *projector : projector.emplace(algebra, smoother, layout))
        .project(algebra, rows);
  }

  /// Joins what `pick(latent points, their values)` gives for each batch.
  template <class Pick>
  [[nodiscard]] Matrix evaluate(Algebra& algebra, const Matrix& x, Index columns, bool with_slopes,
                                const Pick& pick) const {
    Matrix result = make_matrix(x.rows, columns);
    for_query_batches(algebra, smoother, x.rows, [&](Range rows) {
      const Matrix latent = slice_rows(x, rows);
      std::ranges::copy(pick(latent, smoother.evaluate(layout.chart.embed(latent), with_slopes)),
                        &result(rows.begin, 0));
    });
    return result;
  }

  [[nodiscard]] Matrix images(Algebra& algebra, const Matrix& x) const {
    return frame.given(evaluate(
        algebra, x, y.columns, false,
        [](const Matrix&, Smoother::Values found) { return std::move(found.values.values); }));
  }

  [[nodiscard]] Matrix read_latent(const Algebra& algebra, const MatrixView& x) const {
    return read_matrix(algebra, x, "x", layout.chart.size());
  }

  std::shared_ptr<Backend> backend;
  DataFrame frame;
  Matrix y;  ///< In the frame, and without outliers and repeats; and so is the layout.
  Layout layout;
  Smoother smoother;
  std::vector<Index> kept;  ///< The rows of the embedding that those are.
  UkrFit fit{.embedding = {}};
  mutable std::optional<Projector> projector;  ///< Made on first use.
};

namespace {

constexpr std::string_view ukr_kind = "ukr";
// The roles of rows in a file.
constexpr double kept_row = 0;
constexpr double outlying_row = 1;
constexpr double repeated_row = 2;
constexpr Index max_rows = 100'000'000;
constexpr Index max_demonstrations = 2000;

void require_sizes(Index rows, Index axes) {
  require(rows >= 2 && rows <= max_rows, "data has {} rows; leaving one out takes 2 to {}", rows,
          max_rows);
  require(axes >= 1 && axes <= max_manifold_axes, "there are {} latent axes; use 1 to {}", axes,
          max_manifold_axes);
}

void require_moderate(const Matrix& matrix, std::string_view name) {
  require_filled(matrix, name);
  require_partial(matrix, matrix.columns, name);
}

void require_valid(const UkrOptions& options, Index rows) {
  const Index axes = std::ssize(options.axes);
  require_sizes(rows, axes);
  require(options.steps >= 0, "steps is {}; it must not be negative", options.steps);
  require(options.starts_from_pca || options.starts_from_spectral || !options.starts.empty(),
          "there is no start");
  bool has_fixed = false;
  for (const auto& [period, values] : options.axes) {
    require(
        period.value_or(1) >= 1 / ReadBlock::largest && period.value_or(1) <= ReadBlock::largest,
        "a period is {}; use 1e-100 to 1e100", period.value_or(1));
    if (values.empty()) continue;
    has_fixed = true;
    require(std::ssize(values) == rows, "a fixed axis has {} values, but data has {} rows",
            values.size(), rows);
    require_moderate({.rows = rows, .columns = 1, .values = values}, "a fixed axis");
  }
  for (const Matrix& start : options.starts) {
    require_moderate(start, "a start");
    require(start.rows == rows && start.columns == axes,
            "a start has the shape ({}, {}), but needs ({}, {})", start.rows, start.columns, rows,
            axes);
  }
  if (options.lengths.empty()) return;
  require(has_fixed && options.starts.empty(),
          "demonstrations need a fixed axis, such as time, and take no start");
  require(std::ssize(options.lengths) <= max_demonstrations,
          "there are {} demonstrations; the limit is {}", options.lengths.size(),
          max_demonstrations);
  const auto [shortest, longest] = std::ranges::minmax(options.lengths);
  require(shortest > 0 && longest <= rows &&
              std::reduce(options.lengths.begin(), options.lengths.end()) == rows,
          "the demonstrations' lengths must be positive, and add up to the {} rows", rows);
}

std::shared_ptr<Backend> choose_for(Context& context, const MatrixView& y, double passes, int gpu) {
  const auto rows = static_cast<double>(y.rows);
  const auto columns = static_cast<double>(y.columns);
  return context.backends().choose({.core_seconds = 1e-10 * passes * rows * rows * (columns + 16),
                                    .device_bytes = 48 * rows * (columns + 16),
                                    .input_gpu = std::max(y.gpu, gpu)});
}

std::vector<Index> all_but(Index count, std::span<const Index> left_out) {
  std::vector<Index> kept;
  std::ranges::set_difference(count_to(count), left_out, std::back_inserter(kept));
  return kept;
}

/// For each row, the first that is the same, also on the fixed axes. A row's twin would stand in
/// for it when it is left out, and then nothing would be smoothed.
std::vector<Index> find_originals(const Matrix& y, const UkrOptions& options) {
  std::vector<Index> originals = count_to(y.rows);
  if (!options.lengths.empty()) return originals;
  const auto is_before = [&](Index a, Index b) {
    for (const LatentAxis& axis : options.axes) {
      if (!axis.values.empty() && axis.values[a] != axis.values[b])
        return axis.values[a] < axis.values[b];
    }
    const auto row = [&](Index r) { return std::span(y.values).subspan(r * y.columns, y.columns); };
    return std::ranges::lexicographical_compare(row(a), row(b));
  };
  std::vector<Index> order = originals;
  std::ranges::stable_sort(order, is_before);
  for (Index k = 1; k < y.rows; ++k) {
    if (!is_before(order[k - 1], order[k])) originals[order[k]] = originals[order[k - 1]];
  }
  return originals;
}

std::vector<double> bandwidths_of(const Chart& chart) {
  std::vector<double> bandwidths;
  bandwidths.reserve(chart.axes.size());
  for (const Chart::Axis& axis : chart.axes) bandwidths.push_back(1 / axis.scale);
  return bandwidths;
}

}  // namespace

UkrError ukr_error(Context& context, const MatrixView& x, const MatrixView& y, UkrKernel kernel,
                   const ProgressCallback& progress) {
  require_sizes(y.rows, x.columns);
  require(x.rows == y.rows, "x has {} rows, but y has {}", x.rows, y.rows);
  const std::shared_ptr<Backend> backend = choose_for(context, y, 1, x.gpu);
  const Algebra algebra(*backend, progress);
  Matrix data = read_matrix(algebra, y, "y");
  const DataFrame frame = DataFrame::of(data, false);
  data = frame.own(std::move(data));
  Matrix latent = read_matrix(algebra, x, "x");
  DataFrame centring = DataFrame::of(latent, false);
  std::ranges::fill(centring.scales, 1);
  Smoother smoother(*backend, data, kernel);
  smoother.place(centring.own(std::move(latent)));
  UkrError result{.error = 0, .gradient = {}};
  result.error = frame.error_unit * smoother.error(algebra, &result.gradient);
  for (double& slope : result.gradient.values) slope *= frame.error_unit;
  return result;
}

UKR::UKR(Context& context, const MatrixView& y, const UkrOptions& options)
    : model_(nullptr, nullptr) {
  require_valid(options, y.rows);
  const std::shared_ptr<Backend> backend =
      choose_for(context, y, 30 + (options.steps / 10.0), host_memory);
  Algebra algebra(*backend, options.progress);
  const Algebra host(context.backends().cpu());
  Matrix all = read_matrix(algebra, y, "data");
  const DataFrame frame = DataFrame::of(all, options.standardize);
  all = frame.own(std::move(all));
  const bool has_demonstrations = !options.lengths.empty();
  const std::vector<Index> outliers =
      options.drops_outliers && !has_demonstrations ? find_outliers(all) : std::vector<Index>();
  std::vector<Index> kept = all_but(all.rows, outliers);
  std::vector<Index> originals = find_originals(all, options);
  if (std::ranges::all_of(kept, [&](Index r) { return originals[r] == originals[kept[0]]; }))
    originals = count_to(all.rows);
  for (const Index r : outliers) originals[r] = r;
  std::erase_if(kept, [&](Index r) { return originals[r] != r; });
  const Matrix far = select_rows(all, outliers);
  Matrix data = std::ssize(kept) == all.rows ? std::move(all) : select_rows(all, kept);

  FittedLayout found = (has_demonstrations ? fit_demonstrations : fit_layout)(
      algebra, host, data, select_rows(options, kept));
  model_ = hide<UkrModel>(backend, frame, std::move(data), std::move(found.layout), options.kernel);
  UkrFit& fit = model_->fit = {.embedding = make_matrix(y.rows, model_->layout.chart.size()),
                               .outliers = outliers,
                               .bandwidths = bandwidths_of(model_->layout.chart),
                               .error = frame.error_unit * found.descent.error,
                               .start = std::move(found.start),
                               .steps = found.descent.steps,
                               .converged = found.descent.converged};
  place_rows(model_->layout.latent, kept, fit.embedding);
  if (!outliers.empty()) place_rows(model_->project(algebra, far), outliers, fit.embedding);
  for (const Index a : axes_of(model_->layout.chart, true)) {
    for (const Index r : outliers) fit.embedding(r, a) = options.axes[a].values[r];
  }
  fit.embedding = select_rows(fit.embedding, originals);
  model_->kept = std::move(kept);
}

const UkrFit& UKR::fit() const { return model_->fit; }
Index UKR::inputs() const { return model_->y.columns; }
std::string UKR::device() const { return model_->backend->name(); }

Matrix UKR::transform(const MatrixView& y, const ProgressCallback& progress) const {
  Algebra algebra(*model_->backend, progress);
  return model_->project(algebra, model_->frame.own(read_matrix(algebra, y, "data", inputs())));
}

UkrProjection UKR::complete(const Matrix& partial, const ProgressCallback& progress) const {
  require_partial(partial, inputs(), "the query");
  Algebra algebra(*model_->backend, progress);
  Matrix latent = model_->project(algebra, model_->frame.own(partial));
  Matrix values = model_->images(algebra, latent);
  return {.latent = std::move(latent), .values = std::move(values)};
}

Matrix UKR::inverse_transform(const MatrixView& x, const ProgressCallback& progress) const {
  Algebra algebra(*model_->backend, progress);
  return model_->images(algebra, model_->read_latent(algebra, x));
}

Matrix UKR::jacobian(const MatrixView& x, const ProgressCallback& progress) const {
  Algebra algebra(*model_->backend, progress);
  const Chart& chart = model_->layout.chart;
  return model_->evaluate(algebra, model_->read_latent(algebra, x), inputs() * chart.size(), true,
                          [&](const Matrix& latent, const Smoother::Values& found) {
                            std::vector<double> slopes =
                                chart.pull_back(latent, found.slopes).values;
                            for (Index i = 0; i < std::ssize(slopes); ++i)
                              slopes[i] *= model_->frame.scales[i / chart.size() % inputs()];
                            return slopes;
                          });
}

Matrix UKR::density(const MatrixView& x, const ProgressCallback& progress) const {
  Algebra algebra(*model_->backend, progress);
  return model_->evaluate(algebra, model_->read_latent(algebra, x), 1, false,
                          [&](const Matrix&, Smoother::Values found) {
                            for (double& weight : found.weights)
                              weight /= static_cast<double>(model_->y.rows);
                            return std::move(found.weights);
                          });
}

std::string UKR::to_bytes() const {
  io::NpzWriter archive = start_model(ukr_kind);
  const UkrFit& own = model_->fit;
  archive.add("kernel", model_->smoother.rule().is_quartic ? "quartic" : "gaussian");
  archive.add("data", model_->y);
  archive.add("centres", model_->frame.centres);
  archive.add("scales", model_->frame.scales);
  archive.add("embedding", own.embedding);
  std::vector roles(own.embedding.rows, repeated_row);
  for (const Index r : model_->kept) roles[r] = kept_row;
  for (const Index r : own.outliers) roles[r] = outlying_row;
  archive.add("roles", roles);
  Matrix axes{.rows = own.embedding.columns, .columns = 3, .values = {}};
  for (const Chart::Axis& axis : model_->layout.chart.axes)
    axes.values.insert(axes.values.end(), {axis.period, axis.origin, axis.scale});
  archive.add("periods_origins_scales", axes);
  archive.add_number("error", own.error);
  archive.add("start", own.start);
  archive.add("steps", own.steps);
  archive.add("converged", own.converged ? 1 : 0);
  return archive.pack();
}

UKR UKR::from_bytes(Context& context, std::string_view bytes) {
  const io::NpzReader archive = open_model(bytes, ukr_kind);
  UkrFit fit{.embedding = archive.matrix("embedding"),
             .error = archive.number("error"),
             .start = archive.text("start"),
             .steps = static_cast<int>(archive.count("steps")),
             .converged = archive.count("converged") != 0};
  const std::vector<double> roles = archive.vector("roles", fit.embedding.rows);
  const auto rows_in = [&](double role) {
    std::vector<Index> rows = count_to(std::ssize(roles));
    std::erase_if(rows, [&](Index r) { return roles[r] != role; });
    return rows;
  };
  fit.outliers = rows_in(outlying_row);
  Layout layout{.chart = {}, .latent = select_rows(fit.embedding, rows_in(kept_row))};
  require_sizes(layout.latent.rows, layout.latent.columns);
  const Matrix axes = archive.matrix("periods_origins_scales", layout.latent.columns, 3);
  for (Index a = 0; a < axes.rows; ++a) {
    require(axes(a, 0) >= 0 && axes(a, 2) > 0, "its axis {} has a negative period or no scale", a);
    layout.chart.axes.push_back({.period = axes(a, 0), .origin = axes(a, 1), .scale = axes(a, 2)});
  }
  require_filled(layout.embed(), "its embedding");
  fit.bandwidths = bandwidths_of(layout.chart);

  Matrix y = archive.matrix("data", layout.latent.rows);
  DataFrame frame{.centres = archive.vector("centres", y.columns),
                  .scales = archive.vector("scales", y.columns)};
  const std::string kernel = archive.text("kernel");
  require(std::ranges::min(frame.scales) > 0 && (kernel == "gaussian" || kernel == "quartic"),
          "its scales or its kernel are not valid");
  std::shared_ptr<Backend> backend = choose_for(context, y, 0.1, host_memory);
  UKR model(hide<UkrModel>(std::move(backend), std::move(frame), std::move(y), std::move(layout),
                           kernel == "quartic" ? UkrKernel::quartic : UkrKernel::gaussian));
  model.model_->fit = std::move(fit);
  model.model_->kept = rows_in(kept_row);
  return model;
}

}  // namespace syncline
