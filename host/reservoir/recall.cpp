// Completion by an associative reservoir. Each query starts from one example, so that an ambiguous
// one settles on a solution and not between two.

#include <cmath>
#include <limits>

#include "host/algebra/table.hpp"
#include "host/core/check.hpp"
#include "host/reservoir/associations.hpp"

namespace syncline::detail {
namespace {

constexpr Index stride = 10;  // Steps between two looks.
constexpr int most_looks = 60;
constexpr int patience = 3;  // Looks without a gain.
// In units of the noise.
constexpr double settled_mismatch = 0.02;
constexpr double allowed_mismatch = 3;

/// NaN stays.
std::vector<float> standardized(const Matrix& table, Range rows,
                                std::span<const ChannelUnit> units) {
  std::vector<float> values;
  for (Index r = rows.begin; r < std::min(rows.end, table.rows); ++r) {
    for (Index c = 0; c < table.columns; ++c) {
      require(!std::isinf(table(r, c)), "row {} holds infinity in column {} (counted from 0)", r,
              c);
      values.push_back(units[c].standard(table(r, c)));
    }
  }
  return values;
}

/// Some of the queries, while they settle.
class Batch {
 public:
  Batch(const Algebra& algebra, const Associations& model, const Matrix& partial, Range rows,
        Completion& result)
      : algebra_(algebra),
        model_(model),
        partial_(partial),
        rows_(rows),
        result_(result),
        queries_(standardized(partial, rows, units())),
        states_(network().make_states(rows.size(), network().checked({}).values)),
        readout_(network().backend(), model.readout.values),
        idle_looks_(rows.size()) {}

  void start(const Matrix& near) {
    const Index width = partial_.columns;
    const std::vector<Nearest> nearest = model_.find_nearest(queries_, {}, false);
    const std::vector<float> hints = standardized(near, rows_, units());
    const std::vector<Nearest> chosen =
        hints.empty() ? nearest : model_.find_nearest(queries_, hints, false);
    std::vector<float> guesses = queries_;
    for (std::size_t i = 0; i < hints.size(); ++i) {
      if (std::isnan(guesses[i])) guesses[i] = hints[i];
    }
    const std::vector<Nearest> beside =
        hints.empty() ? nearest : model_.find_nearest(guesses, {}, false);
    std::vector<float> starts;
    std::vector<Lane> lanes;
    for (Index q = 0; q < rows_.size(); ++q) {
      result_.converged[rows_.begin + q] = std::sqrt(nearest[q].square) <= 2 * model_.reach ? 1 : 0;
      // A whole guess among the examples, such as the last solution, is a start itself.
      const std::span guess = std::span(guesses).subspan(q * width, width);
      const bool is_start = std::sqrt(beside[q].square) <= model_.reach &&
                            std::ranges::none_of(guess, [](float v) { return std::isnan(v); });
      for (Index c = 0; c < width; ++c) {
        starts.push_back(is_start
                             ? guess[c]
                             : model_.examples[(c * model_.example_count()) + chosen[q].example]);
        result_.values(rows_.begin + q, c) = units()[c].raw(starts.back());
      }
      result_.mismatch[rows_.begin + q] = is_start
                                              ? std::numeric_limits<double>::infinity()
                                              : mismatch(q, &result_.values(rows_.begin + q, 0));
      lanes.push_back({.steps = Associations::settling_steps, .input_row = q, .from = q});
      running_.push_back(q);
    }
    const Buffer<float> inputs(network().backend(), starts);
    network().drive(algebra_,
                    {.inputs = inputs.data(), .holds_input = true, .readout = readout_.data()},
                    states_.data(), std::move(lanes));
  }

  void settle() {
    Backend& backend = network().backend();
    const Buffer<float> inputs(backend, queries_);
    const Buffer<ChannelUnit> loop(backend, std::vector<ChannelUnit>(partial_.columns));
    for (int look = 0; look < most_looks && !running_.empty(); ++look) {
      std::vector<Lane> lanes;
      lanes.reserve(running_.size());
      for (const Index q : running_)
        lanes.push_back(
            {.steps = stride, .input_row = q, .record_row = stride * std::ssize(lanes), .from = q});
      const Index size = std::ssize(lanes) * stride * partial_.columns;
      keep_best(backend_output<double>(backend, size, [&](double* outputs) {
        network().drive(algebra_,
                        {.inputs = inputs.data(),
                         .holds_input = true,
                         .loop = loop.data(),
                         .readout = readout_.data(),
                         .outputs = outputs},
                        states_.data(), lanes);
      }));
    }
  }

 private:
  [[nodiscard]] const Network& network() const { return *model_.network; }
  [[nodiscard]] std::span<const ChannelUnit> units() const {
    return network().wiring().channels.inputs;
  }

  [[nodiscard]] double mismatch(Index q, const double* values) const {
    double worst = 0;
    for (Index c = 0; c < partial_.columns; ++c)
      worst =
          std::fmax(worst, std::fabs(values[c] - partial_(rows_.begin + q, c)) / units()[c].scale);
    return worst;
  }

  /// Where solutions are not isolated, the state drifts along them, and may leave the examples.
  void keep_best(const std::vector<double>& outputs) {
    for (Index k = 0; k < std::ssize(running_); ++k) {
      const Index q = running_[k];
      const double* last = &outputs[(((k + 1) * stride) - 1) * partial_.columns];
      double& best = result_.mismatch[rows_.begin + q];
      const double own = mismatch(q, last);
      idle_looks_[q] = own < 0.98 * best ? 0 : idle_looks_[q] + 1;
      if (own < settled_mismatch * model_.noise) idle_looks_[q] = patience;
      if (own >= best) continue;
      best = own;
      std::copy_n(last, partial_.columns, &result_.values(rows_.begin + q, 0));
    }
    std::erase_if(running_, [&](Index q) { return idle_looks_[q] >= patience; });
  }

  const Algebra& algebra_;
  const Associations& model_;
  const Matrix& partial_;
  Range rows_;
  Completion& result_;
  std::vector<float> queries_;
  Buffer<float> states_;
  Buffer<double> readout_;
  std::vector<int> idle_looks_;
  std::vector<Index> running_;
};

void require_shape(const Matrix& table, Index rows, Index columns, std::string_view name) {
  require(
      table.rows == rows && table.columns == columns && std::ssize(table.values) == rows * columns,
      "{} has {} rows and {} columns, but needs {} and {}", name, table.rows, table.columns, rows,
      columns);
}

}  // namespace

std::vector<Nearest> Associations::find_nearest(std::span<const float> queries,
                                                std::span<const float> hints,
                                                bool skips_equal) const {
  Backend& backend = network->backend();
  const Buffer<float> own_queries(backend, queries);
  const Buffer<float> own_hints = hints.empty() ? Buffer<float>() : Buffer<float>(backend, hints);
  const Buffer<float> own_examples(backend, examples);
  const Index count = std::ssize(queries) / components();
  return backend_output<Nearest>(backend, count, [&](Nearest* found) {
    backend.run(FindNearest{.queries = own_queries.data(),
                            .hints = own_hints.data(),
                            .query_count = count,
                            .examples = own_examples.data(),
                            .example_count = example_count(),
                            .width = components(),
                            .skips_equal = skips_equal,
                            .found = found});
  });
}

Completion recall(Algebra& algebra, const Associations& model, const Matrix& partial,
                  const Matrix& near) {
  require_shape(partial, partial.rows, model.components(), "the query");
  if (near.rows != 0) require_shape(near, partial.rows, partial.columns, "near");
  Completion result{.values = make_matrix(partial.rows, partial.columns),
                    .mismatch = std::vector<double>(partial.rows),
                    .converged = std::vector<std::uint8_t>(partial.rows)};
  for_each_batch(algebra, "recall", partial.rows, model.network->shape().units, [&](Range rows) {
    Batch batch(algebra, model, partial, rows, result);
    batch.start(near);
    batch.settle();
  });
  for (Index r = 0; r < partial.rows; ++r) {
    if (result.mismatch[r] > allowed_mismatch * model.noise) result.converged[r] = 0;
    for (Index c = 0; c < partial.columns; ++c) {
      if (!std::isnan(partial(r, c))) result.values(r, c) = partial(r, c);
    }
  }
  return result;
}

}  // namespace syncline::detail
