#include "syncline/sequence_classifier.hpp"

#include <algorithm>

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/regression/precisions.hpp"
#include "host/reservoir/readout.hpp"
#include "host/reservoir/setup.hpp"

namespace syncline {

using namespace detail;

struct detail::PooledModel {
  std::shared_ptr<const Network> network;
  Index parts;
  Matrix weights = Matrix();  ///< For each class, and with the intercept last.

  [[nodiscard]] Index width() const { return parts * network->wiring().readout_width(); }

  /// Calls `use(sequences, their features)` for batches of whole sequences.
  template <class Use>
  void pool(Algebra& algebra, const Series& series, const Use& use) const {
    series.require_steps();
    const Index split = parts * network->shape().features;
    OwnedBlock unfinished = algebra.filled(1, width(), 0);
    const auto pool_round = [&](const Round& round) {
      const Buffer<Piece> pieces(algebra.backend(), round.pieces);
      const OwnedBlock means = algebra.filled(pieces.size(), width(), 0);
      algebra.combine({.target = means.some_rows({.begin = 0, .end = 1}), .source = unfinished});
      const auto add = [&](const float* source, Range columns) {
        algebra.backend().run(PoolRows{.source = source,
                                       .width = columns.size() / parts,
                                       .pieces = pieces.data(),
                                       .parts = parts,
                                       .means = means.some_columns(columns)});
      };
      add(round.features, {.begin = 0, .end = split});
      add(round.inputs, {.begin = split, .end = width()});
      const bool goes_on = round.pieces.back().steps.end < round.pieces.back().length;
      const Index whole = means.rows - (goes_on ? 1 : 0);
      unfinished = goes_on ? algebra.copy(means.some_rows({.begin = whole, .end = means.rows}))
                           : algebra.filled(1, width(), 0);
      if (whole > 0) {
        use(Range{.begin = round.first_sequence, .end = round.first_sequence + whole},
            means.some_rows({.begin = 0, .end = whole}));
      }
    };
    run(algebra, *network, series, {.use = pool_round, .floats_per_piece = width()});
  }
};

namespace {

constexpr std::string_view sequence_classifier_kind = "sequence_classifier";
constexpr Index max_parts = 64;
constexpr Index max_classes = 100'000;

void require_parts(Index parts) {
  require(parts >= 1 && parts <= max_parts, "parts is {}; use 1 to {}", parts, max_parts);
}

Index count_classes(std::span<const std::int32_t> classes, const Series& series) {
  require(classes.size() == series.sequences.size(), "there are {} sequences, but {} classes",
          series.sequences.size(), classes.size());
  const auto [least, most] = std::ranges::minmax(classes);
  require(least >= 0 && most < max_classes, "the classes go from {} to {}; use 0 to {}", least,
          most, max_classes - 1);
  return most + 1;
}

}  // namespace

SequenceClassifier::SequenceClassifier(Context& context, const Sequences& u,
                                       std::span<const std::int32_t> classes,
                                       const SequenceClassifierOptions& options)
    : model_(nullptr, nullptr) {
  const Precisions given{.alpha = std::nullopt, .beta = std::nullopt, .ridge = options.ridge};
  require_valid(given);
  require_parts(options.parts);
  const std::shared_ptr<Backend> backend = choose_backend(context, options.reservoir, u, {}, false);
  Algebra algebra(*backend, options.progress);
  const Series series(*backend, u, std::nullopt);
  const Index count = count_classes(classes, series);
  require_room_for_readout(*backend,
                           options.parts * (units_of(options.reservoir) + u.rows.columns));
  model_ = hide<PooledModel>(PooledModel{
      .network = make_network(context, algebra, backend, options.reservoir,
                              measure_channels(algebra, options.reservoir, series), series),
      .parts = options.parts});

  Ridge sums(algebra, model_->width(), count, true);
  model_->pool(algebra, series, [&](Range some, const Block& features) {
    Matrix targets = make_matrix(some.size(), count);
    for (Index r = 0; r < targets.rows; ++r) targets(r, classes[some.begin + r]) = 1;
    sums.add(algebra, features, algebra.upload(targets));
  });
  model_->weights =
      readout_weights(algebra, sums, find_posterior(algebra, sums, given).solution.weights);
}

Matrix SequenceClassifier::scores(const Sequences& u, const ProgressCallback& progress) const {
  const Network& network = *model_->network;
  Algebra algebra(network.backend(), progress);
  const Series series(network.backend(), u, std::nullopt, &network.shape());
  const OwnedBlock weights = algebra.upload(model_->weights);
  const Index width = model_->width();
  Matrix result = make_matrix(std::ssize(series.sequences), class_count());
  model_->pool(algebra, series, [&](Range some, const Block& features) {
    const OwnedBlock found = algebra.copy(
        weights.some_columns({.begin = width, .end = width + 1}).repeated(some.size()));
    algebra.multiply({.left = weights.some_columns({.begin = 0, .end = width}),
                      .right = features.transposed(),
                      .result = found,
                      .kept = 1});
    algebra.download(found.transposed(), &result(some.begin, 0));
  });
  return result;
}

std::vector<std::int32_t> SequenceClassifier::predict(const Sequences& u,
                                                      const ProgressCallback& progress) const {
  const Matrix all = scores(u, progress);
  std::vector<std::int32_t> classes;
  for (auto row = all.values.begin(); row != all.values.end(); row += all.columns)
    classes.push_back(static_cast<std::int32_t>(std::max_element(row, row + all.columns) - row));
  return classes;
}

Reservoir SequenceClassifier::reservoir() const { return Reservoir(model_->network); }
Index SequenceClassifier::class_count() const { return model_->weights.rows; }
Index SequenceClassifier::inputs() const { return model_->network->shape().inputs; }
std::string SequenceClassifier::device() const { return model_->network->backend().name(); }

std::string SequenceClassifier::to_bytes() const {
  io::NpzWriter archive = start_model(sequence_classifier_kind);
  write_wiring(archive, model_->network->wiring());
  archive.add_number("parts", static_cast<double>(model_->parts));
  archive.add("readout", model_->weights);
  return archive.pack();
}

SequenceClassifier SequenceClassifier::from_bytes(Context& context, std::string_view bytes) {
  const io::NpzReader archive = open_model(bytes, sequence_classifier_kind);
  PooledModel model{.network = read_network(context, archive), .parts = archive.count("parts")};
  require_parts(model.parts);
  model.weights = archive.matrix("readout", io::any_extent, model.width() + 1);
  return SequenceClassifier(hide<PooledModel>(std::move(model)));
}

}  // namespace syncline
