#pragma once

#include "host/manifold/descent.hpp"

namespace syncline::detail {

struct FittedLayout {
  Layout layout;
  Descent descent{};
  std::string start{};
};

/// The rows of the options' values and starts are those of y. `host` is an algebra on the CPU.
FittedLayout fit_layout(Algebra& algebra, const Algebra& host, const Matrix& y,
                        const UkrOptions& options);

/// The options for these rows alone.
UkrOptions select_rows(const UkrOptions& options, std::span<const Index> rows);

/// The fixed axes have their values, at a scale that suits their spread. The others are 0.
Layout fixed_layout(const UkrOptions& options, Index rows);

/// The same for demonstrations, each of which has one place on the free axes.
FittedLayout fit_demonstrations(Algebra& algebra, const Algebra& host, const Matrix& y,
                                const UkrOptions& options);

/// Those that are fixed, or the others.
std::vector<Index> axes_of(const Chart& chart, bool fixed);

}  // namespace syncline::detail
