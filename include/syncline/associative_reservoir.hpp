#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "syncline/model.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
struct Associations;
}

struct AssociativeOptions {
  Index units = 400;
  double input_scaling = 1.5;  ///< Larger follows sharper bends, and needs more examples.
  /// What it learns to remove, in standard deviations. Larger suits noisy or few examples.
  double noise = 0.01;
  std::uint64_t seed = 0;
  ProgressCallback progress{};
};

/// A row for each query.
struct Completion {
  Matrix values;  ///< The known components are as they were given.
  /// By how much the network misses the known components at most, in standard deviations.
  std::vector<double> mismatch;
  /// 0 where it found no state that agrees with them, or they lie far from all examples.
  std::vector<std::uint8_t> converged;
};

/// A reservoir that all components of a vector drive, and that reads all of them out. It completes
/// a vector by feeding the unknown ones back until they settle.
class SYNCLINE_API AssociativeReservoir : public Stored<AssociativeReservoir> {
 public:
  /// Each row is an example, such as an arm's joint angles and then its tip's position.
  AssociativeReservoir(Context& context, const MatrixView& examples,
                       const AssociativeOptions& options = {});

  /// NaN marks what is unknown. Of several solutions it takes one near the same row of `near`, if
  /// that has rows.
  [[nodiscard]] Completion complete(const Matrix& partial, const Matrix& near = Matrix(),
                                    const ProgressCallback& progress = {}) const;

  /// The number of components.
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;

  [[nodiscard]] std::string to_bytes() const;
  static AssociativeReservoir from_bytes(Context& context, std::string_view bytes);

 private:
  explicit AssociativeReservoir(detail::Hidden<detail::Associations> model)
      : model_(std::move(model)) {}

  detail::Hidden<detail::Associations> model_;
};

}  // namespace syncline
