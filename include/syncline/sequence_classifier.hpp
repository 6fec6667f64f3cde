#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "syncline/reservoir.hpp"

namespace syncline {

namespace detail {
struct PooledModel;
}

struct SequenceClassifierOptions {
  ReservoirChoice reservoir{};
  int parts = 2;                  ///< The readout sees the mean state in each of this many.
  std::optional<double> ridge{};  ///< If unset, it comes from the evidence.
  ProgressCallback progress{};
};

/// Gives whole sequences a class, by a linear readout of a reservoir or a liquid.
class SYNCLINE_API SequenceClassifier : public Stored<SequenceClassifier> {
 public:
  /// A class for each sequence, counted from 0.
  SequenceClassifier(Context& context, const Sequences& u, std::span<const std::int32_t> classes,
                     const SequenceClassifierOptions& options = {});

  [[nodiscard]] std::vector<std::int32_t> predict(const Sequences& u,
                                                  const ProgressCallback& progress = {}) const;
  /// A row for each sequence. It aims at 1 in the column of its class, and at 0 in the others.
  [[nodiscard]] Matrix scores(const Sequences& u, const ProgressCallback& progress = {}) const;

  [[nodiscard]] Reservoir reservoir() const;
  [[nodiscard]] Index class_count() const;
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;

  [[nodiscard]] std::string to_bytes() const;
  static SequenceClassifier from_bytes(Context& context, std::string_view bytes);

 private:
  explicit SequenceClassifier(detail::Hidden<detail::PooledModel> model)
      : model_(std::move(model)) {}

  detail::Hidden<detail::PooledModel> model_;
};

}  // namespace syncline
