#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "syncline/costs.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
class PolicySearcher;
}

enum class Optimizer : std::uint8_t {
  pi_bb,  ///< PI² per episode: the mean of the rollouts, under Boltzmann weights of their costs.
  pi2,    ///< Full PI²: the same at each time, by the cost-to-go and for the bases that act then.
  cma,    ///< PI² per episode, which also adapts the covariance of each joint's noise.
  power,  ///< PoWeR: the mean of the best rollouts so far, weighted by their returns.
};

struct PolicySearchOptions {
  Optimizer optimizer = Optimizer::pi_bb;
  Index rollouts = 64;  ///< In each update, from 3. The first of them has no noise.
  /// Into how many steps the trajectories cut the duration. If unset, a multiple of 100.
  std::optional<int> steps{};
  /// The noise's standard deviation in position, for all joints or for each. If empty, a tenth of
  /// the largest range of a joint.
  std::vector<double> exploration{};
  double decay = 0.98;  ///< Its factor after each update, until it is a hundredth of what it was.
  /// A cost that is higher by this has 1 / e of the weight. If unset, it follows the costs' spread.
  std::optional<double> temperature{};
  int elites = 10;  ///< The best rollouts that PoWeR keeps, up to 256.
  /// Whether the goal moves too. If unset, it does if there is a cost on the goal.
  std::optional<bool> learns_goal{};
  std::uint64_t seed = 0;
  ProgressCallback progress{};
};

/// An entry for each update.
struct LearningCurve {
  std::vector<double> mean;  ///< The cost of the rollout without noise.
  std::vector<double> best;  ///< The least cost so far.
};

/// Improves the weights of a DMP's joints by trying noisy ones. Each policy of a discrete movement
/// ends at rest at its goal. A rollout whose cost is infinite or NaN counts as failed.
///
///     syncline::PolicySearch search(context, dmp, cost);
///     const syncline::DMP better = search.run(100).best();
class SYNCLINE_API PolicySearch {
 public:
  /// The DMP may have up to 250 bases.
  PolicySearch(Context& context, const DMP& dmp, const Cost& cost = {},
               const PolicySearchOptions& options = {});

  /// Makes more updates. After an exception, those that were done still stand.
  PolicySearch& run(int updates);

  /// The next update's rollouts, for a robot or a simulator. They stay the same until `tell`.
  Trajectories ask();
  /// One of them, to run as a `Movement`.
  [[nodiscard]] DMP candidate(Index rollout) const;
  /// Makes the update. These costs, as `BatchCost` shapes them, add to the search's own.
  void tell(const Matrix& costs);
  void tell(std::span<const double> costs);

  /// The rollout with the least cost so far. Before the first finite one, it is the DMP as given.
  [[nodiscard]] DMP best() const;
  /// The policy that the next rollouts are drawn around.
  [[nodiscard]] DMP mean() const;
  [[nodiscard]] LearningCurve curve() const;
  /// "cpu" or "cuda:N".
  [[nodiscard]] std::string device() const;

 private:
  detail::Hidden<detail::PolicySearcher> searcher_;
};

}  // namespace syncline
