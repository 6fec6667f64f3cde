#include "syncline/policy_search.hpp"

#include <utility>

#include "host/algebra/table.hpp"
#include "host/core/backends.hpp"
#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/motion/cost_packing.hpp"
#include "host/motion/policy_update.hpp"
#include "host/ranks/split.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/motion/kernels.hpp"

namespace syncline {
namespace detail {
namespace {

constexpr Index max_rollouts = Index{1} << 24U;
constexpr int max_elites = 256;

bool has_term(const Cost& cost, CostKind kind) {
  return std::ranges::any_of(cost.terms(), [&](const auto& own) { return own.term->kind == kind; });
}

PolicySearchOptions settled(PolicySearchOptions options, const Primitive& own, const Cost& cost) {
  require(own.joints > 0, "the movement has no joints; an orientation is not searched");
  require(own.spring.bases <= PolicySpace::max_bases, "there are {} bases; a search takes up to {}",
          own.spring.bases, PolicySpace::max_bases);
  require(options.rollouts >= 3 && options.rollouts <= max_rollouts, "rollouts is {}; use 3 to {}",
          options.rollouts, max_rollouts);
  require(options.decay > 0 && options.decay <= 1, "decay is {}; use more than 0, and up to 1",
          options.decay);
  require(options.elites >= 2 && options.elites <= max_elites, "elites is {}; use 2 to {}",
          options.elites, max_elites);
  if (options.temperature) require_positive(*options.temperature, "the temperature");
  const bool learns_goal = options.learns_goal.value_or(has_term(cost, CostKind::goal));
  require(!learns_goal || !own.spring.rhythmic, "a rhythmic movement has no goal to learn");
  options.learns_goal = learns_goal;

  std::vector<double>& noise = options.exploration;
  if (noise.size() <= 1) noise.resize(own.joints, noise.empty() ? 0.1 * own.size() : noise[0]);
  require_point(noise, own.joints, "exploration");
  require(std::ranges::min(noise) >= 0 && std::ranges::max(noise) > 0,
          "exploration must be positive for some joint, and negative for none");
  return options;
}

/// A caller's own cost gets the positions themselves.
void require_resolved_in_float32(const Primitive& primitive) {
  constexpr double most_sizes = 1e5;
  for (const double goal : std::span(primitive.goal).first(primitive.joints)) {
    require(std::abs(goal) <= most_sizes * primitive.size(),
            "float32 cannot show a movement of the size {} at {}; for costs of your own, subtract "
            "an origin from the positions",
            primitive.size(), goal);
  }
}

/// From where the kernel counts positions, so that float32 resolves a movement far from 0.
std::vector<double> find_origin(const Primitive& primitive, const Cost& cost) {
  constexpr double far_sizes = 100;
  std::vector<double> origin(primitive.joints);
  if (has_term(cost, CostKind::inlined)) {
    require_resolved_in_float32(primitive);
  } else {
    // The goal's remaining channels are the orientation's, which is not searched.
    std::ranges::replace_copy_if(
        std::span(primitive.goal).first(primitive.joints), origin.begin(),
        [&](double goal) { return std::abs(goal) < far_sizes * primitive.size(); }, 0.0);
  }
  return origin;
}

Workload workload_of(const Primitive& own, const Cost& cost, const TimeGrid& grid,
                     const PolicySearchOptions& options, const Split& split) {
  constexpr double usual_updates = 100;
  constexpr double seconds_per_joint_step = 2e-10;
  const bool needs_host = std::ranges::any_of(cost.terms(), [](const auto& weighted) {
    const CostTerm& term = *weighted.term;
    return term.batches || (term.inlined.function && term.inlined.on_gpu == nullptr);
  });
  if (needs_host || cost.terms().empty()) return {};
  const auto rollouts = static_cast<double>(options.rollouts);
  const auto joints = static_cast<double>(own.joints);
  const double cost_rows = options.optimizer == Optimizer::pi2 ? grid.samples : 1;
  return {.core_seconds = usual_updates * seconds_per_joint_step *
                          static_cast<double>(split.own().size()) * joints * grid.steps,
          .device_bytes = rollouts * ((4 * joints * own.spring.bases) + (12 * cost_rows))};
}

Split split_rollouts(const std::shared_ptr<const Ranks>& ranks, const DMP& dmp,
                     const PolicySearchOptions& options) {
  const std::string_view exploration_bytes(
      reinterpret_cast<const char*>(options.exploration.data()),
      options.exploration.size() * sizeof(double));
  require(ranks->count() == 1 ||
              ranks->agree_on(fmt::format(
                  "{} {} {} {} {} {} {}", options.rollouts, std::to_underlying(options.optimizer),
                  options.seed, options.decay, options.elites, exploration_bytes, dmp.to_bytes())),
          "the ranks have different movements or options");
  Split split(ranks, even_share(options.rollouts, ranks->seat()).size());
  split.require_some_for_each("rollouts");
  return split;
}

}  // namespace

/// Rolls out batches, and gathers their costs from the kernel, from callbacks and from the caller.
/// Ranks split the rollouts and exchange their costs. Each draws all noise and makes the update.
class PolicySearcher {
 public:
  PolicySearcher(Context& context, const DMP& dmp, Cost cost, const PolicySearchOptions& options)
      : cost_(std::move(cost)),
        options_(settled(options, dmp.primitive(), cost_)),
        grid_(dmp.primitive(), options_.steps),
        split_(split_rollouts(context.backends().ranks(), dmp, options_)),
        backend_(context.backends().choose(
            workload_of(dmp.primitive(), cost_, grid_, options_, split_), ranks())),
        origin_(find_origin(dmp.primitive(), cost_)),
        space_(*backend_, dmp, grid_, options_.learns_goal == true, origin_),
        tables_(*backend_, cost_, dmp, grid_, origin_),
        batch_(make_batch()),
        updater_(*backend_, space_, batch_,
                 {options_.exploration.begin(), options_.exploration.end()}, options_) {}

  [[nodiscard]] const Ranks& ranks() const { return split_.ranks(); }

  void run(int updates) {
    require(updates >= 0, "updates is {}; it must not be negative", updates);
    require(!cost_.terms().empty(), "the search has no cost; give it one, or use ask and tell");
    for (int done = 0; done < updates; ++done) {
      report(options_.progress, "policy search", done);
      if (has_term(cost_, CostKind::of_batches)) {
        ask();
        tell(nullptr);
      } else {
        roll_out({});
        finish({});
      }
    }
    backend_->wait();
  }

  Trajectories ask() {
    if (!is_asked_) record_rollouts();
    is_asked_ = true;
    return {.times = grid_.times(grid_.samples),
            .rollouts = split_.own().size(),
            .joints = batch_.joints,
            .pitch = batch_.pitch,
            .values = {recorded_, recorded_.get() + split_.own().begin}};
  }

  void tell(const Matrix* costs) {
    require(is_asked_, "there are no rollouts to take costs for; call ask first");
    Matrix outside;
    if (costs != nullptr) add_costs(*costs, 1, outside);
    for (const auto& [weight, term] : cost_.terms()) {
      if (term->batches) add_costs(term->batches(ask()), weight, outside);
    }
    finish(outside);
    backend_->wait();
  }

  [[nodiscard]] DMP candidate(Index rollout) const {
    require(is_asked_, "there are no candidates; call ask first");
    require(rollout >= 0 && rollout < split_.own().size(), "there is no rollout {}, only {} from 0",
            rollout, split_.own().size());
    return policy_of(batch_, split_.own().begin + rollout);
  }

  [[nodiscard]] DMP best() const { return policy_of(updater_.elites(), 0); }
  [[nodiscard]] DMP mean() const { return space_.policy(updater_.mean()); }
  [[nodiscard]] LearningCurve curve() const { return updater_.curve(); }
  [[nodiscard]] std::string device() const { return backend_->name(); }

 private:
  Policies make_batch() {
    Policies batch{.pitch = round_up(options_.rollouts, SumCostsToGo::width),
                   // The rollout without noise would outweigh the rest, and hold the mean in place.
                   .members = {.begin = 1, .end = options_.rollouts},
                   .joints = space_.rollouts().joints,
                   .parameters = space_.rollouts().parameters,
                   .rows = options_.optimizer == Optimizer::pi2 ? grid_.samples + 1 : 1};
    candidates_ = Buffer<float>(*backend_, batch.pitch * batch.joints * batch.parameters);
    costs_ = Buffer<double>(*backend_, batch.pitch * batch.rows);
    costs_.zero();
    batch.values = candidates_.data();
    batch.costs = costs_.data();
    return batch;
  }

  void roll_out(const Samples& samples) {
    constexpr Index warp = SumCostsToGo::width;
    const Range own = split_.own();
    RollOut kernel{.batch = space_.rollouts(),
                   .integrated = {.begin = own.begin / warp * warp, .end = round_up(own.end, warp)},
                   .noise = updater_.noise(),
                   .cost = {},
                   .samples = samples};
    kernel.batch.pitch = batch_.pitch;
    kernel.batch.candidates = batch_.values;
    kernel.batch.costs_each_sample = batch_.rows > 1;
    kernel.batch.costs = batch_.costs;
    tables_.attach_to(kernel);
    backend_->run(MotionKernel(kernel));
  }

  void record_rollouts() {
    require_resolved_in_float32(space_.primitive());
    const Index each = Index{grid_.samples + 1} * batch_.joints * batch_.pitch;
    const std::size_t bytes = 3 * each * sizeof(float);
    // The caller may have kept the last ones.
    if (recorded_.use_count() != 1) {
      recorded_.reset(
          static_cast<float*>(allocate_host_memory(bytes, "a batch of trajectories").release()),
          FreeHostMemory{});
    }
    const Buffer<float> on_device =
        backend_->is_host() ? Buffer<float>() : Buffer<float>(*backend_, 3 * each);
    float* const first = backend_->is_host() ? recorded_.get() : on_device.data();
    roll_out({.positions = first,
              .velocities = first + each,
              .accelerations = first + (2 * each),
              .pitch = batch_.pitch});
    if (!backend_->is_host()) backend_->download(recorded_.get(), first, bytes);
    for (Index row = 0; row < each / batch_.pitch; ++row) {
      const double shift = origin_[row % batch_.joints];
      if (shift == 0) continue;
      for (float& x : std::span(recorded_.get() + (row * batch_.pitch), batch_.pitch))
        x = static_cast<float>(x + shift);
    }
  }

  /// `sums` is the last rows of the batch's costs, and grows as far as they need.
  void add_costs(const Matrix& costs, double weight, Matrix& sums) const {
    const Range own = split_.own();
    require(
        costs.rows == own.size() && (costs.columns == 1 || costs.columns == grid_.samples + 1) &&
            std::ssize(costs.values) == costs.rows * costs.columns,
        "the costs have {} rows and {} columns, but need a row for each of the {} rollouts, and "
        "one column or one for each of the {} times",
        costs.rows, costs.columns, own.size(), grid_.samples + 1);
    const Index rows = std::min<Index>(batch_.rows, costs.columns);
    if (rows > sums.rows) {
      Matrix grown = make_matrix(rows, batch_.pitch);
      std::ranges::copy_backward(sums.values, grown.values.end());
      sums = std::move(grown);
    }
    for (Index k = 0; k < costs.rows; ++k) {
      for (Index t = 0; t < costs.columns; ++t)
        sums(rows > 1 ? t : sums.rows - 1, own.begin + k) += weight * costs(k, t);
    }
  }

  void finish(const Matrix& outside) {
    if (outside.rows > 0 || batch_.rows > 1) {
      const Buffer<double> more =
          outside.rows > 0 ? Buffer<double>(*backend_, outside.values) : Buffer<double>();
      backend_->run(MotionKernel(SumCostsToGo{
          .batch = batch_, .more = more.data(), .more_rows = static_cast<int>(outside.rows)}));
    }
    is_asked_ = false;
    split_.share_columns(*backend_, batch_.costs, batch_.rows, batch_.pitch);
    updater_.update();
  }

  [[nodiscard]] DMP policy_of(const Policies& policies, Index member) const {
    std::vector<float> parameters(Index{policies.joints} * policies.parameters);
    backend_->copy_rows(parameters.data(), policies.values + member,
                        {.rows = parameters.size(),
                         .row_bytes = sizeof(float),
                         .source_pitch = policies.pitch * sizeof(float)});
    return space_.policy(parameters);
  }

  Cost cost_;
  PolicySearchOptions options_;
  TimeGrid grid_;
  Split split_;
  std::shared_ptr<Backend> backend_;
  std::vector<double> origin_;
  PolicySpace space_;
  CostTables tables_;
  Buffer<float> candidates_;
  Buffer<double> costs_;
  Policies batch_;
  PolicyUpdater updater_;
  std::shared_ptr<float> recorded_;
  bool is_asked_ = false;
};

}  // namespace detail

PolicySearch::PolicySearch(Context& context, const DMP& dmp, const Cost& cost,
                           const PolicySearchOptions& options)
    : searcher_(nullptr, nullptr) {
  context.backends().ranks()->together(
      [&] { searcher_ = detail::hide<detail::PolicySearcher>(context, dmp, cost, options); });
}

PolicySearch& PolicySearch::run(int updates) {
  searcher_->ranks().together([&] { searcher_->run(updates); });
  return *this;
}

Trajectories PolicySearch::ask() {
  Trajectories batch;
  searcher_->ranks().together([&] { batch = searcher_->ask(); });
  return batch;
}

DMP PolicySearch::candidate(Index rollout) const { return searcher_->candidate(rollout); }
void PolicySearch::tell(const Matrix& costs) {
  searcher_->ranks().together([&] { searcher_->tell(&costs); });
}

void PolicySearch::tell(std::span<const double> costs) {
  tell({.rows = std::ssize(costs), .columns = 1, .values = {costs.begin(), costs.end()}});
}

DMP PolicySearch::best() const { return searcher_->best(); }
DMP PolicySearch::mean() const { return searcher_->mean(); }
LearningCurve PolicySearch::curve() const { return searcher_->curve(); }
std::string PolicySearch::device() const { return searcher_->device(); }

}  // namespace syncline
