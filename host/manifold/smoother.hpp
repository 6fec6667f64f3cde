#pragma once

#include "host/manifold/rows.hpp"
#include "syncline/ukr.hpp"

namespace syncline::detail {

/// Kernel regression from latent points to their data, which should be centred and near 1 in size.
class Smoother {
 public:
  /// The data must outlive this.
  Smoother(Backend& backend, const Matrix& y, UkrKernel kernel);

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const Matrix& data() const { return *y_; }
  [[nodiscard]] WeightRule rule() const { return sources_.rule; }

  /// Sets the latent points. Now and then, and if they have `jumped`, it sorts them anew.
  void place(const Matrix& x, bool jumped = false);

  /// The mean squared leave-one-out error. With a gradient, it writes that too.
  double error(const Algebra& algebra, Matrix* gradient = nullptr) const;

  struct Values {
    Matrix values;
    Matrix slopes;                ///< For each query, each component's derivatives along all axes.
    std::vector<double> weights;  ///< The kernel's sum.
  };
  [[nodiscard]] Values evaluate(const Matrix& queries, bool with_slopes) const;

 private:
  void bound_tiles(const Matrix& x);
  [[nodiscard]] LatentSources sources_for(Index jobs) const;

  Backend* backend_;
  const Matrix* y_;
  std::vector<Index> order_;
  int placings_ = 0;
  OwnedTiles x_tiles_;
  OwnedTiles y_tiles_;
  Buffer<float> boxes_;
  LatentSources sources_;
};

}  // namespace syncline::detail
