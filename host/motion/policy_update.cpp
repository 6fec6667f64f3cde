#include "host/motion/policy_update.hpp"

#include "kernels/motion/kernels.hpp"

namespace syncline::detail {
namespace {

constexpr double least_scale = 0.01;
// Of the median cost's weight. PoWeR's rollouts are all good already.
constexpr double sharpness = 5;
constexpr double sharpness_among_elites = 1;

template <class T>
std::vector<T> identities(Index count, Index size) {
  std::vector<T> all(count * size * size);
  for (Index i = 0; i < count * size; ++i) all[(i * size) + (i % size)] = 1;
  return all;
}

}  // namespace

PolicyUpdater::PolicyUpdater(Backend& backend, const PolicySpace& space, const Policies& batch,
                             const std::vector<float>& deviations,
                             const PolicySearchOptions& options)
    : backend_(backend),
      space_(space),
      batch_(batch),
      options_(options),
      depth_(options.optimizer == Optimizer::power ? options.elites : 1),
      entries_(Index{batch.joints} * batch.parameters),
      deviations_(backend, deviations),
      mean_(backend, entries_),
      shortlist_(backend, batch.rows * batch.chunks() * depth_),
      weights_(backend, std::max<Index>(batch.rows * batch.pitch, depth_)),
      totals_(backend, batch.rows * batch.chunks()),
      noise_sums_(backend, batch.chunks() * entries_),
      records_(backend, 2048),
      elite_values_(backend, 2 * entries_ * depth_),
      elite_costs_(backend, std::vector(Index{2} * depth_, failed_cost)) {
  mean_.zero();
  elite_values_.zero();
  records_.zero();
  if (options.optimizer == Optimizer::pi2) {
    samples_ = Buffer<SampleBases>(backend, space.sample_bases());
    force_sums_ = Buffer<float>(backend, batch.chunks() * samples_.size() * batch.joints);
    credited_steps_ = Buffer<float>(backend, entries_);
  } else if (options.optimizer == Optimizer::cma) {
    product_sums_ = Buffer<float>(backend, batch.chunks() * entries_ * batch.parameters);
    triangles_ = Buffer<double>(backend, entries_ * batch.parameters);
    covariances_ = Buffer<double>(backend, identities<double>(batch.joints, batch.parameters));
    factors_ = Buffer<float>(backend, identities<float>(batch.joints, batch.parameters));
  }
}

PolicyNoise PolicyUpdater::noise() const {
  return {.random = {.seed = options_.seed, .stream = static_cast<std::uint32_t>(updates_)},
          .scale = static_cast<float>(std::max(std::pow(options_.decay, updates_), least_scale)),
          .deviations = deviations_.data(),
          .mean = mean_.data(),
          .shapes = space_.shapes(),
          .factors = factors_.data()};
}

Policies PolicyUpdater::elites_at(Index update) const {
  const Index half = update % 2;
  return {.pitch = depth_,
          .members = {.begin = 0, .end = std::min<Index>(depth_, update * batch_.members.end)},
          .joints = batch_.joints,
          .parameters = batch_.parameters,
          .values = elite_values_.data() + (half * entries_ * depth_),
          .costs = elite_costs_.data() + (half * depth_)};
}

double* PolicyUpdater::next_record() {
  if (2 * updates_ == records_.size()) {
    Buffer<double> larger(backend_, 2 * records_.size());
    larger.zero();
    larger.copy_from(records_);
    records_ = std::move(larger);
  }
  return records_.data() + (2 * updates_);
}

WeightedPolicies PolicyUpdater::weigh(const Shortlist& shortlist) const {
  backend_.run(MotionKernel(WeighPolicies{
      .shortlist = shortlist,
      .temperature = options_.temperature.value_or(0),
      .sharpness = options_.optimizer == Optimizer::power ? sharpness_among_elites : sharpness,
      .weights = weights_.data(),
      .totals = totals_.data()}));
  return {.batch = shortlist.batch,
          .weights = weights_.data(),
          .totals = totals_.data(),
          .mean = mean_.data()};
}

void PolicyUpdater::adapt_covariances(const WeightedPolicies& weighted) const {
  const SumNoiseProducts products{weighted, product_sums_.data()};
  backend_.run(MotionKernel(products));
  // About an eighth of the rollouts carry the weight. Few can tell little of many entries.
  const double telling = static_cast<double>(batch_.members.size()) / 8;
  backend_.run(
      MotionKernel(AdaptCovariance{.products = products,
                                   .noise = noise(),
                                   .rate = 0.5 * telling / (telling + (2.0 * batch_.parameters)),
                                   .covariances = covariances_.data(),
                                   .triangles = triangles_.data(),
                                   .factors = factors_.data()}));
}

void PolicyUpdater::credit_bases(const WeightedPolicies& weighted) const {
  const SumForceNoise forces{weighted, samples_.data(), force_sums_.data()};
  backend_.run(MotionKernel(forces));
  backend_.run(MotionKernel(CreditBases{
      .forces = forces, .bases = space_.rollouts().bases, .steps = credited_steps_.data()}));
}

void PolicyUpdater::update() {
  double* const record = next_record();
  Shortlist shortlist{.batch = batch_, .depth = depth_, .best = shortlist_.data()};
  backend_.run(MotionKernel(shortlist));
  backend_.run(MotionKernel(KeepElites{.shortlist = shortlist,
                                       .before = elites_at(updates_),
                                       .after = elites_at(updates_ + 1),
                                       .record = record}));
  if (options_.optimizer == Optimizer::power) {
    shortlist = {.batch = elites_at(updates_ + 1), .depth = 1, .best = shortlist_.data()};
    backend_.run(MotionKernel(shortlist));
  }
  const WeightedPolicies weighted = weigh(shortlist);
  const bool credits = options_.optimizer == Optimizer::pi2;
  if (credits) credit_bases(weighted);
  if (options_.optimizer == Optimizer::cma) adapt_covariances(weighted);
  const SumNoise sums{weighted, noise_sums_.data()};
  backend_.run(MotionKernel(sums));
  backend_.run(MotionKernel(MoveMean{.noise = sums,
                                     .shapes = space_.shapes(),
                                     .credited_steps = credited_steps_.data(),
                                     .credited = credits ? space_.rollouts().bases : 0}));
  ++updates_;
}

LearningCurve PolicyUpdater::curve() const {
  const std::vector<double> records = records_.download();
  LearningCurve curve{.mean = std::vector<double>(updates_), .best = std::vector<double>(updates_)};
  for (Index i = 0; i < updates_; ++i) {
    curve.mean[i] = records[2 * i];
    curve.best[i] = records[(2 * i) + 1];
  }
  return curve;
}

}  // namespace syncline::detail
