// Draws the weights of tanh units, or takes the caller's.

#include "host/reservoir/wiring.hpp"

#include <cmath>
#include <numeric>

#include "host/algebra/table.hpp"
#include "host/core/check.hpp"
#include "host/reservoir/sparse_rows.hpp"
#include "host/reservoir/spectral_radius.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {
namespace {

constexpr double usual_sources = 10;
constexpr double largest_scaling = 1e6;

enum class Stream : std::uint8_t { recurrent, input, feedback, bias };

Draws draws_of(const ReservoirOptions& options, Stream stream, Index unit) {
  return {options.seed, static_cast<std::uint32_t>(stream), unit};
}

void require_scaling(double value, std::string_view name) {
  require(value >= 0 && value <= largest_scaling, "{} is {}; use 0 to {:g}", name, value,
          largest_scaling);
}

/// Every unit hears equally many, give or take one. So panels need no padding, and there is always
/// a cycle. No weight is near 0, so neither is the radius.
SparseMatrix draw_recurrent(const Threads& threads, const ReservoirOptions& options) {
  const Index units = options.units;
  const auto size = static_cast<double>(units);
  const double density = options.density.value_or(std::min(1.0, usual_sources / size));
  require(density > 0 && density <= 1, "density is {}; use more than 0, and at most 1", density);
  const double sources = std::max(1.0, density * size);
  require_host_memory(24 * sources * size, "the recurrent weights");
  SparseMatrix matrix;
  for (Index r = 0; r <= units; ++r)
    matrix.offsets.push_back(std::llround(sources * static_cast<double>(r)));
  matrix.columns.resize(matrix.offsets.back());
  matrix.values.resize(matrix.offsets.back());
  threads.for_ranges(units, 256, [&](Range rows) {
    std::vector<bool> taken(units);
    for (Index r = rows.begin; r < rows.end; ++r) {
      Draws draws = draws_of(options, Stream::recurrent, r);
      const Range row = row_of(matrix, r);
      const std::span columns = std::span(matrix.columns).subspan(row.begin, row.size());
      std::ranges::iota(columns, units - row.size());
      if (row.size() < units) {
        for (std::int32_t& column : columns) {  // Floyd's sampling.
          if (const std::int32_t drawn = draws.below(column + 1); !taken[drawn]) column = drawn;
          taken[column] = true;
        }
        for (const std::int32_t column : columns) taken[column] = false;
        std::ranges::sort(columns);
      }
      for (Index e = row.begin; e < row.end; ++e) {
        const float centred = draws.uniform() - 0.5F;
        matrix.values[e] = centred + std::copysign(0.5F, centred);
      }
    }
  });
  return matrix;
}

SparseMatrix make_recurrent(const Threads& threads, const ReservoirOptions& options,
                            const ProgressCallback& progress) {
  const SparseMatrix& given = options.weights.recurrent;
  const bool is_drawn = given.offsets.empty();
  SparseMatrix matrix = is_drawn ? draw_recurrent(threads, options)
                                 : tidied(given, rows_of(given), "the recurrent weights");
  if (!is_drawn && !options.spectral_radius) return matrix;
  const double wanted = setting_of(options).spectral_radius;
  const double radius = wanted > 0 ? find_spectral_radius(threads, matrix, progress) : 1;
  require(radius > 0,
          "the recurrent weights have the spectral radius 0, which no scaling changes; leave "
          "spectral_radius unset");
  for (float& value : matrix.values) value = static_cast<float>(value * wanted / radius);
  return tidied(matrix, rows_of(matrix), "the scaled recurrent weights");
}

/// Some columns of the dense weights.
struct Part {
  std::string_view name;
  Stream stream;
  Range columns;
  const Matrix& given;
  std::optional<double> scaling;
  double usual_scaling;
};

void fill(Matrix& dense, const ReservoirOptions& options, const Part& part) {
  const Index width = part.columns.size();
  const bool is_drawn = part.given.values.empty();
  if (!is_drawn) {
    require_filled(part.given, part.name);
    require(part.given.rows == dense.rows && part.given.columns == width,
            "{} has the shape ({}, {}), but needs ({}, {}): a row for each unit", part.name,
            part.given.rows, part.given.columns, dense.rows, width);
  }
  const double factor =
      is_drawn ? part.scaling.value_or(part.usual_scaling) / std::sqrt(std::max<Index>(width, 1))
               : part.scaling.value_or(1);
  // Units that differ widely in their drive give both memory and nonlinearity.
  const int power = part.stream == Stream::bias ? 1 : 3;
  for (Index r = 0; r < dense.rows; ++r) {
    Draws draws = draws_of(options, part.stream, r);
    for (Index c = 0; c < width; ++c) {
      const double weight =
          factor * (is_drawn ? std::pow((2 * draws.uniform()) - 1, power) : part.given(r, c));
      require(std::fabs(weight) <= largest_signal, "{} holds {:g}; the limit is {:g}", part.name,
              weight, largest_signal);
      dense(r, part.columns.begin + c) = static_cast<float>(weight);
    }
  }
}

}  // namespace

void require_valid(const ReservoirSetting& setting) {
  require_scaling(setting.spectral_radius, "spectral_radius");
  require_scaling(setting.input_scaling, "input_scaling");
  require_scaling(setting.bias_scaling, "bias_scaling");
  require(setting.leak > 0 && setting.leak <= 1, "leak is {}; use more than 0, and at most 1",
          setting.leak);
}

ReservoirSetting setting_of(const ReservoirOptions& options) {
  const ReservoirSetting usual;
  const ReservoirSetting setting{
      .spectral_radius = options.spectral_radius.value_or(usual.spectral_radius),
      .leak = options.leak.value_or(usual.leak),
      .input_scaling = options.input_scaling.value_or(usual.input_scaling),
      .bias_scaling = options.bias_scaling.value_or(usual.bias_scaling)};
  require_valid(setting);
  require_scaling(options.feedback_scaling.value_or(0), "feedback_scaling");
  return setting;
}

bool has_given_weights(const ReservoirOptions& options) {
  return !options.weights.recurrent.offsets.empty() || !options.weights.input.values.empty();
}

bool has_feedback(const ReservoirOptions& options, Index inputs) {
  return !options.weights.feedback.values.empty() ||
         options.feedback_scaling.value_or(inputs == 0 ? 1 : 0) > 0;
}

Index units_of(const ReservoirChoice& choice) {
  Index units = std::visit([](const auto& options) { return options.units; }, choice);
  if (const auto* options = std::get_if<ReservoirOptions>(&choice);
      options != nullptr && !options->weights.recurrent.offsets.empty())
    units = rows_of(options->weights.recurrent);
  return units;
}

void require_units(Index units) {
  require(units > 0 && units <= max_units, "units is {}; use 1 to {}", units, max_units);
}

Wiring wire_reservoir(const Threads& threads, const ReservoirOptions& options,
                      ChannelUnits channels, const ProgressCallback& progress) {
  const ReservoirSetting setting = setting_of(options);
  SparseMatrix recurrent = make_recurrent(threads, options, progress);
  const Index units = rows_of(recurrent);
  const Index inputs = std::ssize(channels.inputs);
  const StateShape shape{.variables = TanhCell::variables,
                         .units = units,
                         .features = units,
                         .inputs = inputs,
                         .outputs = std::ssize(channels.outputs),
                         .feeds_back = has_feedback(options, inputs)};
  require(!shape.feeds_back || shape.outputs > 0, "feedback needs outputs, and this has none");
  require(shape.channels() > 0, "there is neither input nor feedback");

  const ReservoirWeights& given = options.weights;
  const Index last = shape.channels();
  Matrix dense = make_matrix(units, last + 1);
  fill(dense, options,
       {.name = "input_weights",
        .stream = Stream::input,
        .columns = {.begin = 0, .end = inputs},
        .given = given.input,
        .scaling = options.input_scaling,
        .usual_scaling = setting.input_scaling});
  fill(dense, options,
       {.name = "feedback_weights",
        .stream = Stream::feedback,
        .columns = {.begin = inputs, .end = last},
        .given = given.feedback,
        .scaling = options.feedback_scaling,
        .usual_scaling = setting.input_scaling});
  fill(dense, options,
       {.name = "bias",
        .stream = Stream::bias,
        .columns = {.begin = last, .end = last + 1},
        .given = {.rows = std::ssize(given.bias), .columns = 1, .values = given.bias},
        .scaling = options.bias_scaling,
        .usual_scaling = has_given_weights(options) ? 0 : setting.bias_scaling});
  return {.cell = TanhCell{},
          .shape = shape,
          .channels = std::move(channels),
          .sparse = std::move(recurrent),
          .dense = std::move(dense),
          .leak = setting.leak,
          .parallel_in_time = options.parallel_in_time};
}

}  // namespace syncline::detail
