#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "host/algebra/table.hpp"
#include "host/io/npz.hpp"
#include "host/regression/kernel_function.hpp"
#include "syncline/expansion.hpp"

namespace syncline::detail {

inline constexpr Index max_features = 1'000'000;

/// An expansion with all its numbers, on the host.
struct ExpansionPlan {
  /// In the order of `ExpansionOptions`.
  enum class Kind : std::uint8_t { plain, polynomial, history, filters, radial, sines, units };

  Kind kind = Kind::plain;
  Index inputs = 0;
  Index features = 0;
  /// The terms, the filters, the centres, or the weights with the biases as a last row.
  Matrix table = Matrix();
  /// The lengths of radial bases, or what random sums subtract from the inputs first.
  std::vector<double> per_input{};
};

ExpansionPlan plan_expansion(Algebra& algebra, const Table& x, const ExpansionOptions& options);

/// The features that the options will give at most. Throws if they are not valid.
Index count_features(const ExpansionOptions& options, Index inputs);

/// An expansion on a back end, which it keeps alive.
class Expander {
 public:
  Expander(std::shared_ptr<Backend> backend, ExpansionPlan plan);

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const ExpansionPlan& plan() const { return plan_; }
  /// How many earlier rows the features of one depend on.
  [[nodiscard]] Index past() const;

  /// The features of some rows.
  [[nodiscard]] OwnedBlock operator()(const Table& x, Range rows) const;

 private:
  std::shared_ptr<Backend> backend_;
  ExpansionPlan plan_;
  OwnedBlock table_;
  std::optional<KernelFunction> bell_;
};

void write_plan(io::NpzWriter& archive, const ExpansionPlan& plan);
ExpansionPlan read_plan(const io::NpzReader& archive);

}  // namespace syncline::detail
