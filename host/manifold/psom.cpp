#include "syncline/psom.hpp"

#include <cmath>
#include <numbers>

#include "host/core/backends.hpp"
#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/manifold/psom_model.hpp"

namespace syncline {

using namespace detail;

namespace {

constexpr std::string_view psom_kind = "psom";

template <class Place>
std::vector<double> spaced(int count, double low, double high, const Place& place) {
  require(count >= 2, "an axis has {} nodes; use at least 2", count);
  require(low < high && std::isfinite(high - low), "an axis goes from {} to {}; it must rise", low,
          high);
  std::vector<double> nodes(count);
  for (int i = 0; i < count; ++i)
    nodes[i] = std::lerp(low, high, place(static_cast<double>(i) / (count - 1)));
  return nodes;
}

}  // namespace

std::vector<double> even_nodes(int count, double low, double high) {
  return spaced(count, low, high, std::identity());
}

std::vector<double> chebyshev_nodes(int count, double low, double high) {
  return spaced(count, low, high,
                [](double share) { return (1 + std::sin(std::numbers::pi * (share - 0.5))) / 2; });
}

Matrix grid_points(const GridAxes& axes) {
  Matrix points = make_matrix(count_nodes(axes), std::ssize(axes));
  for (Index n = 0; n < points.rows; ++n) {
    for (Index a = points.columns - 1, rest = n; a >= 0; rest /= std::ssize(axes[a--]))
      points(n, a) = axes[a][rest % std::ssize(axes[a])];
  }
  return points;
}

PSOM::PSOM(Context& context, const GridAxes& axes, const MatrixView& nodes,
           const PsomOptions& options)
    : model_(nullptr, nullptr) {
  const Index count = count_nodes(axes);
  require(nodes.rows == count, "the grid has {} nodes, but there are {} rows", count, nodes.rows);
  const std::shared_ptr<Backend> backend = context.backends().choose({.input_gpu = nodes.gpu});
  model_ = hide<PsomModel>(backend, axes, choose_windows(axes, options.window),
                           read_matrix(Algebra(*backend, {}), nodes, "the nodes"));
}

PSOM PSOM::from_samples(Context& context, const GridAxes& axes, const MatrixView& samples,
                        const SomOptions& options) {
  const auto work =
      static_cast<double>(count_nodes(axes)) * static_cast<double>(samples.rows * samples.columns);
  require(samples.rows > 0, "there are no samples");
  require(options.epochs >= 1 && options.refinements >= 0,
          "epochs is {} and refinements {}; use at least 1 and 0", options.epochs,
          options.refinements);
  const std::vector<int> windows = choose_windows(axes, options.window);
  const std::shared_ptr<Backend> backend = context.backends().choose(
      {.core_seconds = 2e-10 * work * options.epochs, .input_gpu = samples.gpu});
  Algebra algebra(*backend, options.progress);
  return PSOM(
      hide<PsomModel>(backend, axes, windows,
                      organize_nodes(algebra, Algebra(context.backends().cpu()), backend, axes,
                                     read_matrix(algebra, samples, "the samples"), options)));
}

Matrix PSOM::map(const MatrixView& coordinates, const ProgressCallback& progress) const {
  Algebra algebra(model_->backend(), progress);
  return model_->map(algebra, read_matrix(algebra, coordinates, "s", std::ssize(axes())), false);
}

Matrix PSOM::jacobian(const MatrixView& coordinates, const ProgressCallback& progress) const {
  Algebra algebra(model_->backend(), progress);
  return model_->map(algebra, read_matrix(algebra, coordinates, "s", std::ssize(axes())), true);
}

Inversion PSOM::complete(const Matrix& partial, const InversionOptions& options) const {
  Algebra algebra(model_->backend(), options.progress);
  return model_->invert(algebra, partial, options);
}

const GridAxes& PSOM::axes() const { return model_->axes(); }
const Matrix& PSOM::nodes() const { return model_->nodes(); }
Index PSOM::inputs() const { return nodes().columns; }
std::string PSOM::device() const { return model_->backend().name(); }

std::string PSOM::to_bytes() const {
  io::NpzWriter archive = start_model(psom_kind);
  archive.add("nodes", nodes());
  archive.add_indices<std::int32_t>("windows", model_->windows());
  for (std::size_t a = 0; a < axes().size(); ++a) archive.add(fmt::format("axis_{}", a), axes()[a]);
  return archive.pack();
}

PSOM PSOM::from_bytes(Context& context, std::string_view bytes) {
  const io::NpzReader archive = open_model(bytes, psom_kind);
  GridAxes axes;
  std::vector<int> windows;
  for (const double window : archive.vector("windows")) {
    axes.push_back(archive.vector(fmt::format("axis_{}", axes.size())));
    const auto nodes = static_cast<double>(axes.back().size());
    require(window >= 2 && window <= nodes, "it has a window of {} on an axis of {} nodes", window,
            nodes);
    windows.push_back(static_cast<int>(window));
  }
  Matrix nodes = archive.matrix("nodes", count_nodes(axes));
  return PSOM(hide<PsomModel>(context.backends().choose({}), std::move(axes), std::move(windows),
                              std::move(nodes)));
}

}  // namespace syncline
