#pragma once

#include "host/manifold/chart.hpp"
#include "host/manifold/smoother.hpp"

namespace syncline::detail {

/// Finds the latent points whose images are nearest to some rows.
class Projector {
 public:
  /// The smoother must be at the layout, and both must outlive this.
  Projector(Algebra& algebra, const Smoother& smoother, const Layout& layout);

  /// By the components that are not NaN.
  [[nodiscard]] Matrix project(Algebra& algebra, const Matrix& rows) const;

 private:
  [[nodiscard]] Matrix project_batch(const Algebra& algebra, const Matrix& rows) const;

  const Smoother* smoother_;
  const Layout* layout_;
  OwnedTiles images_;  ///< Of the layout's points.
  double least_weight_;
};

/// Calls `use(rows)` for batches of queries that keep a call responsive.
template <class Use>
void for_query_batches(Algebra& algebra, const Smoother& smoother, Index rows, const Use& use) {
  const Index work = (smoother.data().rows + 256) * (smoother.data().columns + 16);
  const Index budget = smoother.backend().is_host() ? Index{1} << 30U : Index{1} << 35U;
  const Index batch = std::max<Index>(256, budget / work);
  for (Index first = 0; first < rows; first += batch) {
    algebra.report("queries", first);
    use(Range{.begin = first, .end = std::min(first + batch, rows)});
  }
}

}  // namespace syncline::detail
