#pragma once

// What the drivers ask of an interaction, whether it is dense, sparse or made of feature vectors.

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "host/grouping/partition.hpp"
#include "host/grouping/search.hpp"
#include "host/ranks/split.hpp"
#include "kernels/grouping/layers.hpp"
#include "kernels/grouping/oscillators.hpp"

namespace syncline::detail {

class Interaction;

/// The lateral field of a table of activities: field[a][r] sums f[s][r] activity[a][s] over s != r.
class Field {
 public:
  Field() = default;
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;
  virtual ~Field() = default;

  /// `may_round` allows 11-bit factors, if the activities are at most 1.
  virtual void compute(Range features, const LayerTable& field, bool may_round) = 0;
  /// Calls `write`, which may change the activities of these features.
  virtual void change(Range /*features*/, const std::function<void()>& write) { write(); }
};

/// An interaction whose features are the labels of another, each in a group of its own.
struct Contraction {
  std::unique_ptr<Interaction> groups;
  Partition apart;
};

/// Improves a partition by moves of single features.
class LocalSearch {
 public:
  LocalSearch() = default;
  LocalSearch(const LocalSearch&) = delete;
  LocalSearch& operator=(const LocalSearch&) = delete;
  virtual ~LocalSearch() = default;

  /// Moves features until none gains. Returns whether any moved.
  virtual bool move_features() = 0;
  /// The support, plus the worth of the ground, as `move_features` left it.
  [[nodiscard]] virtual double worth() = 0;
  /// The sums of f between the groups. This is the last call.
  virtual Contraction contract() = 0;
};

/// Where the dynamics ended.
struct Outcome {
  Partition partition;
  int steps = 0;
  bool converged = false;
};

/// A checked interaction on a back end. Drivers work in its stored units, which are the caller's
/// times `scale()`.
class Interaction {
 public:
  Interaction(const Interaction&) = delete;
  Interaction& operator=(const Interaction&) = delete;
  virtual ~Interaction() = default;

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const std::shared_ptr<Backend>& shared_backend() const { return backend_; }
  /// The features that a partition labels.
  [[nodiscard]] virtual Index size() const = 0;
  /// Which of the caller's those are. Where each rank labels them all, it is alone here.
  [[nodiscard]] virtual Split labelled() const { return Split(size()); }
  /// Those that hold parts of it.
  [[nodiscard]] virtual const Ranks& ranks() const { return *Ranks::alone(); }
  [[nodiscard]] virtual double scale() const { return 1; }
  /// What was subtracted from the caller's interaction, in the caller's units.
  [[nodiscard]] virtual double separation() const = 0;

  // For the dynamics.

  /// Whether a feature sees only its neighbours' labels, so that each can start with its own.
  [[nodiscard]] virtual bool is_local() const { return false; }
  /// Whether a sweep takes as long with many labels as with few.
  [[nodiscard]] virtual bool has_free_labels() const { return true; }
  [[nodiscard]] virtual Buffer<RowSummary> summarize() const = 0;
  /// In the caller's units. Only a dense matrix has one.
  [[nodiscard]] virtual std::vector<double> diagonal() const { return std::vector<double>(size()); }
  virtual void sweep(const OscillatorSweep& request) const = 0;
  /// The activities must outlive the result.
  [[nodiscard]] virtual std::unique_ptr<Field> field(const LayerTable& activity,
                                                     Label layers) const = 0;

  // For the finishing.

  /// Whether the last bit of support would take so long that only the effort `best` seeks it.
  [[nodiscard]] virtual bool is_large() const { return false; }

  [[nodiscard]] virtual double measure_support(const Partition& partition) const = 0;
  /// The support to report, where the one that the search goes by is not exact enough.
  [[nodiscard]] virtual double correct_support(const Partition& /*partition*/,
                                               double support) const {
    return support;
  }
  /// Splits the groups into the parts that attraction connects, which loses no support, and numbers
  /// the parts without gaps. Returns whether any group fell apart.
  virtual bool split_unconnected(Partition& partition) const = 0;
  /// `ground_worth` is what a feature in the ground adds to the worth; 0 closes the ground.
  [[nodiscard]] virtual std::unique_ptr<LocalSearch> local_search(Search& search,
                                                                  Partition& partition,
                                                                  double ground_worth) const = 0;

  // How each form is best searched.

  /// Whether `form_groups` is one run of the dynamics on all of it.
  [[nodiscard]] virtual bool is_relaxed_whole() const { return false; }
  /// Forms groups by the dynamics, on the interaction itself or on a smaller one that stands for
  /// it. `start` may be null.
  [[nodiscard]] virtual Outcome form_groups(Search& search, const Partition* start) const = 0;
  /// Looks beyond a local optimum, as hard as the effort says. Returns the support, which is never
  /// less than the given one. `formed` says that `form_groups` made it.
  virtual double escape(Search& search, Partition& partition, double support,
                        bool formed) const = 0;

 protected:
  explicit Interaction(std::shared_ptr<Backend> backend) : backend_(std::move(backend)) {}

 private:
  std::shared_ptr<Backend> backend_;
};

/// Whether the finishing goes on to an exact local optimum.
inline bool is_exhaustive(const Search& search, const Interaction& f) {
  return search.effort() == Effort::best || (search.effort() == Effort::normal && !f.is_large());
}

}  // namespace syncline::detail
