#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/algebra/table.hpp"
#include "kernels/reservoir/drive.hpp"
#include "syncline/reservoir.hpp"

namespace syncline::detail {

/// The caller's inputs and targets, and the sequences to take from them.
struct Series {
  /// Without a shape, any numbers of columns will do.
  Series(Backend& backend, const Sequences& u, const std::optional<MatrixView>& y,
         const StateShape* shape = nullptr);
  /// Steps without data.
  explicit Series(Index steps) : sequences{{.begin = 0, .end = steps}} {}

  [[nodiscard]] Index steps() const;
  [[nodiscard]] Range longest() const;
  [[nodiscard]] Series with(std::vector<Range> others) const;
  /// As far as it takes to have this many steps.
  [[nodiscard]] Series first_steps(Index count) const;
  /// Throws if a sequence is empty.
  void require_steps() const;

  std::optional<Table> inputs;
  std::optional<Table> targets;  ///< They are fed back in place of the outputs.
  std::vector<Range> sequences;
};

/// Standardises these rows of a table, one range after another.
Buffer<float> read_rows(const Algebra& algebra, const std::optional<Table>& table,
                        const ChannelUnit* units, std::span<const Range> ranges);

}  // namespace syncline::detail
